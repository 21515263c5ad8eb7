"""A function that is compiled apart does what it did, and its hints change what they name."""

import subprocess
from dataclasses import replace

import pytest

from phasewright.evaluator.build.cuts import cut_out, plan_cuts
from phasewright.evaluator.llvm.knobs import guarded
from phasewright.evaluator.llvm.risks import risks_in
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.hotspots import function_shares
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.project.graph import Scope
from phasewright.evaluator.project.program import Workload
from phasewright.evaluator.project.regions import Assignment, Region
from phasewright.evaluator.project.standards import Enhanced
from phasewright.graphs import Level

from places import CASES
from trying import program_of

APART, BUSY = CASES / "apart", CASES / "busy"


def cut(bench, sources, standard, wanted=None, cflags=(), **more):
    """With every function of the binary, unless some are `wanted`."""
    program = program_of("app", sources, cflags, scope=Scope.FUNCTION, **more)
    evaluator = Evaluator(bench, program, [SIZE], only=[Level.O2, standard])
    order = evaluator.builder.commands.genome(Level.O2)
    shares = function_shares(evaluator, standard)
    shares = {
        r: s for r, s in shares.items() if r.function and r.function in (wanted or r.function)
    }
    functions = plan_cuts(bench, evaluator.builder, standard, shares, order)
    return evaluator, {str(f.region): f for f in functions}, cut_out(standard, functions, order)


def alone(whole, region):
    return replace(whole, orders={region: whole.orders[region]})


@pytest.mark.parametrize("standard", [Level.O2, Enhanced.O2_LTO])
def test_addresses_labels_and_local_state_stay_one_thing(each_bench, standard):
    sources = APART / "main.c", APART / "other.c"
    evaluator, functions, whole = cut(each_bench, sources, standard)
    assert {"interpret", "is_step", "pick", "other", "main", "sum", "toascii"} <= functions.keys()
    outcomes = evaluator.evaluate([whole, *(alone(whole, region) for region in whole.orders)])
    assert [each.message for each in outcomes if not each.ok] == []
    assert evaluator.rebuild(whole).code.identity == outcomes[0].code


@pytest.mark.parametrize("standard", [Level.O2, Enhanced.O2_BOTH])
def test_cxx_comes_apart_with_its_debug_information(bench, standard):
    evaluator, functions, whole = cut(bench, [APART / "shapes.cpp"], standard, cflags=["-g"])
    assert any("total" in name for name in functions)
    assert any("tally" in name for name in functions)
    outcomes = evaluator.evaluate([whole, *(alone(whole, region) for region in whole.orders)])
    assert [each.message for each in outcomes if not each.ok] == []


def test_a_cut_file_exports_no_more_than_it_did(bench):
    evaluator, _, whole = cut(bench, (APART / "main.c", APART / "other.c"), Level.O2)
    before, after = bench.all(evaluator.builder.compile, [Assignment(Level.O2), whole])
    assert after.defines == before.defines


def test_a_function_that_is_gone_is_named_and_costs_nothing_else(bench):
    evaluator, _, whole = cut(bench, (APART / "main.c", APART / "other.c"), Level.O2, ["other"])
    [(region, order)] = whole.orders.items()
    assert evaluator.evaluate([whole.with_order(Region(region.file, "gone"), order)])[0].ok
    assert any("gone is gone" in cost.said for cost in evaluator.builder.maker.costs)


@pytest.fixture
def busy(each_bench):
    sources, workloads = (BUSY / "main.c", BUSY / "work.c"), (Workload(args=("20",)),)
    return cut(each_bench, sources, Enhanced.O2_LTO, ["churn", "fold"], workloads=workloads)


def listing(busy, name, hints):
    evaluator, functions, whole = busy
    order = whole.orders[region := functions[name].region]
    hinted = whole.with_order(region, replace(order, options=guarded(hints)))
    [outcome], binary = evaluator.evaluate([hinted]), evaluator.rebuild(hinted)
    assert (outcome.message, outcome.code) == ("", binary.code.identity)
    command = ["objdump", f"--disassemble={name}", binary.path]
    return subprocess.check_output(command, text=True)


def test_a_hint_decides_on_a_call(busy):
    assert busy[1]["churn"].hints["inline:churn:scramble"] == ("never",)
    assert "<scramble>" not in listing(busy, "churn", {})
    assert "<scramble>" in listing(busy, "churn", {"inline:churn:scramble": "never"})
    stingy = {"inline-threshold": "-1000000"}
    assert "<scramble>" in listing(busy, "churn", stingy)
    assert "<scramble>" not in listing(busy, "churn", stingy | {"inline:churn:scramble": "always"})


def test_hints_decide_on_a_loop(busy):
    [loop] = {name.partition(":")[2] for name in busy[1]["fold"].hints}
    assert "xmm" in listing(busy, "fold", {})
    scalar = {f"vectorize:{loop}": "1", f"interleave:{loop}": "1"}
    once, often = (listing(busy, "fold", scalar | {f"unroll:{loop}": count}) for count in "18")
    assert ("xmm" in once, once.count("shr ")) == (False, 1)
    assert often.count("\n") > once.count("\n") + 8


def test_remarks_leave_out_what_would_change_nothing(busy):
    churn, fold = busy[1]["churn"], busy[1]["fold"]
    assert "vectorize-loops" in set(churn.idle) - set(fold.idle)
    assert not any(name.startswith("vectorize") for name in churn.hints)


def test_a_forced_call_keeps_to_its_processor(bench, program):
    top = '__attribute__((target("avx512f"))) static int wide(int x) { return x * 77 + 1; }'
    top += "__attribute__((noinline)) int hot(int x) { return x > 50 ? wide(x) : x; }"
    [source] = program('printf("%d", hot(argc));', top=top).graph.sources
    found = cut(bench, [source], Level.O2, ["hot"])
    assert "<wide>" in listing(found, "hot", {"inline:hot:wide": "always"})


def test_a_forced_width_keeps_sums_in_order_and_interleaving_is_risky_where_its_knob_is(catalogue):
    assert guarded({"vectorize:f:bb1": "4"})["hints-allow-reordering"] == "false"
    once, twice = (
        replace(catalogue.levels[Level.O2], options={"interleave:f:bb": n}) for n in "12"
    )
    assert [len(risks_in(*pair)) for pair in ((once, 19), (twice, 19), (twice, 22))] == [0, 1, 0]
