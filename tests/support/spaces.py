"""Random search spaces, and a check of their rules that shares no code with the product's."""

from collections import Counter
from itertools import pairwise

from hypothesis import reject, strategies as st

from phasewright.graphs import Candidate, Level, Phase, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.rules import Rules
from phasewright.operators.subspaces import fitted, with_genes, with_phases

PHASES = list("abcdef")
GENES = {"G": PhaseOrder("abc"), "H": PhaseOrder("dd"), "K": PhaseOrder("ea")}
KNOBS = {"wide": [{"wide": n, "safe": "1"} for n in "24"], "deep": [{"deep": "1"}]}


@st.composite
def spaces(draw):
    orders = draw(st.lists(st.text(PHASES, min_size=1, max_size=10), min_size=1, max_size=3))
    pool = draw(st.lists(st.sampled_from(PHASES), min_size=1, unique=True))
    genes = draw(st.sampled_from([{}, {}, GENES]))
    pairs = st.lists(st.tuples(*[st.sampled_from([*PHASES, *genes])] * 2), max_size=3).map(tuple)
    least, caps = draw(st.integers(0, 6)), st.none() | st.integers(1, 4)
    most = draw(st.integers(max(least, 1), 12))
    rules = Rules(least, most, draw(caps), draw(caps), draw(pairs), draw(pairs))
    seeds = [Candidate(PhaseOrder(o), level) for o, level in zip(orders, Level, strict=False)]
    space = SearchSpace(
        with_phases(PhaseGraph.from_orders(seed.order for seed in seeds), pool),
        seeds,
        seeds[:1],
        variants={"b": [Phase("b"), Phase("b", ("deep",))]},
        rules=rules,
        knobs=draw(st.sampled_from([{}, KNOBS])),
    )
    try:
        return fitted(with_genes(space, genes, pool[:2]) if genes else space)
    except ValueError:
        reject()


def obeys(space, candidate):
    rules, units = space.rules, candidate.order.names
    uses = Counter(units)
    runs = [space.genes[unit].names if unit in space.genes else (unit,) for unit in units]
    flat = [name for run in runs for name in run]
    assert tuple(flat) == space.expand(candidate).order.names
    adjacent = {*pairwise(flat), *pairwise(units)}
    for (a, run_a), (b, run_b) in pairwise(zip(units, runs, strict=True)):
        adjacent |= {(a, run_b[0]), (run_a[-1], b)}

    def spans(name):
        place = 0
        for unit, run in zip(units, runs, strict=True):
            if unit == name:
                yield place, place + len(run)
            else:
                yield from ((place + i, place + i + 1) for i, p in enumerate(run) if p == name)
            place += len(run)

    return (
        set(units) <= set(space.graph.phases)
        and all(phase in space.forms(phase.name) for phase in candidate.order)
        and (
            candidate.options.keys() <= {"wide", "safe", "deep"}
            if space.knobs
            else not candidate.options
        )
        and ("wide" in candidate.options) == ("safe" in candidate.options)
        and rules.min_length <= len(units) <= rules.max_length
        and len(uses) <= (rules.max_distinct or len(uses))
        and all(count <= (rules.max_repeats or count) for count in uses.values())
        and not adjacent & set(rules.avoid)
        and all(
            any(end <= start for _, end in spans(first))
            for first, then in rules.needs
            for start, _ in spans(then)
        )
    )
