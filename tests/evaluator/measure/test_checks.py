"""The check sees what the program does, and nothing that we do changes that."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.measure.suite import Suite
from phasewright.evaluator.project.program import Workload
from phasewright.graphs import Level

from trying import each_everywhere, evaluator_of, everywhere, outcomes, parsed, statuses

SMALL_IS_WRONG = "#ifdef __OPTIMIZE_SIZE__\n#define WRONG 1\n#else\n#define WRONG 0\n#endif\n"
WRITE = 'void put(char *name, long n) { FILE *f = fopen(name, "w"); fprintf(f, "n %ld\\n", n); }'
TOP = SMALL_IS_WRONG + WRITE
VARYING = 'put("result", WRONG); put("run.log", getpid()); puts("done");'


def failing_levels(evaluator):
    return [level for level, outcome in evaluator.baselines.outcomes.items() if not outcome.ok]


def test_a_written_file_is_compared_unasked(bench, case, tmp_path):
    evaluator = evaluator_of(bench, case("to-file", folder=tmp_path))
    assert failing_levels(evaluator) == ["Os", "Oz"]
    wrong, right = outcomes(evaluator, "Oz sroa", "sroa")
    assert (wrong.status, right.status) == ("wrong-output", "ok")
    assert wrong.message.startswith('in result.txt, line 1 is "WRONG"')
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["in/a b.txt", "../above.txt", "{folder}/absolute.txt"])
def test_wherever_its_argument_puts_it_and_though_it_prints_nothing(bench, program, tmp_path, name):
    (folder := tmp_path / "project" / "in").mkdir(parents=True)
    args = (name.format(folder=tmp_path),)
    tuned = program("put(argv[1], WRONG);", top=TOP, args=args).with_graph(folder=folder.parent)
    before = set(tmp_path.rglob("*"))
    assert failing_levels(evaluator_of(bench, tuned)) == ["Os", "Oz"]
    assert set(tmp_path.rglob("*")) == before


def test_a_file_that_only_a_candidate_writes_is_noticed(bench, program):
    evaluator = evaluator_of(bench, program('if (WRONG) put("errors", 1); puts("done");', top=TOP))
    message = evaluator.baselines.outcomes[Level.Oz].message
    assert message == "wrote errors, which the reference does not"


@pytest.mark.parametrize("way", ["code", "argument", "variable", "folder", "command"])
def test_a_file_outside_the_copy_is_refused_before_a_candidate_writes_it(
    bench, program, tmp_path, way
):
    path = tmp_path / "kept"
    body, given = {
        "code": (f'put("{path}", WRONG);', {}),
        "argument": ("put(argv[1] + 2, WRONG);", {"args": (f"-o{path}",)}),
        "variable": ('put(getenv("OUT"), WRONG);', {"environment": {"OUT": str(path)}}),
        "folder": (
            'chdir(getenv("OUT")); put("kept", WRONG);',
            {"environment": {"OUT": str(tmp_path)}},
        ),
        "command": ('printf("n %d", WRONG);', {"command": f"./prog >{path} && echo done"}),
    }[way]
    with pytest.raises(InputError, match="outside the copy"):
        evaluator_of(bench, program(f'{body} puts("");', top=TOP, **given))
    assert path.read_text() == "n 0\n"


def test_an_old_copy_of_the_file_does_not_stand_in_for_it(bench, program, tmp_path):
    (tmp_path / "result").write_text("n 0\n")
    evaluator = evaluator_of(bench, program('if (!WRONG) put("result", 0); puts("done");', top=TOP))
    assert evaluator.baselines.outcomes[Level.Oz].message == "did not write result"


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (VARYING, "run.log"),
        ('put("stamp", time(0)); puts("done");', "stamp"),
        ('char name[32]; sprintf(name, "%d.tmp", getpid()); put(name, 1); puts("x");', r"\d+.tmp"),
    ],
)
def test_a_file_that_varies_is_named(bench, program, body, name):
    with pytest.raises(InputError, match=rf"writes {name} differently.*--ignore-file {name}"):
        evaluator_of(bench, program(body, top=TOP))


@pytest.mark.slow
def test_what_is_done_about_it_leaves_the_others_checked(bench, program, tmp_path, caplog):
    for way in {"ignore_files": ("*.log",)}, {"ignore": (r"n \d\d",)}:
        assert failing_levels(evaluator_of(bench, program(VARYING, top=TOP, **way))) == ["Os", "Oz"]
    assert "run.log" not in caplog.text
    for way in {"outputs": (tmp_path / "result",)}, {"accepted_before": True}:
        assert failing_levels(evaluator_of(bench, program(VARYING, top=TOP, **way))) == ["Os", "Oz"]
    assert "run.log differently on each run" in caplog.text


@pytest.mark.parametrize("check", [None, "true"])
@pytest.mark.parametrize(
    "command", ["{folder}/stale | cat", "echo hi", "cc -O2 stale.c -o new && ./new"]
)
def test_a_command_that_does_not_start_the_candidate_is_refused(cli, case, command, check):
    shutil.copy(case("stale").graph.sources[0], cli.folder)
    cli.shell(["cc -O2 stale.c -o stale"])
    words = "--run", command.format(folder=cli.folder), *(["--check", check] if check else [])
    said = cli("tune", "stale.c", "--objective", "size", *words, status=2).stderr
    assert "does not run the candidate" in said
    assert "./stale" in said
    assert not (cli.folder / "phasewright.db").exists()


def test_so_is_one_that_ignores_it_or_is_held_out(bench, case, tmp_path):
    def evaluator(*workloads):
        return evaluator_of(bench, case("stale", folder=tmp_path, workloads=workloads))

    with pytest.raises(InputError, match="does not run the candidate"):
        evaluator(Workload(command="./stale >/dev/null; echo done"))
    with pytest.raises(InputError, match="'true' does not run the candidate"):
        evaluator(Workload(), Workload("tests", command="true", held_out=True))
    assert failing_levels(evaluator(Workload(command="env -i ./stale | cat"))) == ["Os", "Oz"]
    assert not failing_levels(evaluator(Workload(command="./stale | cat", check="true")))


def test_a_large_reservation_is_not_refused_by_our_cap(bench, case):
    evaluator = evaluator_of(bench, case("fallback"))
    alone = subprocess.check_output([evaluator.baselines.binary.path])
    assert evaluator.baselines.sampler.jobs[0].right.checked == [alone] == [b"big table 1\n"]


@pytest.mark.parametrize("command", [None, "./prog | cat"])
def test_memory_that_is_really_used_is_capped(bench, program, command):
    hog = "for (;;) { char *volatile p = malloc(1 << 20); memset(p, 1, 1 << 20); usleep(200); }"
    with pytest.raises(InputError, match=r"(?s)stopped at [\d,]+ MB.*--run-memory"):
        evaluator_of(bench, program(hog, command=command), run_memory=64)
    some = program(f'if (WRONG) {hog} puts("ok");', top=TOP, command=command)
    assert statuses(evaluator_of(bench, some, run_memory=64), "Oz sroa", "sroa") == [
        "run-crash",
        "ok",
    ]


SUMS = """double a[999], b[999];
__attribute__((noinline)) double dot(int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}"""
DOT = """for (int i = 0; i < 999; i++) a[i] = 1. / (i + argc), b[i] = (i % 2 ? -1 : 1) / (i + 3.);
printf("%a %a\\n", dot(999) + WRONG * 0x1p-50, dot(77));"""
SPLITTING = {"force-ordered-reductions": "true", "force-vector-width": "4"}
SPLITTING |= {"hints-allow-reordering": "false"}


@pytest.mark.slow
def test_fusing_otherwise_is_no_fault_and_an_error_as_small_is(bench, program):
    held = Workload("other", args=("x",), held_out=True)
    tuned = program(DOT, top=SMALL_IS_WRONG + SUMS, cflags=("-march=haswell",))
    evaluator = evaluator_of(bench, replace(tuned, workloads=(Workload(), held)))
    order = "sroa instcombine simplifycfg loop-rotate licm indvars loop-vectorize"
    split, wrong = (parsed(evaluator, text, SPLITTING) for text in (order, f"Os {order}"))
    found = evaluator.evaluate(each_everywhere([split, split, wrong]))
    assert [each.status for each in found] == ["ok", "ok", "wrong-output"]
    paths = evaluator.rebuild(everywhere(split)).path, evaluator.baselines.binaries[Level.O2].path
    assert len({subprocess.check_output([path]) for path in paths}) == 2
    assert failing_levels(evaluator) == ["Os", "Oz"]

    anew = Suite("prog", [evaluator_of(bench, evaluator.program)])
    assert anew.remeasure(each_everywhere([split]))[0].ok
    assert list(anew.prove(everywhere(split)).held_out) == ["other"]


def test_a_level_that_fuses_otherwise_still_counts(bench, program):
    options = [word for k, v in SPLITTING.items() for word in ("-mllvm", f"-{k}={v}")]
    tuned = program(DOT, top="#define WRONG 0\n" + SUMS, cflags=("-march=haswell", *options))
    baselines = evaluator_of(bench, tuned).baselines
    assert len({subprocess.check_output([each.path]) for each in baselines.binaries.values()}) == 2
    assert all(outcome.ok for outcome in baselines.outcomes.values())
