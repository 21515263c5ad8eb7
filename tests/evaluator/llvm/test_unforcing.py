"""The search may undo always_inline, but not where the attribute does more than save a call."""

import re
from dataclasses import replace

import pytest

from phasewright.evaluator.llvm.cutting import UNFORCED
from phasewright.graphs import Candidate, Level, PhaseOrder

from trying import evaluator_of

# This order inlines what is forced, and nothing else.
FORCED = Candidate(PhaseOrder(["always-inline", "globaldce"]), Level.Oz, 2)
FREED = replace(FORCED, options=dict([UNFORCED.split("=")]))
SOURCE = """
#define FORCED static inline __attribute__((always_inline))
FORCED int inner(int n) { return n * 3; }
FORCED int outer(int n) { return inner(n) + 1; }
FORCED char *scratch(int n) { return __builtin_alloca(n); }
FORCED char *more_scratch(int n) { return scratch(n + 1); }
FORCED void *came_from(void) { return __builtin_return_address(0); }
FORCED int fenced(int n) { __asm__ volatile("" ::: "memory"); return n; }
FORCED int is_fixed(int n) { return __builtin_constant_p(n); }
FORCED int deep(int n) { return n - 1; }
FORCED int near(int n) { return deep(n); }
__attribute__((section(".fast"), noinline)) int placed(int n) { return near(n); }
"""
BODY = """*more_scratch(argc) = 1;
printf("%d", outer(argc) + !came_from() + fenced(argc) + is_fixed(2) + placed(argc));
"""


@pytest.mark.parametrize("more", [(), ("-g",)], ids=["plain", "debug"])
def test_only_plain_functions_are_freed(each_bench, program, more):
    source = program(BODY, top=SOURCE, cflags=more)
    with evaluator_of(each_bench, source) as evaluator:
        [module] = evaluator.builder.graph.tunable
        forced, freed = (
            {
                line.partition("@")[2].partition("(")[0]
                for line in evaluator.builder.text_of(module, candidate).splitlines()
                if line.startswith("define ")
            }
            for candidate in (FORCED, FREED)
        )
    assert forced == {"main", "placed"}
    assert freed == {"main", "placed", "inner", "outer"}


def test_a_fortified_call_still_knows_the_size_of_its_buffer(bench, program):
    top = f"{SOURCE} FORCED void fill(char *to, int n) {{ memset(to, 1, n); }}"
    body = 'char text[77] = ""; fill(text, argc); puts(text);'
    with evaluator_of(bench, program(body, top=top, cflags=("-D_FORTIFY_SOURCE=2",))) as evaluator:
        text = evaluator.builder.text_of(evaluator.builder.graph.tunable[0], FREED)
    assert re.search(r"call .*@__memset_chk\(.* 77\)", text)
