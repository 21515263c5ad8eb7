"""OpenTuner on our phases, as a careful user would set it up. It needs its own SQLAlchemy.

    opentuner_search.py PROBLEM.json TRIALS.jsonl    tunes with opt, llc and clang
    opentuner_search.py PROBLEM.json                 only proposes, over standard input and output

An order is 120 slots, each a phase or empty. The first is -O3's.
"""

import json
import os
import random
import subprocess
import sys
import time
from argparse import Namespace
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import opentuner
from opentuner.api import TuningRunManager
from opentuner.measurement.inputmanager import FixedInputManager
from opentuner.search.manipulator import ConfigurationManipulator, EnumParameter
from opentuner.tuningrunmain import TuningRunMain

from phasewright.evaluator.llvm.objects import summarise_object
from phasewright.evaluator.llvm.passes import Pass, Unit
from phasewright.evaluator.llvm.renderer import Renderer
from phasewright.graphs import PhaseOrder

SLOTS = [f"slot{number:03}" for number in range(120)]
RUNS, COMPILE_SECONDS, RUN_SECONDS = 3, 2, 1
Problem = dict[str, Any]


def phases_of(configuration: dict[str, str]) -> list[str]:
    return [configuration[slot] for slot in SLOTS if configuration[slot]]


class Tuner(opentuner.MeasurementInterface):
    def __init__(self, arguments: Namespace, problem: Problem, log: Path | None) -> None:
        super().__init__(arguments, input_manager=FixedInputManager())
        self.parallel_compile = True
        self._problem, self._log, self._started = problem, log, time.monotonic()
        entries = {n: Pass(Unit(u), tuple(p)) for n, (u, p) in problem["entries"].items()}
        # The same nesting as ours, without which the seed would not be -O3.
        self._renderer = Renderer(entries, {(a, b): c for a, b, c in problem["loop_pairs"]})

    def manipulator(self) -> ConfigurationManipulator:
        choices = ["", *self._problem["phases"]]
        return ConfigurationManipulator([EnumParameter(slot, choices) for slot in SLOTS])

    def seed_configurations(self) -> list[dict[str, str]]:
        order = self._problem["seed_order"]
        return [dict(zip(SLOTS, order + [""] * (len(SLOTS) - len(order)), strict=True))]

    def compile(self, config_data: dict[str, str], id: int) -> bool:
        pipeline = self._renderer.render(PhaseOrder(phases_of(config_data)))
        try:
            for command in self._problem["commands"]:
                words = [w.replace("@ID@", str(id)).replace("@PASSES@", pipeline) for w in command]
                subprocess.run(words, check=True, capture_output=True, timeout=COMPILE_SECONDS)
        except subprocess.SubprocessError:
            return False
        return True

    def run_precompiled(
        self, desired_result: Any, input: Any, limit: Any, compile_result: bool, id: int
    ) -> opentuner.Result:
        seconds = median(self._samples(id)) if compile_result else inf
        row = {
            "phases": phases_of(desired_result.configuration.data),
            "seconds": seconds,
            "code": summarise_object(Path(f"{id}.o").read_bytes()).identity
            if compile_result
            else None,
            "elapsed": time.monotonic() - self._started,
        }
        assert self._log
        with self._log.open("a") as log:
            print(json.dumps(row), file=log)
        return opentuner.Result(time=seconds, state="OK" if seconds < inf else "ERROR")

    def _samples(self, id: int) -> list[float]:
        samples, calls = [], {"PHASEWRIGHT_CALLS": str(self._problem["calls"])}
        for _ in range(RUNS):
            try:
                done = subprocess.run(
                    [f"./{id}"], capture_output=True, text=True, timeout=RUN_SECONDS, env=calls
                )
            except subprocess.TimeoutExpired:
                return [inf]
            if done.returncode or done.stdout != self._problem["output"]:
                return [inf]
            samples.append(float(done.stderr.split()[-2]))
        return samples


def propose(tuner: Tuner, arguments: Namespace) -> None:
    """Each line in has the values of the last orders out, and how many more are wanted."""
    manager, waiting = TuningRunManager(tuner, arguments), []
    for line in sys.stdin:
        values, count = json.loads(line)
        for desired, value in zip(waiting, values, strict=True):
            state = "OK" if value else "ERROR"
            manager.report_result(desired, opentuner.Result(time=value or inf, state=state))
        asked = (manager.get_next_desired_result() for _ in range(count))
        waiting = [desired for desired in asked if desired]
        print(json.dumps([phases_of(each.configuration.data) for each in waiting]), flush=True)


def main() -> None:
    problem, log = json.loads(Path(sys.argv[1]).read_text()), sys.argv[2:]
    random.seed(problem["seed"])
    np.random.seed(problem["seed"])
    parallelism = max(4, len(os.sched_getaffinity(0)))  # 4 is its default
    flags = [f"--parallelism={parallelism}", "--no-dups", "--quiet", "--database=sqlite://"]
    flags += [f"--test-limit={problem['trials'] if log else 10**9}"]
    arguments = opentuner.default_argparser().parse_args(flags)
    tuner = Tuner(arguments, problem, Path(log[0]) if log else None)
    if log:
        TuningRunMain(tuner, arguments).main()
    else:
        propose(tuner, arguments)


if __name__ == "__main__":
    main()
