import json
import pickle

import pytest

from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import METRICS, Source, metric_named
from phasewright.evaluator.settings.constraints import Constraint
from phasewright.graphs import Candidate, PhaseOrder

from trying import everywhere


@pytest.mark.parametrize("metric", [*METRICS, metric_named("1/joules")])
def test_a_metric_is_its_name_wherever_it_travels(metric):
    for copy in (pickle.loads(pickle.dumps(metric)), metric_named(json.loads(json.dumps(metric)))):
        assert (copy, vars(copy)) == (metric, vars(metric))


@pytest.mark.parametrize("metric", [each for each in METRICS if each.source is not Source.COUNTER])
def test_each_row_can_be_the_objective_and_have_a_limit(bench, case, metric):
    limit = [Constraint.parse(f"{metric} <= 100*O2")]
    with Evaluator(bench, case("stencil"), [metric], constraints=limit) as evaluator:
        order = everywhere(Candidate(PhaseOrder(["sroa"])))
        [outcome] = evaluator.evaluate([order])
    assert outcome.ok
    assert 0 < outcome.metrics[metric] <= evaluator.baselines.limits[metric]


@pytest.mark.parametrize("metric", [each for each in METRICS if "-" in each])
def test_a_printed_number_with_a_similar_name_is_not_taken_for_it(metric):
    name = metric.replace("-", "_")
    assert metric_named(name).printed == Constraint.parse(f"{name} <= 3").metric.printed == name
