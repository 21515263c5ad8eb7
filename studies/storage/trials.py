"""The stored form of a trial."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from datetime import datetime, timedelta
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from ...evaluator.metrics import gain_of
from ...evaluator.outcome import Outcome, Status
from ...evaluator.project.regions import Region
from ...graphs import Candidate, Level, PhaseOrder
from ...graphs.phase import MOST_PHASES
from ...search import Proposal
from ..records.header import Header
from ..records.results import Trial

_DISTRIBUTIONS: Mapping[str, BaseDistribution] = {
    "length": IntDistribution(0, MOST_PHASES),
    "frontend": CategoricalDistribution(list(map(str, Level))),
}


def frozen_trial(trial: Trial, seconds: float, header: Header) -> FrozenTrial:
    """It took `seconds` of the search's time. Its parameters and speedup are for Optuna's plots."""
    outcome, attributes = trial.outcome, _attributes(trial)
    objectives = header.settings.objectives
    measured = outcome.ok and all(objective in outcome.metrics for objective in objectives)
    values = [outcome.metrics[objective] for objective in objectives] if measured else None
    if values and header.best_values:
        attributes["speedup"] = gain_of(header.best_values[objectives[0]], values[0])
    unmeasured = TrialState.PRUNED if outcome.status is Status.SKIPPED else TrialState.FAIL
    frozen = create_trial(
        state=TrialState.COMPLETE if values else unmeasured,
        values=values,
        params={"length": len(trial.candidate.order), "frontend": str(trial.candidate.frontend)},
        distributions=dict(_DISTRIBUTIONS),
        user_attrs=attributes,
    )
    frozen.datetime_start = (frozen.datetime_complete or datetime.now()) - timedelta(0, seconds)
    return frozen


def _attributes(trial: Trial) -> dict[str, Any]:
    proposal = trial.proposal
    details = trial.candidate.to_json() | trial.outcome.to_json()
    details |= {"id": proposal.id, "batch": trial.batch, "elapsed": trial.elapsed}
    if proposal.note:
        details["note"] = dict(proposal.note)
    details |= {key: value for key, value in asdict(trial.region).items() if value}
    if proposal.profile:
        details["profile"] = True
    if proposal.candidate.order != trial.candidate.order:
        details["genes"] = proposal.candidate.order.to_json()
    return {key: details.pop(key) for key in ("phases", "status")} | {"details": details}


def read_trial(data: Mapping[str, Any]) -> Trial:
    candidate = Candidate.from_json(data)
    genome = candidate.with_order(PhaseOrder(data["genes"])) if "genes" in data else candidate
    proposal = Proposal(data["id"], genome, data.get("note", {}), data.get("profile", False))
    place = (
        data["batch"],
        data["elapsed"],
        Region(*(data.get(each.name) for each in fields(Region))),
    )
    return Trial(proposal, candidate, Outcome.from_json(data), *place)
