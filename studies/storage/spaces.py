"""The stored form of a search space."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ...graphs import Candidate, Phase, PhaseOrder
from ...graphs.formats import graph_from_json, graph_to_json
from ...operators import SearchSpace
from ...operators.rules import Rules


def space_to_json(space: SearchSpace) -> dict[str, Any]:
    return {
        "graph": graph_to_json(space.graph),
        "seeds": [seed.to_json() for seed in space.seeds],
        "bases": [base.to_json() for base in space.bases],
        "variants": {name: list(map(str, forms)) for name, forms in space.variants.items()},
        "appeal": dict(space.appeal),
        "rules": asdict(space.rules),
        "genes": {name: run.to_json() for name, run in space.genes.items()},
        "listed": [each.to_json() | {"note": dict(note)} for each, note in space.listed.items()],
        "prelude": space.prelude.to_json(),
        "knobs": {name: list(map(dict, choices)) for name, choices in space.knobs.items()},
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
        {Candidate.from_json(each): each["note"] for each in data["listed"]},
        PhaseOrder(data["prelude"]),
        data["knobs"],
    )
