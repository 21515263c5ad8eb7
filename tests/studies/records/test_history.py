from random import Random

import pytest

from phasewright.evaluator.metrics import COMPILE_TIME, SIZE, TIME
from phasewright.evaluator.outcome import Outcome, Status
from phasewright.graphs import Candidate, PhaseOrder
from phasewright.search import Proposal
from phasewright.studies.records.history import History, one_for_each_code
from phasewright.studies.records.results import Stop, Trial
from phasewright.studies.records.settings import Budget


def made_trials(count):
    rng = Random(0)
    for number in range(count):
        code = Random(key := rng.randrange(count // 2))
        outcome = Outcome(Status.OK, {TIME: code.random(), SIZE: code.random()}, code=str(key))
        candidate = Candidate(PhaseOrder(["gvn"] * rng.randrange(50)))
        outcome = outcome if number % 10 else Outcome(Status.COMPILE_ERROR)
        yield Trial(Proposal(number, candidate), candidate, outcome, 0, number)


@pytest.mark.parametrize("objectives", [[TIME], [SIZE, TIME]])
@pytest.mark.slow
def test_a_long_search_keeps_its_leaders_and_little_else(objectives):
    trials = list(made_trials(10_000))
    history, distinct = History(objectives, trials), one_for_each_code(trials)
    assert len(history.leaders) < len(distinct) / 5

    def rivals(trial):
        own, others = trial.outcome.metrics, (each.outcome.metrics for each in distinct)
        return sum(all(other[o] < own[o] for o in objectives) for other in others)

    near = [t for t in distinct if min(t.outcome.metrics[o] for o in objectives) < 0.1]
    best = {trial.proposal.id for trial in near if rivals(trial) < 20}
    assert len(best) >= 20
    assert best <= {trial.proposal.id for trial in history.leaders}
    tally = history.tally(Budget(), Stop.TRIALS)
    assert (tally.trials, tally.statuses["compile-error"], tally.seconds) == (10_000, 1000, 9999)


def test_of_orders_with_one_code_the_soonest_compiled_leads():
    def trial(number, phases, seconds):
        candidate = Candidate(PhaseOrder(["gvn"] * phases))
        outcome = Outcome(Status.OK, {COMPILE_TIME: seconds}, code="same")
        return Trial(Proposal(number, candidate), candidate, outcome, 0, number)

    trials = [trial(0, 1, 2.0), trial(1, 2, 1.0), trial(2, 1, 3.0)]
    assert History([COMPILE_TIME], trials).leaders == [trials[1]]
