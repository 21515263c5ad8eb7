"""Drive a strategy as a study would, without LLVM."""

from phasewright.search import Feedback
from phasewright.search.schedule import Schedule


def played(strategy, trials, score, describe, outstanding=0, stored=()):
    """The feedback of each batch, as a study would store it."""

    def judged(proposal):
        if proposal.profile:
            return Feedback(proposal, None, features=describe(proposal.candidate))
        return Feedback(proposal, score(proposal.candidate), str(proposal.candidate.order))

    schedule, batches = Schedule(strategy, 8, outstanding), [list(batch) for batch in stored]
    schedule.catch_up(stored)
    while sum(map(len, batches)) < trials:
        assert all(len(batch.proposals) <= 8 for batch in iter(schedule.ask, None))
        if not schedule.untold:
            break
        oldest = schedule.untold[0]
        oldest.feedback += map(judged, oldest.left)
        batches[oldest.number : oldest.number + 1] = [oldest.feedback]
        schedule.tell()
    return batches


def proposals_of(batches):
    return [feedback.proposal for batch in batches for feedback in batch]
