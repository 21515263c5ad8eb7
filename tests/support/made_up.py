"""Studies with invented figures, stored as a search would store them."""

from contextlib import closing
from dataclasses import replace
from random import Random

from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.confirmation import Confirmation
from phasewright.evaluator.metrics import TIME
from phasewright.evaluator.outcome import Outcome, Status
from phasewright.evaluator.project.regions import Assignment
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.search import Proposal
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.header import Header, LlvmRecord, Member, StrategyRecord
from phasewright.studies.records.history import History
from phasewright.studies.records.results import (
    Build,
    Contribution,
    Result,
    Stop,
    Trial,
)
from phasewright.studies.records.settings import Inputs, Settings
from phasewright.studies.storage import Storage
from phasewright.studies.storage.entry import RESULT
from phasewright.studies.storage.spaces import space_to_json

TIMES = {Level.O0: 4.0, Level.O1: 1.5, Level.O2: 1.2, Level.O3: 1.0, Level.Os: 1.3, Level.Oz: 2.0}
LEVELS = {
    level: Outcome(Status.OK, {"time": time, "size": 900 if level is Level.O0 else 600 / time})
    for level, time in TIMES.items()
}
CRASH = "died of SIGSEGV"


def invent(
    location, name, speedups, trials=20, length=12, message=CRASH, lucky=1.0, header=(), **given
):
    """`speedups` has each program's confirmed one. Trial 10 leads, at `lucky` times that.

    Every fifth trial fails, and every other one is a duplicate.
    """
    toolchain = find_toolchain("22")
    settings = Settings.read({"programs": "gemm", "trials": trials, "strategy": "walk", **given})
    space = build_space(settings, load_catalogue(toolchain))
    shared = Header(
        study=name,
        program="",
        programs=list(speedups),
        members={program: Member(Inputs.of(settings).to_json(), [program]) for program in speedups},
        settings=settings,
        strategy=StrategyRecord(settings.strategy, {}),
        llvm=LlvmRecord(**toolchain.to_json()),
        version="0",
        started="2026-01-02T03:04:05+00:00",
        machine={"cpu": "Abacus", "architecture": "x86_64"},
        baselines=LEVELS,
    )
    with closing(Storage(str(location))) as storage:
        for place, (program, speedup) in enumerate(speedups.items()):
            own = replace(shared, program=program, references={program: "output"}, **dict(header))
            entry = storage.create(own, {} if place else {"space": space_to_json(space)})
            made = _trials(space, trials, length, (speedup or 1) * lucky, message)
            storage.add(entry, made, 0.0)
            if speedup:
                tally = History(settings.objectives, made).tally(settings.budget, Stop.TRIALS)
                storage.set(entry, RESULT, _result(program, made[9].candidate, speedup, tally))


def _trials(space, count, length, best, message):
    rng, made = Random(0), []
    for number in range(count):
        candidate = Candidate(PhaseOrder(rng.choices(space.graph.phases, k=length)))
        time = 1 / best if number == 9 else rng.uniform(1.01, 3)
        metrics = {"time": time, "size": rng.randint(400, 900)}
        outcome = Outcome(
            Status.OK, metrics, "", str(number), number % 2 == 0, (time,) * 3, (1.0,) * 3
        )
        if number % 5 == 0:
            outcome = Outcome(Status.RUN_CRASH, {}, message, str(number), number % 2 == 0)
        made.append(
            Trial(Proposal(number, candidate), candidate, outcome, number // 16, number / 10)
        )
    return made


def _result(program, candidate, speedup, tally):
    winner = candidate.with_order(candidate.order[:12])
    build = Build(
        Assignment.everywhere(winner),
        winner,
        "pipeline",
        ["clang ..."],
        {"time": 1 / speedup, "size": 700},
        "9",
    )
    proof = Confirmation(speedup, (speedup * 0.995, speedup * 1.005), speedup > 1, (), ())
    worth = [Contribution(str(phase), "ok", 1 + n / 20) for n, phase in enumerate(winner.order)]
    found = program, [TIME], Level.O3, LEVELS, build, proof, tally
    return Result(*found, contributions=worth if speedup > 1 else []).to_json()
