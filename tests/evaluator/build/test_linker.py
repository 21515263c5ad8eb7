"""Splicing in place of linking, and layouts."""

import subprocess
from dataclasses import replace

import pytest

from phasewright.evaluator.build import splicer
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.llvm.elf import Elf
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.proof import layouts_of
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Method
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.polybench import Dataset, bundled_program

from trying import each_everywhere, everywhere

ORDER = Candidate(PhaseOrder(["sroa", "instcombine"]))
MIXED = """
int counter = 3, zeroes[5000]; static const double weights[] = {1.5, 2.5, 4};
int twice(int n) { return 2 * n; }
static int pick(int n) { switch (n) { case 1: return puts("a"); case 2: return rand() & 0;
  case 3: return counter++; case 4: return twice(n); case 5: return getpid() > 0; } return 0; }"""
USES_ALL = """for (int i = 0; i < 6; i++) zeroes[i * argc] += pick(i * argc) + weights[i % 3];
fprintf(stdout, "%d %d %d\\n", zeroes[3], zeroes[4], counter);"""


def printed(path):
    return subprocess.run([path], check=True, capture_output=True).stdout


@pytest.mark.parametrize("level", Level)
def test_every_spliced_layout_does_what_the_linked_program_does(bench, program, level):
    builder = Evaluator(bench, program(USES_ALL, top=MIXED), [SIZE]).builder
    code = builder.compile(Assignment(level))
    binary = builder.linker.quickly(code, 4)
    assert binary.spliced
    assert len({path.read_bytes() for path in binary.layouts}) == 4
    assert set(map(printed, binary.layouts)) == {printed(builder.linker.link(code).path)}


def test_kernels_are_spliced_with_every_llvm(each_bench):
    evaluator = Evaluator(each_bench, bundled_program("cholesky", Dataset.MINI))
    [outcome] = evaluator.evaluate(each_everywhere([ORDER]))
    assert outcome.ok
    assert "executable_size" not in outcome.metrics


@pytest.mark.parametrize(
    "top",
    [
        "_Thread_local int n;",
        "int n; __attribute__((constructor)) void first(void) { n = getpid() > 0; }",
        "int m, *volatile p = &m;\n#define n (*p)",
    ],
)
def test_what_is_not_plain_is_linked(bench, program, top):
    evaluator = Evaluator(bench, program('printf("%d", n += argc);', top=top), [SIZE])
    [outcome] = evaluator.evaluate(each_everywhere([replace(ORDER, codegen=0)]))
    assert outcome.ok
    assert "executable_size" in outcome.metrics


def test_full_links_give_every_trial_its_executables_size(toolchain):
    with Workbench(toolchain, method=Method(full_links=True)) as bench:
        evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI), [SIZE])
        [outcome] = evaluator.evaluate(each_everywhere([ORDER]))
        size = evaluator.rebuild(everywhere(ORDER)).path.stat().st_size
    assert outcome.metrics["executable_size"] == size


def test_a_fault_of_splicing_blames_no_order(bench, monkeypatch):
    evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI))
    monkeypatch.setattr(splicer._Image, "filled", lambda self, *_: self.template)
    [outcome] = evaluator.evaluate(each_everywhere([ORDER]))
    assert outcome.ok
    assert "executable_size" in outcome.metrics


def test_the_verdicts_layouts_put_the_code_everywhere_in_a_cache_line(bench):
    evaluator = Evaluator(bench, bundled_program("atax", Dataset.MINI))
    paths = layouts_of(evaluator, evaluator.baselines.binaries[Level.O2])
    symbols = (symbol for path in paths for symbol in Elf(path.read_bytes()).symbols)
    addresses = {symbol.value for symbol in symbols if symbol.name == "kernel_atax"}
    assert len(addresses) == len(paths)
    assert {address % 64 for address in addresses} == {0, 16, 32, 48}
    assert len(set(map(printed, paths))) == 1


def test_a_kernels_arrays_move_with_the_layout(clang, tmp_path):
    harness = bundled_program("atax").graph.harness[-1].source
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "probe.h"\n'
        'int main(void) { printf("%lu", (unsigned long)probe_allocate(8) % 4096); }'
    )
    command = [clang, f"-I{harness.parent}", harness, "main.c", "-o", "main"]
    subprocess.run(command, check=True, cwd=tmp_path)
    settings = ({"PHASEWRIGHT_LAYOUT": str(number)} for number in range(16))
    places = {int(subprocess.check_output([tmp_path / "main"], env=each)) for each in settings}
    assert len(places) > 8
    assert {place % 64 for place in places} == {0}
