"""Checks beyond standard output. A build at -O0 or with no phase stands in for a miscompile."""

from dataclasses import replace

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.hotspots import file_shares
from phasewright.evaluator.measure.suite import Suite
from phasewright.evaluator.metrics import COMPILE_TIME, PEAK_MEMORY, SIZE, TIME, metric_named
from phasewright.evaluator.outcome import Failure, Status
from phasewright.evaluator.project.program import Program, Workload
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.constraints import Constraint
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.studies.records.turns import hottest

from trying import each_everywhere, everywhere, program_of

pytestmark = pytest.mark.slow
# It is 1 in a build whose front end ran at -Os.
ODD = "\n#ifdef __OPTIMIZE_SIZE__\n#define ODD 1\n#else\n#define ODD 0\n#endif\n"
RIGHT, WRONG = Candidate(PhaseOrder(["sroa"])), Candidate(PhaseOrder(["sroa"]), Level.Os)


def outcomes(bench, program, *more):
    with Evaluator(bench, program, [SIZE], *more) as evaluator:
        return evaluator.evaluate(each_everywhere([RIGHT, WRONG]))


def test_output_files_are_checked_and_the_users_tree_is_left_alone(bench, program, tmp_path):
    (tmp_path / "in").write_text("7")
    (tmp_path / "out").write_text("the user's")
    body = """
        int n; FILE *in = fopen("in", "r+"), *out = fopen("out", "a");
        fscanf(in, "%d", &n); fputs("7", in); fprintf(out, "%d", n + ODD); fopen("litter", "w");
    """
    right, wrong = outcomes(bench, program(body, top=ODD, outputs=(tmp_path / "out",)))
    assert right.ok
    assert wrong.message == 'in out, line 1 is "8" where "7" was expected'
    files = {path.name: path.read_text() for path in tmp_path.iterdir() if path.suffix != ".c"}
    assert files == {"in": "7", "out": "the user's"}


def test_an_argument_outside_the_folder_is_copied_too(bench, program, tmp_path_factory):
    far = tmp_path_factory.mktemp("far") / "in put"
    far.write_text("x")
    body = 'putchar(getc(fopen(argv[1] + 5, "r"))); remove(argv[1] + 5);'
    assert outcomes(bench, program(body, args=(f"--in={far}",)))[0].ok
    assert far.read_text() == "x"


def test_the_users_command_judges_in_place_of_the_comparison(bench, program):
    check = 'read pid odd; [ "$odd" = 0 ] && ./prog >again || { echo odd; exit 1; }'
    source = program('printf("%d %d\\n", getpid(), ODD);', top=ODD, check=check)
    right, wrong = outcomes(bench, source)
    assert (right.ok, wrong.status, wrong.message) == (
        True,
        "wrong-output",
        "the check failed: odd",
    )


def test_a_wrapper_gets_the_environment_and_folder_and_shows_a_crash(bench, program, tmp_path):
    (tmp_path / "sub").mkdir()
    running = {"folder": tmp_path / "sub", "environment": {"WORD": "é"}}
    command = '[ "${PWD##*/}$WORD" = subé ] && ../prog; exit $?'
    source = program('if (ODD) abort(); puts("x");', top=ODD, command=command, **running)
    assert [each.status for each in outcomes(bench, source)] == [Status.OK, Status.RUN_CRASH]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"ignore": ("x",)}, "only lines that are ignored"),
        ({"command": "./other"}, "The program is at"),
        ({"check": "echo no; false"}, "the check failed: no"),
    ],
)
def test_a_program_that_cannot_be_checked_is_refused(bench, program, more, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(bench, program('puts("x");', **more))


def test_every_workload_is_checked_and_a_held_out_one_only_at_the_end(bench, program):
    source = program('printf("%d", argc > 1 && ODD);', top=ODD)
    plain, tricky = Workload("plain"), Workload("tricky", ("x",))
    both = replace(source, workloads=(plain, tricky))
    assert outcomes(bench, both)[1].message.startswith("tricky: line 1")
    held = replace(source, workloads=(plain, replace(tricky, held_out=True)))
    suite = Suite("prog", [Evaluator(bench, held, [SIZE])])
    assert all(each.ok for each in suite.evaluate(each_everywhere([RIGHT, WRONG])))
    assert list(suite.prove(everywhere(RIGHT)).held_out) == ["tricky"]
    with pytest.raises(Failure, match="on the held-out workload tricky"):
        suite.prove(everywhere(WRONG))


@pytest.mark.parametrize(("objective", "gain"), [("joules", 2), ("1/joules", 0.5)])
def test_a_printed_number_is_an_objective_over_all_workloads(bench, program, objective, gain):
    body = 'printf("x\\nJ: %d\\n", argc * argc * (__builtin_constant_p(one) ? 2 : 1));'
    source = program(f"int one = 1; {body}", printed={"joules": "J:"})
    source = replace(source, workloads=(Workload("a"), Workload("b", ("x", "y", "z"))))
    evaluator = Evaluator(bench, source, [metric_named(objective)])
    unfolded = Candidate(PhaseOrder(["lower-constant-intrinsics"]))
    [outcome] = evaluator.evaluate(each_everywhere([unfolded]))
    level = evaluator.baselines.outcomes[Level.O2].metrics[objective]
    assert level == pytest.approx(8 if gain > 1 else 1 / 8)
    assert level / outcome.metrics[objective] == pytest.approx(gain)


def test_peak_memory_is_what_the_run_held(bench, program):
    body = "volatile char *p = malloc(64 << 20); for (int i = 0; i < (8 + 40 * ODD) << 8; i++) "
    source = program(f'{body} p[i << 12] = 1; puts("x");', top=ODD)
    small, large = Evaluator(bench, source, [PEAK_MEMORY]).evaluate(each_everywhere([RIGHT, WRONG]))
    assert 38 < (large.metrics["peak-memory"] - small.metrics["peak-memory"]) / 2**20 < 43


def test_a_constraint_rules_out_levels_and_orders_and_survives_storing(bench, case):
    limit = [Constraint.parse("size <= Os")]
    evaluator = Evaluator(bench, case("stencil"), [TIME], None, None, limit)
    levels = evaluator.baselines.outcomes
    assert evaluator.baselines.best in (Level.Os, Level.Oz)
    assert levels[Level.O3].excess == levels["O3"].metrics["size"] / levels["Os"].metrics["size"]
    [large] = evaluator.evaluate(each_everywhere([Candidate(PhaseOrder())]))
    assert (large.status, large.samples) == (Status.SKIPPED, ())
    assert large == type(large).from_json(large.to_json())
    with pytest.raises(InputError, match=r"(?s)no standard level.*-Oz: its size is"):
        Evaluator(bench, case("stencil"), [SIZE], None, None, [Constraint.parse("size<=9")])


def test_compile_time_belongs_to_the_order_and_not_to_its_code(bench, case):
    evaluator = Evaluator(bench, case("stencil"), [COMPILE_TIME])
    first, second = evaluator.evaluate(
        each_everywhere([RIGHT, RIGHT.with_order(PhaseOrder(["sroa"] * 2))])
    )
    assert second.duplicate
    assert 0 < first.metrics["compile-time"] != second.metrics["compile-time"]
    proof = Suite("stencil", [evaluator]).prove(everywhere(RIGHT))
    assert len(proof.confirmations[COMPILE_TIME].samples) >= 10


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("size<=-Os", ("size", 1, "Os")),
        (" Time <= 1.05 * o2 ", ("time", 1.05, "O2")),
        ("compile-time <= 2xO3", ("compile-time", 2, "O3")),
        ("peak-memory <= 2 MiB", ("peak-memory", 2**21, None)),
        ("executable_size <= 32_000", ("executable_size", 32000, None)),
        ("score >= 0.5 O2", ("1/score", 2, "O2")),
    ],
)
def test_constraints_are_read_as_people_write_them(text, meant):
    assert Constraint.parse(text) == Constraint(*meant)


@pytest.mark.parametrize("text", ["size", "size < Os", "size >= Os", "size <= 3 ms", "size <= 0"])
def test_a_constraint_that_makes_no_sense_is_refused(text):
    with pytest.raises(ValueError, match=r"takes|upper limit"):
        Constraint.parse(text)


@pytest.fixture
def three_files(tmp_path):
    """Two have a static function of one name and size."""
    spin = "static __attribute__((noinline)) int spin(volatile int n) { while (n--); return n; }"
    texts = {
        "cold.c": f"{spin} int cold(int n) {{ return spin(n); }}",
        "hot.c": f"{spin} int hot(int n) {{ return spin(n); }}",
        "main.c": "int hot(int), cold(int), printf(const char *, ...);\n"
        'int main(void) { printf("%d", hot(SPINS) + cold(1)); }',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    sources = tuple(tmp_path / name for name in texts)
    return program_of("three", sources, cflags=("-DSPINS=1",), ldflags=("-s",), folder=tmp_path)


@pytest.mark.parametrize("spins", [100_000_000, 700_000], ids=["long", "within a clock tick"])
def test_the_profile_finds_the_file_that_holds_the_time(bench, three_files, monkeypatch, spins):
    monkeypatch.setattr("phasewright.evaluator.measure.hotspots._ENOUGH", 100)
    monkeypatch.setattr("phasewright.evaluator.measure.hotspots._SECONDS", 60)
    program = Program(three_files.graph.with_flags(["-USPINS", f"-DSPINS={spins}"]))
    shares = file_shares(Evaluator(bench, program, [PEAK_MEMORY]), Level.O2)
    assert hottest(shares) == ["hot.c"]
    assert hottest({"a": 0.05, "b": 0.6, "c": 0.25, "d": 0.1}) == ["b", "c", "d"]


def test_only_a_file_whose_order_changed_is_compiled(bench, three_files, monkeypatch):
    builder = Evaluator(bench, three_files, [SIZE]).builder
    cold, hot, _ = (module.region for module in three_files.graph.modules)
    builder.settle(others := Assignment(Level.O2, {cold: RIGHT}))
    before = builder.compile(others.with_order(hot, RIGHT))
    calls, real = [], bench.workers.call
    monkeypatch.setattr(
        bench.workers, "call", lambda *given: calls.append(given[0]) or real(*given)
    )
    monkeypatch.setattr(bench.tools, "run", None)
    after = builder.compile(others.with_order(hot, Candidate(PhaseOrder())))
    assert calls == ["optimise", "emit"]
    assert [a == b for a, b in zip(before.objects, after.objects, strict=True)] == [1, 0, 1]
