"""The stored form of a study. Everything is JSON, and reading it runs nothing."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from ...evaluator.baselines import Footing
from ...evaluator.outcome import Outcome
from ...graphs import Candidate, Phase, PhaseOrder
from ...graphs.formats import graph_from_json, graph_to_json
from ...operators import Rules, SearchSpace
from ...search import Proposal
from ..results import Result, Trial, levels_from_json
from ..settings import Settings

FORMAT = 1
HEADER, SPACE, RESULT = "phasewright", "space", "result"


@dataclass(frozen=True, slots=True)
class Entry:
    """One Optuna study, without its trials: the search of one program, or of all at once."""

    id: int
    attributes: Mapping[str, Any]

    @property
    def header(self) -> Mapping[str, Any]:
        header: Mapping[str, Any] = self.attributes[HEADER]
        return header

    @property
    def program(self) -> str:
        return str(self.header["program"])

    @property
    def settings(self) -> Settings:
        return Settings.read(self.header["settings"])

    @property
    def result(self) -> Result | None:
        """It may be from before the study was extended."""
        return Result.from_json(self.attributes[RESULT]) if RESULT in self.attributes else None

    def footing(self, program: str) -> Footing:
        levels = levels_from_json(self.header["baselines"])
        own = {level: outcome.parts.get(program, outcome) for level, outcome in levels.items()}
        return Footing(own, self.header["references"][program])


class Record:
    """An entry that is open for writing."""

    def __init__(self, access: Callable[[], AbstractContextManager[BaseStorage]], entry: Entry):
        self._access = access
        self._id = entry.id
        self._objectives = entry.settings.objectives

    def add(self, trial: Trial, seconds: float) -> None:
        """`seconds` of the search's time went into it."""
        outcome = trial.outcome
        frozen = create_trial(
            state=TrialState.COMPLETE if outcome.ok else TrialState.FAIL,
            values=[outcome.metrics[each] for each in self._objectives] if outcome.ok else None,
            user_attrs=_attributes(trial),
        )
        frozen.datetime_start = (frozen.datetime_complete or datetime.now()) - timedelta(0, seconds)
        with self._access() as backend:
            backend.create_new_trial(self._id, frozen)

    def set(self, key: str, value: Mapping[str, Any]) -> None:
        with self._access() as backend:
            backend.set_study_user_attr(self._id, key, value)


def _attributes(trial: Trial) -> dict[str, Any]:
    proposal = trial.proposal
    details = trial.candidate.to_json() | trial.outcome.to_json()
    details |= {"id": proposal.id, "batch": trial.batch, "elapsed": trial.elapsed}
    if proposal.note:
        details["note"] = dict(proposal.note)
    if proposal.candidate.order != trial.candidate.order:
        details["genes"] = proposal.candidate.order.to_json()
    # Each attribute costs a millisecond, so all but two share one.
    return {key: details.pop(key) for key in ("phases", "status")} | {"details": details}


def read_trial(frozen: FrozenTrial) -> Trial:
    data = frozen.user_attrs | frozen.user_attrs["details"]
    candidate = Candidate.from_json(data)
    genome = candidate.with_order(PhaseOrder(data["genes"])) if "genes" in data else candidate
    proposal = Proposal(data["id"], genome, data.get("note", {}))
    return Trial(proposal, candidate, Outcome.from_json(data), data["batch"], data["elapsed"])


def space_to_json(space: SearchSpace) -> dict[str, Any]:
    return {
        "graph": graph_to_json(space.graph),
        "seeds": [seed.to_json() for seed in space.seeds],
        "bases": [base.to_json() for base in space.bases],
        "variants": {name: list(map(str, forms)) for name, forms in space.variants.items()},
        "appeal": dict(space.appeal),
        "rules": asdict(space.rules),
        "genes": {name: run.to_json() for name, run in space.genes.items()},
    }


def space_from_json(data: Mapping[str, Any]) -> SearchSpace:
    pairs = {key: tuple(map(tuple, data["rules"][key])) for key in ("avoid", "needs")}
    return SearchSpace(
        graph_from_json(data["graph"]),
        [Candidate.from_json(seed) for seed in data["seeds"]],
        [Candidate.from_json(base) for base in data["bases"]],
        {name: list(map(Phase.parse, forms)) for name, forms in data["variants"].items()},
        data["appeal"],
        Rules(**data["rules"] | pairs),
        {name: PhaseOrder(run) for name, run in data["genes"].items()},
    )
