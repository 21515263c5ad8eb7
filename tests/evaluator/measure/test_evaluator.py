import logging
import subprocess
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.build.linker import Linker
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.errors import InputError
from phasewright.evaluator.host.quiet import QuietLock
from phasewright.evaluator.llvm.compiler import Compiler
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.sampler import Sampler
from phasewright.evaluator.metrics import SIZE, TIME, metric_named
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.project.arguments import usable_flags, without_levels
from phasewright.evaluator.settings.measurement import Limits
from phasewright.evaluator.targets.local import LocalRunner
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.polybench import Dataset, bundled_program

from processes import commands_below
from trying import each_everywhere, everywhere, with_sources

# `folded` is true only in a build whose phases have kept `k` in a register.
FOLDED = "int k = 1; int folded = __builtin_constant_p(k);"
WEAK, STRONG = "lower-constant-intrinsics", "sroa lower-constant-intrinsics"


def candidates(*texts):
    return [Candidate(PhaseOrder(text.split())) for text in texts]


@pytest.fixture
def spy(monkeypatch):
    """Logs the start and end of each call of the given methods, which still do their work."""
    events = []

    def watch(owner, name):
        real = getattr(owner, name)

        def method(*arguments):
            events.append((name, +1))
            try:
                return real(*arguments)
            finally:
                events.append((name, -1))

        monkeypatch.setattr(owner, name, method)
        return events

    return watch


def test_nothing_is_emitted_linked_or_run_twice(bench, case, spy):
    evaluator = Evaluator(bench, case("stencil"), [SIZE])
    events = [spy(Compiler, "emit"), spy(Linker, "quickly"), spy(LocalRunner, "run")][0]
    same_ir, same_code = candidates("sroa", "sroa sroa"), candidates("sroa inferattrs")
    first = evaluator.evaluate(each_everywhere(same_ir))
    second = evaluator.evaluate(each_everywhere(same_ir + same_code))
    assert [outcome.duplicate for outcome in first + second] == [False, True, True, True, True]
    assert len({(outcome.code, outcome.metrics["size"]) for outcome in first + second}) == 1
    assert Counter(name for name, step in events if step > 0) == {"emit": 2, "quickly": 1, "run": 1}


def test_a_levels_genome_is_a_duplicate_of_the_level(bench, catalogue):
    evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI), [SIZE])
    for level, outcome in zip(
        catalogue.levels,
        evaluator.evaluate(each_everywhere(list(catalogue.levels.values()))),
        strict=True,
    ):
        assert outcome == replace(evaluator.baselines.outcomes[level], duplicate=True)


def test_nothing_compiles_during_a_timing(bench, spy):
    evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI))
    for owner, name in ((Builder, "compile"), (Linker, "quickly"), (LocalRunner, "run")):
        events = spy(owner, name)
    for batch in (("sroa", "sroa gvn", "sroa licm"), ("sroa instcombine", "early-cse")):
        outcomes = evaluator.evaluate(each_everywhere(candidates(*batch)))
        assert all(len(o.samples) == len(o.baseline_samples) > 0 for o in outcomes)
    active = Counter()
    for name, step in events:
        active[name] += step
        assert not (active["run"] and (active["compile"] or active["quickly"]))
    assert set(active) == {"compile", "quickly", "run"}


def test_another_study_waits_for_a_timing(tmp_path, monkeypatch):
    monkeypatch.setenv("PHASEWRIGHT_CACHE", str(tmp_path))
    ours, theirs, compiled = QuietLock(), QuietLock(), threading.Event()

    def compile_something():
        with theirs.busy():
            compiled.set()

    other = threading.Thread(target=compile_something)
    with ours.timing():
        other.start()
        assert not compiled.wait(0.3)
    other.join()
    with ours.busy(), theirs.busy():
        assert compiled.is_set()


def test_a_short_kernel_is_repeated(bench):
    evaluator = Evaluator(bench, bundled_program("jacobi-1d", Dataset.MINI))
    assert evaluator.baselines.sampler.calls > 1
    assert list(evaluator.baselines.outcomes) == list(Level)
    for outcome in evaluator.baselines.outcomes.values():
        assert set(outcome.metrics) == {"time", "size", "text", "executable_size"}


@pytest.mark.parametrize("objective", [TIME, SIZE, metric_named("task-clock")])
@pytest.mark.parametrize(
    ("misbehaviour", "status", "message"),
    [
        ("for (;;) pause();", "run-timeout", "still running after 1 s"),
        ("abort();", "run-crash", "signal 6"),
        ("return 3;", "wrong-output", "exited with status 3"),
        ("for (;;) puts(argv[0]);", "wrong-output", "wrote over 1 MB"),
        ("char *volatile p = malloc(1 << 27); memset(p, 1, 1 << 27);", "run-crash", "MB of memory"),
    ],
)
@pytest.mark.slow
def test_a_misbehaving_candidate(bench, program, objective, misbehaviour, status, message):
    source = program(f'{FOLDED} if (!folded) {{ {misbehaviour} }} puts("fine");')
    evaluator = Evaluator(
        bench, source, [objective], Limits(run_timeout=1, run_memory=40, output_limit=1)
    )
    bad, good = evaluator.evaluate(each_everywhere(candidates(WEAK, STRONG)))
    assert (bad.status, good.status) == (status, "ok")
    assert message in bad.message
    with pytest.raises(Failure, match=message):
        evaluator.rebuild(everywhere(candidates(WEAK)[0]))


def test_a_level_that_prints_something_else_is_no_baseline(bench, program, caplog):
    source = program("puts(WHICH);", top=LEVEL_DEPENDENT)
    with caplog.at_level(logging.WARNING):
        baselines = Evaluator(bench, source, [SIZE]).baselines
    assert baselines.outcomes[Level.Oz].status == "wrong-output"
    assert baselines.best not in (Level.Os, Level.Oz)
    assert "another output with -Os, -Oz than with -O2" in caplog.text


LEVEL_DEPENDENT = """#ifdef __OPTIMIZE_SIZE__
#define WHICH "small"
#else
#define WHICH "plain"
#endif"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("oops", "does not compile:\n.*oops"),
        ('void missing(void); missing(); puts("x");', "does not link:\n.*missing"),
        ('puts("x"); raise(SIGSEGV);', "crashes when built with -O2: died of signal 11"),
        (
            'fputs("usage: prog N", stderr); return 2;',
            "status 2: usage: prog N\n.*--exit-status 2",
        ),
        ('printf("%d", getpid());', "prints something different on each run"),
        ('printf("%ld", (long)time(0));', "prints something different on each run"),
        ('fputs("only here", stderr);', "no output to check"),
    ],
)
@pytest.mark.slow
def test_a_program_that_cannot_be_tuned_is_refused(bench, program, body, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        Evaluator(bench, program(body), [SIZE], Limits(run_timeout=1))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for (;;) pause();", "still running after 1 s\n.*--run-timeout"),
        ("for (;;) puts(argv[0]);", "wrote over 1 MB\n.*--output-limit"),
    ],
)
def test_a_program_past_a_cap_is_refused_after_one_run(bench, program, spy, body, message):
    events = spy(Sampler, "record")
    with pytest.raises(InputError, match=message):
        Evaluator(bench, program(body), [SIZE], Limits(run_timeout=1, output_limit=1))
    assert events.count(("record", +1)) == 1


@pytest.mark.parametrize("objective", [TIME, SIZE, metric_named("task-clock")])
@pytest.mark.slow
def test_a_changed_input_blames_no_candidate(bench, program, tmp_path, objective):
    (tmp_path / "input").write_text("1")
    evaluator = Evaluator(
        bench, program("putchar(getchar());", stdin=tmp_path / "input"), [objective]
    )
    (tmp_path / "input").write_text("2")
    with pytest.raises(InputError, match="does not behave the same on every run"):
        evaluator.evaluate(each_everywhere(candidates("")))


def test_a_program_with_threads_keeps_all_cores(bench, program):
    body = 'pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); puts("x");'
    top = "#include <pthread.h>\nstatic void *work(void *p) { return p; }"
    threaded = program(body, top=top, cflags=("-pthread",))
    assert not Evaluator(bench, threaded, [SIZE]).baselines.sampler.pinned
    assert Evaluator(bench, program('puts("x");'), [SIZE]).baselines.sampler.pinned


@pytest.mark.parametrize("library", [None, "clang"], ids=["absent", "unloadable"])
def test_opt_and_llc_stand_in_for_libllvm(bench, case, library):
    batch = candidates("sroa gvn", "sroa inline licm")
    expected = Evaluator(bench, case("stencil"), [SIZE]).evaluate(each_everywhere(batch))
    toolchain = replace(bench.toolchain, library=library and bench.toolchain.clang)
    with Workbench(toolchain) as plain:
        assert (
            Evaluator(plain, case("stencil"), [SIZE]).evaluate(each_everywhere(batch)) == expected
        )
        assert plain.workers.unavailable


def test_workers_last_and_one_killed_from_outside_blames_no_candidate(toolchain, case):
    def workers():
        found = {child for child, w in commands_below().items() if "worker.py" in " ".join(w)}
        return list(found - earlier)

    earlier = set(psutil.Process().children())
    with Workbench(toolchain, jobs=1) as bench:
        evaluator = Evaluator(bench, case("stencil"), [SIZE])
        assert all(
            outcome.ok for outcome in evaluator.evaluate(each_everywhere(candidates("sroa")))
        )
        [worker] = workers()
        assert all(
            outcome.ok
            for outcome in evaluator.evaluate(each_everywhere(candidates("gvn", "sroa licm")))
        )
        assert workers() == [worker]
        worker.kill()
        assert all(
            outcome.ok for outcome in evaluator.evaluate(each_everywhere(candidates("sroa gvn")))
        )
    assert set(psutil.Process().children()) <= earlier
    assert not bench.scratch.exists()


def test_levels_among_the_flags_are_dropped_and_unusable_flags_refused():
    given = usable_flags(["-O2", "-g", "-Ofast", "-Xlinker", "-O1"])
    assert without_levels(given) == ("-ffast-math", "-g", "-Xlinker", "-O1")
    assert without_levels([*given, "-O3"]) == ("-g", "-Xlinker", "-O1")
    for flag in ("-flto=thin", "-fsanitize=address", "-c", "-save-temps", "-x"):
        with pytest.raises(InputError, match=f"the flag {flag} cannot be used"):
            usable_flags([flag])


@pytest.mark.parametrize("flag", ["-mcpu=cortex-a53", "-march=armv8-a", "-mfpu=neon", "-mcpu=it's"])
def test_a_flag_for_another_processor_is_named(bench, program, flag):
    with pytest.raises(InputError, match=r"clang refuses the flags|does not compile"):
        Evaluator(bench, program('puts("x");', cflags=(flag,)), [SIZE])


def test_a_flag_may_hold_a_line_break(bench, program):
    tuned = program('puts("x");', cflags=("-Iit's\n \"error: here",))
    assert Evaluator(bench, tuned, [SIZE]).evaluate(each_everywhere(candidates("sroa")))[0].ok


def test_large_objects_do_not_pile_up(bench, program):
    big = program('printf("%d", table[argc]);', top="char table[12 << 20] = {1};")
    evaluator = Evaluator(bench, big, [SIZE])

    def on_disk():
        files = filter(Path.is_file, evaluator.builder.folder.rglob("*"))
        return sum(path.stat().st_size for path in files)

    evaluator.evaluate(each_everywhere(candidates("dce")))  # the front end's IR is kept
    before = on_disk()
    batch = candidates("", "sroa", "instcombine", "sroa instcombine")
    for codegen in range(3):
        outcomes = evaluator.evaluate(each_everywhere([replace(c, codegen=codegen) for c in batch]))
        assert all(outcome.ok for outcome in outcomes)
    assert all(outcome.ok for outcome in evaluator.remeasure(each_everywhere(batch)))
    assert on_disk() == before
    assert all(
        outcome.duplicate
        for outcome in evaluator.evaluate(each_everywhere([replace(batch[0], codegen=0)]))
    )


def test_cpu_flags_that_ir_overrides_get_a_warning(bench, clang, program, tmp_path, caplog):
    source, bitcode = program('puts("x");'), tmp_path / "prog.bc"
    subprocess.run(
        [clang, "-O1", "-c", "-emit-llvm", *source.graph.sources, "-o", bitcode], check=True
    )
    Builder(bench, with_sources(source, bitcode).graph.with_flags(["-march=haswell"]), Limits())
    assert "emitted for the processor x86-64" in caplog.text
