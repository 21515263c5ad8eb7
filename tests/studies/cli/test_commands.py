import subprocess
from pathlib import Path

import pytest

from phasewright.evaluator.settings.spelling import seconds

from places import CASES


def test_eval_gives_metrics_and_commands_that_replay(cli):
    result = cli.json("eval", CASES / "stencil.c", "--passes", "-mem2reg -licm -gvn")
    assert result["status"] == "ok"
    assert result["pipeline"] == "function<eager-inv>(mem2reg,loop-mssa(licm),gvn)"
    assert set(result["metrics"]) == {"time", "size", "text", "executable_size"}
    cli.shell(result["replay"])
    replayed = cli.folder / "stencil.tuned"
    assert replayed.stat().st_size == result["metrics"]["executable_size"]
    assert subprocess.check_output([replayed]).startswith(b"total ")


def test_eval_exits_zero_whatever_the_status(cli):
    pipeline = "function(sroa,simplifycfg,loop(loop-rotate),loop-fusion)"
    said = cli("eval", CASES / "carry.c", "--passes", pipeline).stdout
    assert said.startswith('carry: wrong-output\n  line 1 is "100" where "149" was expected')


def test_an_option_changes_the_code(cli):
    words = "eval", "gemm", "--passes", "O2", "--objective", "size"
    plain, unrolled = cli.json(*words), cli.json(*words, "--option", "unroll-threshold=2000")
    assert unrolled["metrics"]["size"] > plain["metrics"]["size"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tune absent.c", "absent.c: no such file"),
        ("tune gem", "Did you mean 'gemm'?"),
        ("tune notes.txt", "must end in .c, .cpp"),
        ("tune ..", "is a folder"),
        ("tune good.c --stdin absent.txt", "absent.txt: no such file"),
        ("tune good.c broken.c", "broken.c does not compile"),
        ("tune gemm crash.c", "crash crashes"),
        ("tune junk.bc", "cannot read"),
        ("tune arm.ll", "is for aarch64"),
        ("tune good.c crash.c part.c", "those with a main function: good.c, crash.c"),
        ("tune good.c --cflags -fbanana", "-fbanana"),
        ("tune good.c --cflags '-g", "--cflags: cannot be split into words"),
        ("tune good.c --ldflags -lbanana", "banana"),
        ("tune gemm --args 3", "takes no arguments"),
        ("tune gemm --strategy genetik", "Did you mean 'genetic'?"),
        ("tune gemm --time soon", "--time: takes a time"),
        ("tune gemm --objective sise", "Did you mean 'size'?"),
        ("tune gemm --objective time,size --strategy anneal", "use nsga2"),
        ("tune gemm --trials 0", "--trials: should be greater than or equal to 1, not 0"),
        ("tune gemm --set population=3", "name a strategy"),
        ("tune gemm --strategy genetic --set popsize=3", "--set popsize: no such setting"),
        ("tune gemm --strategy walk --set root=s1", "Did you mean 's1"),
        ("tune gemm --exclude lcm", "--exclude: LLVM 22 has no phase 'lcm'. Did you mean 'licm'?"),
        ("tune gemm --graph notes.txt", "graph build --orders"),
        ("resume nothing", "has no study 'nothing'"),
        ("run absent.toml", "no such file"),
        ("graph show junk.bc", "a graph's name ends in"),
        ("graph build --orders notes.txt", "notes.txt:1: LLVM 22 has no phase 'my'"),
        ("graph build -o notes.txt", "end it in .json"),
        ("graph merge pure extended --weights 1", "has 1 for 2 graphs"),
        ("graph walk --root lcm", "Did you mean 'licm'?"),
        ("tune gemm --storage postgresql:/me:hunter2@localhost/x", "me:***@localhost"),
        ("list postgresql://me:hunter2@localhost/x", "put --storage before it"),
        ("tune gemm --storag=postgresql://me:hunter2@localhost/x", "me:***@localhost"),
        ("tune gemm --board=-oProxyCommand=x", "is not a board"),
        ("tune gemm --board pi;reboot", "is not a board"),
        ("tune gemm --board ray:node", "give its address with --ray"),
        ("tune gemm --board pi --ssh-config absent", "no such file of ssh settings"),
        ("tune gemm --board pi --cflags -march=native", "native is this machine"),
        ("tune gemm --counters cycels", "Did you mean 'cycles'?"),
        ("tune gemm --objective time,cycles", "only a size can go with one other"),
        ("boards emulate 1 --pi 2", "takes 3, 4, 5"),
        ("graph build --top 3", "goes with a study"),
        ("tune gemm --storage password=hunter2", "password=***"),
        ("tune gemm --name a/b", "no '/'"),
        ("tune gemm --llvm 9", "not supported"),
        ("tune gemm --storage notes.txt", "not an SQLite database"),
        ("tune ~nobody-at-all/x.c", "no such file"),
        ("tune gemm --storage sqlite:///:memory:", "would be lost"),
        ("tune gemm --storage absent/x.db", "does not exist"),
        ("tune gemm --storage banana://me:hunter2@localhost/x", "me:***@localhost"),
        ("eval gemm --passes lcm", "Did you mean 'licm'?"),
        ("eval gemm --passes gvn --option unrol-threshold=3", "unroll-threshold"),
        ("eval gemm atax --passes gvn", "one program"),
        ("export gemm --program gemm --format csv", "has all trials"),
        ("tune gemm --printed seconds=took", "seconds"),
        ("build nothing -o x", "has no study 'nothing'"),
    ],
)
def test_bad_input_gets_a_short_message_and_stores_nothing(cli, program, words, message):
    program('puts("x");', name="good")
    program("oops", name="broken")
    program("abort();", name="crash")
    files = {"part.c": "int f;", "notes.txt": "my notes", "junk.bc": "BC?"}
    files["arm.ll"] = 'target triple = "aarch64-unknown-linux-gnu"'
    for name, text in files.items():
        (cli.folder / name).write_text(text)
    before = {path: path.read_bytes() for path in cli.folder.iterdir()}
    ran = cli(*words.split(), status=2)
    assert message in ran.stderr
    assert "hunter2" not in ran.stderr
    assert len(ran.stderr.splitlines()) <= 12
    assert ran.stdout == ""
    assert {path: path.read_bytes() for path in cli.folder.iterdir()} == before


def test_an_error_is_json_too(cli):
    assert "no such file" in cli.json("tune", "absent.c", status=2)["error"]


def test_lists(cli):
    assert cli.json("list") == {"studies": []}
    assert len(cli.json("list", "kernels")["kernels"]) == 30
    assert "genetic" in cli("list", "strategies").stdout
    origins = {row["phase"]: row["origin"] for row in cli.json("list", "phases")["phases"]}
    assert [origins[n] for n in ("gvn", "gvn-hoist", "attributor")] == [
        "standard",
        "curated",
        "risky",
    ]
    assert list(cli.folder.iterdir()) == []


def test_doctor_tries_each_part(each_bench, cli):
    found = cli.json("doctor", "--llvm", each_bench.toolchain.major)
    assert found["llvm"]["version"] == each_bench.toolchain.version
    assert all(Path(found["llvm"]["bindir"], tool).exists() for tool in ("clang", "opt", "llc"))
    states = {check["name"]: check["state"] for check in found["checks"]}
    assert states["libLLVM"] == states["build and run"] == "ok"


@pytest.mark.parametrize(
    ("text", "value"),
    [("90", 90), ("10m", 600), ("1.5H", 5400), ("1h 30min", 5400), ("50ms", 0.05)],
)
def test_times(text, value):
    assert seconds(text) == value


@pytest.mark.parametrize("text", ["", "0", "-5s", "10x", "nan", "1h30", "1.2.3", "99999d"])
def test_bad_times(text):
    with pytest.raises(ValueError, match="takes a time"):
        seconds(text)
