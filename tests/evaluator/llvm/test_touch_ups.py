"""A touch-up changes the functions that it names, and the options for size change no meaning."""

from dataclasses import replace

import pytest

from phasewright.evaluator.llvm import size_knobs
from phasewright.evaluator.llvm.function_sizes import function_sizes
from phasewright.evaluator.llvm.knobs import with_known_options
from phasewright.evaluator.llvm.risks import risks_in
from phasewright.graphs import Candidate, Level, PhaseOrder, TouchUp

from trying import evaluator_of, everywhere

SUM = "int {}(int n) {{ int sum = 0; for (int i = 0; i < n; i++) sum += i ^ n; return sum; }}\n"
SUMS = "".join(SUM.format(name) for name in ("first", "second"))
PLACED = f'__attribute__((section(".fast"))) {SUM.format("placed")}'
START = Candidate(PhaseOrder(["globaldce"]), Level.Oz, 2)
TIDY = PhaseOrder(["sroa", "instcombine", "simplifycfg"])


@pytest.fixture
def sums(program):
    body = 'printf("%d", first(argc + 5) + second(argc + 6) + placed(argc + 7));'
    return lambda **more: program(body, top=SUMS + PLACED, **more)


def sizes_with(evaluator, *touch_ups):
    code = evaluator.builder.compile(everywhere(replace(START, touch_ups=touch_ups)))
    return function_sizes(code.objects[0])


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["plain", "debug"])
def test_only_the_named_functions_change_and_as_when_all_do(each_bench, sums, flags):
    with evaluator_of(each_bench, sums(cflags=flags)) as evaluator:
        plain, all_of_them = sizes_with(evaluator), sizes_with(evaluator, TouchUp(TIDY))
        assert all_of_them["first"] == all_of_them["second"] < plain["first"]
        assert all_of_them["placed"] == plain["placed"]
        steps = TouchUp(TIDY, {}, ("first", "gone")), TouchUp(TIDY, {}, ("second",))
        assert sizes_with(evaluator, steps[0]) == {**plain, "first": all_of_them["first"]}
        # Holding a function back leaves it its attributes.
        assert sizes_with(evaluator, *steps) == {**all_of_them, "main": plain["main"]}
        both = everywhere(replace(START, touch_ups=steps))
        assert evaluator.rebuild(both).code.identity == evaluator.evaluate([both])[0].code


def test_an_attribute_is_for_the_named_functions_alone(bench, sums):
    with evaluator_of(bench, sums()) as evaluator:
        without = TouchUp(PhaseOrder(), {"attribute:minsize": "false"}, ("first",))
        candidate = replace(START, touch_ups=(without,))
        text = evaluator.builder.text_of(evaluator.builder.graph.tunable[0], candidate)
    assert "phasewright-held" not in text
    assert "optnone" not in text
    headed = {
        part.split("@")[1].partition("(")[0]: part for part in text.split("; Function Attrs:")[1:]
    }
    assert ["minsize" in headed[name].splitlines()[0] for name in ("first", "second")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(("hint", "left"), [("always", False), ("never", True)])
def test_all_calls_of_a_function_take_one_hint(bench, program, catalogue, hint, left):
    source = program(
        'printf("%d %d", sum(argc), sum(argc + 9));', top=f"static {SUM.format('sum')}"
    )
    threshold = {"inline-threshold": "-20" if hint == "always" else "2500"}
    plain = replace(catalogue.genome(Level.Oz), options=threshold)
    hinted = replace(plain, options={**threshold, "inline:*:sum": hint})
    with evaluator_of(bench, source) as evaluator:
        codes = (evaluator.builder.compile(everywhere(each)) for each in (plain, hinted))
        assert ["sum" in function_sizes(each.objects[0]) for each in codes] == [not left, left]


def test_a_touch_up_is_no_way_round_the_guards():
    step = TouchUp(PhaseOrder(["newgvn"]), {"load": "x.so", "disable-lftr": "true"})
    candidate = replace(START, touch_ups=(step,))
    assert [risk.name for risk in risks_in(candidate, 22)] == ["newgvn"]
    assert with_known_options(candidate).touch_ups[0].options == {"disable-lftr": "true"}
    assert Candidate.from_json(candidate.to_json()) == candidate


def test_llvm_has_every_option_and_phase_of_the_search_for_size(catalogue):
    names = {word.partition("=")[0] for word in size_knobs.ALL - size_knobs.ATTRIBUTES.keys()}
    assert names - catalogue.options == set()
    assert set(size_knobs.TOUCHING) - catalogue.variants().keys() == set()
