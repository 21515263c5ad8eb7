import json
import subprocess
import tomllib
from random import Random

import pytest

from phasewright.evaluator.measure.printed import read_printed
from phasewright.evaluator.metrics import CYCLES
from phasewright.studies import (
    InputError,
    build_graph,
    evaluate,
    load,
    load_graph,
    propose_orders,
    resume,
    summary,
    tune,
)
from phasewright.studies.execution.launch import read_study_file
from phasewright.studies.inputs.ranges import read_range

from places import ROOT

SEEDS = "Pass Arguments:  -tti -sroa -gvn -licm\n\n-O2: -sroa -domtree -dse: a remark\n"
CONFIG = """\
config:
  benchmark_suite_path: kernels
  phase_orders_path: orders.json
  benchmark_timeout_in_s: 20
  output_path: results.csv
metadata:
  benchmark_suite_name: Demo, small
  target: AArch64
  toolchain: 12.10
  dataset_size: small
"""


def engine_file(path, *sequences):
    batch = {"metadata": {"length": 5, "cardinality": 3}, "sequences": sequences}
    parameters = {"length": "[5,5]", "cardinality": "3", "strategy": "s1a", "seed": "o3"}
    path.write_text(json.dumps({"parameters": parameters, "output": [batch]}))


@pytest.mark.parametrize(
    ("text", "values"),
    [("7", [7]), ("4, 9,6", [4, 9, 6]), ("[3,6]", [3, 4, 5, 6]), ("[4,12],4", [4, 8, 12])],
)
def test_ranges(text, values):
    assert read_range(text, Random(0)) == values


def test_random_and_bad_ranges():
    assert sorted(read_range("[4,12],random,8", Random(0))) == list(range(4, 12))
    for text in ("", "0", "[6,3]", "[1,4],0", "[4,12],random,9", "4 9", "[1,99999999]", "a"):
        with pytest.raises(ValueError, match="'"):
            read_range(text, Random(0))


def test_a_range_in_a_study_file_is_a_sweep(here):
    (here / "s.toml").write_text('programs = "gemm"\nmax_length = "[4,12],4"\ntrials = 9')
    studies = read_study_file("s.toml", {"trials": 5})
    assert [(s.max_length, s.trials) for s in studies] == [(4, 5), (8, 5), (12, 5)]


def test_seed_text_to_graph_json_to_engine_output_and_back(cli, here):
    (here / "seeds.txt").write_text(SEEDS)
    done = cli("graph", "build", "--orders", "seeds.txt", "--thesis", "-o", "g.json")
    assert "Dropped analyses, which LLVM runs by itself: tti domtree" in done.stderr
    graph = json.loads((here / "g.json").read_text())
    assert graph["nodes"] == [{"id": name} for name in ("-sroa", "-gvn", "-licm", "-dse")]
    assert {"weight": 0.5, "source": "-sroa", "target": "-dse"} in graph["links"]

    words = "--strategy", "s1b", "--length", "[2,3]", "--cardinality", "1,2", "--graph", "g.json"
    cli("propose", *words, "--description", "mine", "-o", "orders.json")
    written = json.loads((here / "orders.json").read_text())
    assert written["parameters"] == {
        "length": "[2,3]",
        "cardinality": "1,2",
        "strategy": "s1b",
        "seed": "mine",
    }
    asked = [
        (*batch["metadata"].values(), len(set(batch["sequences"]))) for batch in written["output"]
    ]
    assert asked == [(3, 2, 2), (2, 2, 2), (3, 1, 1), (2, 1, 1)]
    assert build_graph(orders="orders.json").counts.keys() <= load_graph("g.json").counts.keys()

    [short] = propose_orders("s0", 1, 9, "seeds.txt")["output"]
    assert sorted(short["sequences"]) == ["-dse", "-gvn", "-licm", "-sroa"]


def test_graphs_that_need_no_file(toolchain):
    one, other, both = (load_graph(name, llvm=22) for name in ("O1", "random-20", "O1+random-20"))
    assert both.counts.keys() == one.counts.keys() | other.counts.keys()
    assert sum(both.counts.values()) == pytest.approx(2 * sum(one.counts.values()))


@pytest.mark.parametrize(
    ("text", "cycles"),
    [("12\n", 12), ('{"cpu_cycles": 5, "l1_icm": null}', 5), (" ".join(map(str, range(14))), 11)],
)
def test_printed_metrics(text, cycles):
    assert read_printed(text)[CYCLES] == cycles


@pytest.mark.parametrize(
    "text", ["", "1 2", "-5", "0", "1.5", "{", '{"a": 1}', '{"cpu_cycles": []}']
)
def test_what_is_no_metrics(text):
    assert read_printed(text) is None


def test_ghoppers_configuration_runs_its_orders_over_a_folder_of_bitcode(cli, here, clang, case):
    (here / "kernels").mkdir()
    for form in (1, 14, 0):
        emit = "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", f"-DFORM={form}"
        output = here / "kernels" / f"form{form}.bc"
        subprocess.run([clang, *emit, *case("counting").graph.sources, "-o", output], check=True)
    fast = "-tti -mem2reg -loop-reroll -instcombine"
    engine_file(here / "orders.json", fast, "-lower-constant-intrinsics -loop-unswitch")
    (here / "demo.yaml").write_text(CONFIG)
    done = cli("run", "demo.yaml", "--override", "samples=2")
    assert "Dropped phases that LLVM 22 no longer has: loop-reroll" in done.stderr
    trials = load("demo").trials
    assert list(trials.program) == ["form0", "form0", "form1", "form1", "form14", "form14"]
    assert list((trials.cycles / 1e5).round(2)) == [1, 2] * 3
    assert list(trials["l2-accesses"].fillna(0)) == [0, 0, 0, 0, 14, 14]

    written = (here / "results.csv").read_text()
    row = next(line for line in written.splitlines() if f"form14,{fast}," in line)
    assert ',12.10,AArch64,small,"Demo, small","[5,5]","3",s1a,o3,5,3,form14,' in row
    assert ',-mem2reg -instcombine,False,"",1000' in row
    assert row.endswith(",1,2,3,4,5,6,7,8,9,10,11,13,14")
    cli("run", "demo.yaml", "--override", "samples=2")
    assert (here / "results.csv").read_text() == written

    engine_file(here / "orders.json", "-gvn")
    with pytest.raises(InputError, match=r"the orders in orders\.json have changed"):
        resume("demo")
    with pytest.raises(InputError, match="add --printed-metrics"):
        evaluate("kernels/form1.bc", "gvn")


def test_with_printed_metrics_standard_error_is_checked(here, program):
    body = 'int n = 1; fprintf(stderr, "%d", __builtin_constant_p(n)); printf("%d", getpid());'
    found = evaluate(program(body).graph.sources, "lower-constant-intrinsics", printed_metrics=True)
    assert found.outcome.message == 'in standard error, line 1 is "0" where "1" was expected'
    silent = {
        "programs": program('puts("5");').graph.sources,
        "passes": "gvn",
        "printed_metrics": True,
    }
    with pytest.raises(InputError, match=r"prints only its metrics.*--check true"):
        evaluate(**silent)
    unchecked = tune(silent["programs"], printed_metrics=True, check="true", trials=1)
    assert unchecked.trials.cycles[0] == 5
    assert "No output was checked for prog." in summary(unchecked.name).to_json()["warnings"]


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("gvn\nlicm gvm\n", {}, "o.txt:2: LLVM 22 has no phase 'gvm'"),
        ("gvn licm", {"max_length": 1}, "o.txt:1 is outside the space"),
        ("# none\n", {}, "has no orders"),
        ('{"output": [{}]}', {}, 'batch 1 needs "sequences"'),
    ],
)
def test_bad_lists_of_orders(here, text, given, message):
    (here / "o.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        tune("atax", orders="o.txt", llvm=22, **given)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("output_path", "ouput_path", "Did you mean 'output_path'"),
        ("  phase_orders_path: orders.json\n", "", "config needs phase_orders_path"),
        ("target: AArch64", "target: [a, b]", "target takes one value"),
        ("  target", "\ttarget", "not YAML or JSON.*line 8"),
    ],
)
def test_bad_configurations(here, old, new, message):
    (here / "c.yaml").write_text(CONFIG.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_study_file("c.yaml", {})


def test_the_thesis_s_study_files(here):
    files = sorted((ROOT / "examples" / "thesis").glob("*.toml"))
    assert len(files) == 10
    for file in files:
        swept = tomllib.loads(file.read_text())
        small = json.loads(json.dumps(swept.get("graph", "pure")).replace("100000", "100"))
        studies = read_study_file(file, {"graph": small, "seed": 0, "storage": "s.db"})
        assert {study.dataset for study in studies} == {"mini"}
