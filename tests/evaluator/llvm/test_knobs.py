from dataclasses import replace

import pytest

from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.knobs import KNOBS
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import SIZE
from phasewright.graphs import Level
from phasewright.polybench import Dataset, bundled_program

from trying import each_everywhere


def test_llvm_22_has_every_knob(catalogue):
    assert list(catalogue.knobs) == [knob.name for knob in KNOBS]


@pytest.mark.parametrize("name", ["gesummv", "ledger"])
def test_each_keeps_the_output_and_gives_the_code_of_opt_and_llc(each_bench, case, name):
    """Both programs add floating-point numbers, and their output is compared bit for bit."""
    program = case(name) if name == "ledger" else bundled_program(name, Dataset.MINI)
    evaluator = Evaluator(each_bench, program, [SIZE])
    catalogue, builder = load_catalogue(each_bench.toolchain), evaluator.builder
    o3 = catalogue.levels[Level.O3]
    choices = [choices[-1] for choices in catalogue.knobs.values()]
    # The level comes last, to show that no option lingers in a worker.
    turned = [*(replace(o3, options=o3.options | choice) for choice in choices), o3]
    outcomes = evaluator.evaluate(each_everywhere(turned))
    assert [outcome.message for outcome in outcomes if not outcome.ok] == []
    assert len({outcome.code for outcome in outcomes}) > 3
    replayed = each_bench.map(builder.replay, each_everywhere(turned))
    assert [binary.code.identity for binary in replayed] == [each.code for each in outcomes]
