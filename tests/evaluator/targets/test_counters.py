"""Software events take the same path as hardware ones, and every Linux has them."""

import os
from dataclasses import replace

import pytest

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.errors import InputError
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import CYCLES, SIZE
from phasewright.evaluator.settings.measurement import Method
from phasewright.evaluator.targets.counters import Event
from phasewright.polybench import Dataset, bundled_program

FAULTS, CLOCK = "page-faults", "task-clock"
TOUCH = (
    'volatile char *p = malloc(1 << 20); for (int i = 0; i < %d; i++) p[i * 4096] = 1; puts("x");'
)


def counts(bench, program, *counters, **method):
    baselines = Evaluator(bench, program, [SIZE]).baselines
    sampler = replace(baselines.sampler, method=Method(**method))
    return sampler.count(baselines.binary.path, counters)


def test_a_whole_program_is_counted(bench, program):
    few, many = (counts(bench, program(TOUCH % pages), FAULTS)[FAULTS] for pages in (1, 201))
    assert many - few == pytest.approx(200, abs=10)


@pytest.mark.parametrize("flush", [0, 8])
def test_a_kernel_is_counted_without_its_set_up_or_the_flush(bench, flush):
    counted = counts(bench, bundled_program("gemm"), FAULTS, CLOCK, flush=flush)
    assert counted[FAULTS] < 5  # its arrays alone take 30 pages
    assert counted[CLOCK] > 0


def test_a_missing_counter_is_left_out_and_cannot_be_the_objective(toolchain, caplog):
    kernel = bundled_program("atax", Dataset.MINI)
    with Workbench(toolchain, method=Method(counters=("loads", CYCLES, CLOCK))) as bench:
        bench.target.runner.events = {
            CLOCK: bench.target.runner.events[CLOCK],
            CYCLES: Event(1, 9999),
        }
        for outcome in Evaluator(bench, kernel, [SIZE]).baselines.outcomes.values():
            assert set(outcome.metrics) == {"size", "text", "executable_size", CLOCK}
        assert "missing on this machine: loads, cycles" in caplog.text
        with pytest.raises(InputError, match="has no counter for cycles"):
            Evaluator(bench, kernel, [CYCLES])


def test_a_flushed_kernel_is_called_once_a_sample(toolchain):
    with Workbench(toolchain, method=Method(samples=4, flush=1)) as bench:
        evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI))
        assert evaluator.baselines.sampler.calls == 1
        assert len(evaluator.baselines.outcomes["O0"].samples) == 4


def test_the_core_and_the_scheduling_are_as_asked(bench, program):
    core = max(os.sched_getaffinity(0))
    source = program(
        'printf("%d %d", sched_getcpu(), sched_getscheduler(0));',
        top="int sched_getcpu(void), sched_getscheduler(int);",
    )
    with Workbench(bench.toolchain, method=Method(core=core)) as pinned:
        baselines = Evaluator(pinned, source, [SIZE]).baselines
        sampler, path = baselines.sampler, baselines.binary.path
        assert sampler.jobs[0].right.checked == [f"{core} {os.SCHED_OTHER}".encode()]
        fifo = replace(sampler, method=Method(core=core, fifo=True))
        if os.system("chrt --fifo 2 true 2>/dev/null"):
            with pytest.raises(InputError, match="FIFO scheduling: Operation not permitted"):
                fifo.record(path)
        else:
            fifo.record(path)
            assert sampler.jobs[0].right.checked == [f"{core} {os.SCHED_FIFO}".encode()]
        with pytest.raises(InputError, match="there is no core 1000"):
            replace(sampler, method=Method(core=1000)).record(path)
