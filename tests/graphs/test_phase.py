import json
from dataclasses import replace

import pytest

from phasewright.graphs import Candidate, Level, Phase, PhaseOrder


@pytest.mark.parametrize(
    ("text", "phase"),
    [
        ("gvn", Phase("gvn")),
        ("loop-unroll<O3;full-unroll-max=4>", Phase("loop-unroll", ("O3", "full-unroll-max=4"))),
        ("require<globals-aa>", Phase("require<globals-aa>")),
    ],
)
def test_a_phase_round_trips_through_text(text, phase):
    assert Phase.parse(text) == phase
    assert str(phase) == text


def test_empty_parameters_are_no_parameters():
    assert Phase.parse("gvn<>") == Phase("gvn")
    assert Phase.parse("gvn<pre;>") == Phase("gvn", ("pre",))


@pytest.mark.parametrize("text", ["", "a b", "a,b", "function(gvn)", "gvn<", "gvn<a,b>", "-gvn"])
def test_a_phase_cannot_smuggle_in_pipeline_syntax(text):
    with pytest.raises(ValueError, match="is not a phase"):
        Phase.parse(text)


def test_an_order_is_an_immutable_sequence():
    order = PhaseOrder(["sroa", "gvn<pre>", "licm"])
    assert order.names == ("sroa", "gvn", "licm")
    assert order[1:] + order[:1] == PhaseOrder(["gvn<pre>", "licm", "sroa"])
    assert order.splice(1, 2, [Phase("dse")]) == PhaseOrder(["sroa", "dse", "licm"])
    assert str(order) == "sroa gvn<pre> licm"


def test_all_four_parts_of_a_candidate_are_stored_and_hashed():
    base = Candidate(PhaseOrder(["sroa"]), Level.Os, 2, {"b": "1", "a": "2"})
    changes = [{"order": PhaseOrder()}, {"frontend": Level.O1}, {"codegen": 1}, {"options": {}}]
    candidates = {base, *(replace(base, **change) for change in changes)}
    assert len(candidates) == 5
    assert replace(base, options={"a": "2", "b": "1"}) in candidates
    stored = json.loads(json.dumps([candidate.to_json() for candidate in candidates]))
    assert set(map(Candidate.from_json, stored)) == candidates


def test_size_levels_generate_code_at_level_two():
    assert [level.codegen for level in Level] == [0, 1, 2, 3, 2, 2]
