"""Which programs are timed together on one core, and that each build gets its own time."""

import logging

import pytest

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.measure import together
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.outcome import Status
from phasewright.evaluator.project.graph import BuildGraph, Link, Scope
from phasewright.evaluator.project.program import Program, Workload
from phasewright.evaluator.project.standards import OWN
from phasewright.evaluator.settings.measurement import Method
from phasewright.graphs import Level

from trying import outcomes

pytestmark = pytest.mark.slow
LEVELS = [Level.O2, Level.O0]
# Several times the work without optimisation, so that no noise can hide which build ran.
WORK = """unsigned work(void) {
  int k = 1;
  volatile unsigned sum = 0;
  for (int i = 0; i < (__builtin_constant_p(k) ? 1 : 5) * 6000000; i++) sum = sum / 3 + i;
  return 7;
}"""
PRINT = 'printf("%u\\n", work());'


@pytest.fixture(autouse=True)
def loaded_machine(monkeypatch):
    """Other tests take the cores, so that even a busy program waits."""
    monkeypatch.setattr(together, "_LEAST_BUSY", 0.15)
    monkeypatch.setattr(together, "_SHORTEST_RUN", 0.005)


def sampled(evaluator, *standards):
    paths = [evaluator.baselines.binaries[each].path for each in standards]
    return evaluator.baselines.sampler.sample(paths)


def test_each_of_many_builds_gets_its_own_time(bench, program):
    evaluator = Evaluator(bench, program(PRINT, top=WORK), only=LEVELS)
    builds = [Level.O2, Level.O0, Level.O2, Level.O2, Level.O2, Level.O0]
    times = sampled(evaluator, *builds)
    assert evaluator.baselines.sampler.is_together
    assert [each > 2.5 * times[0] for each in times] == [each is Level.O0 for each in builds]


def test_a_wrong_build_is_caught_and_the_others_stay_together(bench, program):
    body = f'int k = 1; if (!__builtin_constant_p(k)) puts("wrong"); {PRINT}'
    evaluator = Evaluator(bench, program(body, top=WORK), only=[Level.O2])
    found = outcomes(evaluator, "lower-constant-intrinsics", "sroa lower-constant-intrinsics")
    assert [each.status for each in found] == [Status.WRONG_OUTPUT, Status.OK]
    assert evaluator.baselines.sampler.is_together


def test_a_program_that_waits_is_timed_alone(bench, program):
    evaluator = Evaluator(bench, program('usleep(60000); puts("up");'), only=[Level.O2])
    assert not evaluator.baselines.sampler.is_together
    assert evaluator.baselines.outcomes[Level.O2].metrics["time"] > 0.06


def test_it_can_be_turned_off(toolchain, program):
    with Workbench(toolchain, method=Method(alone=True)) as bench:
        evaluator = Evaluator(bench, program(PRINT, top=WORK), only=[Level.O2])
        assert not evaluator.baselines.sampler.is_together


@pytest.mark.parametrize("from_the_start", [True, False])
def test_runs_that_disturb_each_other_convict_no_build(
    bench, program, tmp_path, caplog, from_the_start
):
    lock = tmp_path / "lock"
    body = f'int fd = open("{lock}", O_RDONLY); if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB)) '
    top = f"#include <fcntl.h>\n#include <sys/file.h>\n{WORK}"
    given = program(f"{body} return 1; for (int i = 0; i < 4; i++) {PRINT}", top=top)
    if from_the_start:
        lock.touch()
    evaluator = Evaluator(bench, given, only=[Level.O2])
    assert evaluator.baselines.sampler.is_together is not from_the_start
    lock.touch()
    with caplog.at_level(logging.WARNING):
        [outcome] = outcomes(evaluator, "sroa lower-constant-intrinsics")
    assert (outcome.status, evaluator.baselines.sampler.is_together) == (Status.OK, False)
    assert ("taken alone" in caplog.text) is not from_the_start


@pytest.mark.parametrize(
    ("search", "is_together"), [("--enable-new-dtags", True), ("--disable-new-dtags", False)]
)
def test_each_build_is_timed_with_its_own_library(bench, tmp_path, search, is_together):
    """The loader puts RPATH before any variable, and that leads to another lane's library."""
    (tmp_path / "work.c").write_text(WORK)
    (tmp_path / "main.c").write_text(
        f"#include <stdio.h>\nint work(void); int main() {{ {PRINT} }}"
    )
    build = "cc -O2 -fPIC -shared work.c -o libwork.so && "
    build += f'cc -O2 main.c -L. -lwork -Wl,{search},-rpath,"$PWD" -o app'
    graph = BuildGraph("app", tmp_path, (), Link(tmp_path / "app"), Scope.AUTO, command=build)
    given = Program(graph, (Workload(command="./app"),))
    with Evaluator(bench, given, only=LEVELS) as evaluator:
        assert evaluator.baselines.sampler.is_together is is_together
        rounds = [sampled(evaluator, OWN, Level.O0, Level.O2) for _ in range(3)]
    own, slow, fast = map(min, zip(*rounds, strict=True))
    assert slow > 2 * max(own, fast)
