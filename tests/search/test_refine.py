from dataclasses import replace

import pytest

from phasewright.graphs import Candidate, Level, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.tweaks import differences, kind_of
from phasewright.search import Feedback, Task
from phasewright.search.learning.model import Lesson, Model
from phasewright.search.refine import Refine

START = Candidate(PhaseOrder(["a", "b", "c"]), Level.O3)
KNOBS = {f"k{n}": [{f"k{n}": "on"}] for n in range(30)} | {"unroll:f:bb": [{"unroll:f:bb": "4"}]}
SPACE = SearchSpace(PhaseGraph.from_orders([START.order]), [START], [START], knobs=KNOBS)


def searched(trials, model=None, **settings):
    """Two options and one phase each gain 5%, and every other option loses 1%."""
    strategy, found = Refine(Task(SPACE, model=model), **settings), []

    def value(candidate):
        good = len({"k7", "k21"} & candidate.options.keys())
        gains = good + ("b" not in candidate.order.names)
        return 0.95**gains * 1.01 ** (len(candidate.options) - good)

    while len(found) < trials and (proposals := strategy.ask(8)):
        strategy.tell(told := [Feedback(p, (value(p.candidate),), str(p.id)) for p in proposals])
        found += told
    return found


def test_it_combines_what_gains_alone():
    best = min(searched(120), key=lambda each: each.values)
    assert best.values == pytest.approx([0.95**3])
    assert {"k21=on", "k7=on", "without b"} <= set(differences(START, best.proposal.candidate))


def test_alone_each_change_is_tried_once_on_the_start():
    found = searched(1000, alone=True)
    assert [len(differences(START, each.proposal.candidate)) for each in found] == [0] + [1] * 34


def test_what_gained_on_other_programs_comes_first():
    effects = {"k21=on": [1.08, 1.0], "unroll=4": [1.03, 1.02], "k3=on": [0.5, 1.0, 1.0]}
    lessons = [Lesson(program="other", family="other", effects=effects)]
    model = Model(objective="time", llvm="22", target="", features=[], lessons=lessons)
    names = [each.proposal.note["changes"][0] for each in searched(99, model, alone=True)[1:]]
    assert (*names[:2], names[-1]) == ("k21=on", "unroll:f:bb=4", "k3=on")
    assert (model.has("effects"), model.only("winners").lessons) == (True, [])


def test_a_hints_kind_holds_for_any_program():
    assert list(map(kind_of, ["inline:f:g=never", "a=1"])) == ["inline=never", "a=1"]


def test_another_order_is_told_by_its_length():
    other = replace(START, order=PhaseOrder(["c", "a", "b", "b"]))
    assert differences(START, other) == ["its own order of 4 phases"]
