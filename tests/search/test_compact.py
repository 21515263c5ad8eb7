"""The search for size, on a made-up program whose best build is known."""

from dataclasses import replace

from phasewright.graphs import Candidate, Phase, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.interior import Callee, Interior
from phasewright.search import Feedback, Task
from phasewright.search.compact.strategy import Compact

START = Candidate(PhaseOrder(["a"]))
HOSTS = [f"host{n}" for n in range(20)]
INTERIOR = Interior(
    options=[{"good": "1"}, {"bad": "1"}, {"better": "1"}],
    callees={f"helper{n}": Callee(10, (host,)) for n, host in enumerate(HOSTS)},
    phases=[Phase("even"), Phase("odd"), Phase("wrong")],
    apart={"outliner": "never"},
)
SPACE = SearchSpace(PhaseGraph.from_orders([START.order]), [START], [START], interior=INTERIOR)
BEST = 20 * (100 - 8) - 10 * 6 - 30 - 40 - 50


def measured(proposal):
    """Every other helper is better apart. A phase suits half of the hosts, and harms the rest."""
    candidate, sizes = proposal.candidate, dict.fromkeys(HOSTS, 100)
    for n, host in enumerate(HOSTS):
        if candidate.options.get(f"inline:*:helper{n}") == "never":
            sizes |= {f"helper{n}": 20, host: 74 if n % 2 else 90}
        steps = (t for t in candidate.touch_ups if host in (t.functions or HOSTS))
        ran = {name for step in steps for name in step.order.names}
        suited, other = ("odd", "even") if n % 2 else ("even", "odd")
        sizes[host] += 9 * (other in ran) - 8 * (suited in ran) - 40 * ("wrong" in ran)
    effects = {"good": -30, "bad": 70, "better": -40, "outliner": 50}
    total = sum(sizes.values()) - 50 + sum(effects.get(name, 0) for name in candidate.options)
    is_wrong = any("wrong" in each.order.names for each in candidate.touch_ups)
    # A wrong probe is not run, so that only what is built on it fails.
    if is_wrong and "outliner" not in candidate.options:
        return Feedback(proposal, None)
    return Feedback(proposal, (total + 2000.0 * is_wrong,), functions=sizes)


def searched(trials, space=SPACE):
    strategy, told = Compact(Task(space, trials=trials)), []
    while len(told) < trials and (proposals := strategy.ask(16)):
        strategy.tell(feedback := list(map(measured, proposals)))
        told += feedback
    return told


def best_of(told):
    return min((each for each in told if each.values), key=lambda each: each.values)


def test_each_function_gets_what_suits_it():
    space = replace(SPACE, interior=replace(INTERIOR, phases=INTERIOR.phases[:2]))
    assert best_of(searched(200, space)).values == (BEST,)


def test_twenty_inlining_decisions_take_one_trial():
    told = searched(200)
    [probe, *_] = [each.proposal.candidate for each in told if each.proposal.candidate.hints]
    assert len(probe.hints) == 20
    kept = best_of(told).proposal.candidate.hints
    assert sorted(kept) == sorted(f"inline:*:helper{n}=never" for n in range(1, 20, 2))


def test_no_trial_is_spent_on_a_function_that_stays_always_inline():
    callees = {name: replace(own, is_always_inline=True) for name, own in INTERIOR.callees.items()}
    bound = replace(INTERIOR, callees=callees)
    told = searched(200, replace(SPACE, interior=bound))
    assert not any(each.proposal.candidate.hints for each in told)
    told = searched(200, replace(SPACE, interior=replace(bound, unforced={"good": "1"})))
    assert len(best_of(told).proposal.candidate.hints) == 10


def test_it_gains_past_a_phase_that_is_small_and_wrong():
    best = best_of(searched(400))
    assert all("wrong" not in each.order.names for each in best.proposal.candidate.touch_ups)
    assert best.values == (BEST,)


def test_it_ends_when_nothing_gains():
    space = replace(SPACE, interior=replace(INTERIOR, phases=INTERIOR.phases[:2]))
    assert len(searched(10_000, space)) < 1000
