"""What holds for every target. A new kind needs a row in `PLACEMENTS`."""

import time
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

import pytest

from phasewright.evaluator.build.code import Binary
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import COUNTERS, INSTRUCTIONS, SIZE, TIME
from phasewright.evaluator.settings.measurement import Placement
from phasewright.evaluator.targets.boards.emulation import Emulation
from phasewright.evaluator.targets.connection import Run
from phasewright.evaluator.targets.registry import TARGETS, kind_for
from phasewright.evaluator.targets.target import is_a_board
from phasewright.graphs import Candidate, PhaseOrder

from trying import each_everywhere, everywhere

WEAK, STRONG = "lower-constant-intrinsics", "sroa lower-constant-intrinsics"


@contextmanager
def emulated_boards(folder):
    with closing(Emulation(folder)) as lab:
        for name in "ab":
            lab.add(name)
        yield Placement(boards=("a", "b"), ssh_config=str(lab.config))


PLACEMENTS = {
    "local": lambda _: nullcontext(Placement()),
    "boards": emulated_boards,
    "emulator": lambda _: nullcontext(Placement(target="cortex-a53")),
}


@pytest.fixture(scope="module", params=TARGETS)
def on_target(request, toolchain, tmp_path_factory):
    with PLACEMENTS[request.param](tmp_path_factory.mktemp("target")) as placement:
        assert kind_for(placement) is TARGETS[request.param]
        with Workbench(toolchain, placement=placement) as bench:
            if device := bench.target.device:
                assert TARGETS[device.kind].toolchain(toolchain, device, None) == bench.toolchain
            yield bench


@pytest.fixture(scope="module")
def obedient(on_target):
    """It does what its argument says."""
    source = on_target.folder() / "obedient.c"
    source.write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            if (*argv[1] == 'a') abort();
            if (*argv[1] == 'h') pause();
            printf("%s %d", getenv("WORD"), getchar());
            return atoi(argv[1]);
        }""")
    tools, made = on_target.toolchain, source.with_suffix("")
    on_target.tools.run([tools.clang, *tools.flags, *tools.link_flags, source, "-o", made])
    return lambda word, seconds=60, **more: Run(made, ("x", word), seconds, 4096, 1, **more)


def test_it_runs_what_its_toolchain_builds_and_says_how_each_run_ended(
    on_target, obedient, tmp_path
):
    (tmp_path / "in").write_text("A")
    (tmp_path / "right").write_text("hello 65")
    given = {"stdin": tmp_path / "in", "environment": {"WORD": "hello"}}
    batch = [
        obedient("0", send=True, **given),
        obedient("0", expect=tmp_path / "right", **given),
        obedient("0", expect=tmp_path / "in", **given),
        obedient("3", **given),
        obedient("abort"),
        obedient("hang", 0.3),
    ]
    runs = on_target.target.run(lambda runner: runner.run(batch), timed=True)
    sent, same, other, failed, crashed, hung = runs
    assert (sent.sent, same.same, other.same) == (b"hello 65", True, False)
    assert [(failed.end, failed.code), (crashed.end, crashed.code)] == [("exit", 3), ("signal", 6)]
    assert hung.end == "timeout"
    assert all(ran.wall > 0 for ran in runs)


def test_each_piece_of_work_gets_its_own_result_or_error(on_target):
    target = on_target.target
    futures = [target.submit(lambda _, n=n: 6 // n, timed=False) for n in (1, 0, 3)]
    assert [target.result(futures[2]), target.result(futures[0])] == [2, 6]
    with pytest.raises(ZeroDivisionError):
        target.result(futures[1])
    target.cancel(target.submit(lambda _: None, timed=False))
    assert target.run(lambda runner: runner.name, timed=False) in (target.states or [None])


def test_it_says_what_it_is(on_target):
    target = on_target.target
    assert target.slots == (len(target.states) or 1)
    assert target.local != is_a_board(target.device)
    assert set(COUNTERS) >= set(target.run(lambda runner: runner.events, timed=False)) != set()


def pace_on(bench):
    return INSTRUCTIONS if bench.target.counts_exactly else TIME


@pytest.mark.parametrize("raced", [False, True])
def test_orders_are_compiled_deduplicated_checked_and_measured(on_target, program, raced):
    objective = pace_on(on_target) if raced else SIZE
    source = program('int k = argc; k = 1; puts(__builtin_constant_p(k) ? "right" : "wrong");')
    orders = [
        Candidate(PhaseOrder(text.split())) for text in (WEAK, STRONG, STRONG, f"{WEAK} {WEAK}")
    ]
    with Evaluator(on_target, source, [objective]) as evaluator:
        wrong, right, twin, again = evaluator.evaluate(each_everywhere(orders))
        assert (wrong.status, again.status, right.status) == ("wrong-output", "wrong-output", "ok")
        assert [each.duplicate for each in (wrong, right, twin, again)] == [
            False,
            False,
            True,
            True,
        ]
        assert right.metrics[objective] == twin.metrics[objective] > 0
        assert len(right.samples) == len(right.baseline_samples) >= raced
        assert right.board in (on_target.target.states or [None])
        assert evaluator.rebuild(everywhere(orders[1])).code.identity == right.code


def test_a_binary_is_gone_once_its_outcome_is_taken_or_dropped(on_target, program, monkeypatch):
    delete = Binary.delete

    def slowly(binary):  # so that a deletion left to another thread would come too late
        time.sleep(0.2)
        delete(binary)

    def binaries():
        return {path for path in evaluator.builder.folder.iterdir() if path.name.isdigit()}

    source = program('for (int i = 0; i < argc; i++) printf("%d", i * i);')
    orders = [Candidate(PhaseOrder(text.split())) for text in (WEAK, STRONG)]
    with Evaluator(on_target, source, [pace_on(on_target)]) as evaluator:
        before = binaries()
        monkeypatch.setattr(Binary, "delete", slowly)
        assert all(each.ok for each in evaluator.evaluate(each_everywhere(orders)))
        assert binaries() == before
        stream = evaluator.stream(each_everywhere(replace(each, codegen=0) for each in orders))
        assert not next(filter(None, stream)).duplicate
        evaluator.abandon()
        assert binaries() == before
