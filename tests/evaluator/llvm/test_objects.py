import io
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from phasewright.evaluator.llvm.elf import Elf
from phasewright.evaluator.llvm.objects import summarise_object

from sections import allocated_sections


@pytest.fixture
def compiled(clang):
    def compile_c(source, *flags):
        command = [clang, "-O2", "-c", "-xc", "-", "-o", "-", *flags]
        return subprocess.run(
            command, input=source.encode(), capture_output=True, check=True
        ).stdout

    return compile_c


def test_size_counts_code_and_data_but_not_zeroes_unwind_tables_or_debug_info(compiled):
    source = "const char table[100] = {1}; int data[10] = {1}, zero[999]; void f(void) {}"
    data = compiled(source, "-g")
    summary = summarise_object(data)
    assert ".eh_frame" in dict(allocated_sections(data))
    assert summary.text == len(dict(allocated_sections(data))[".text"])
    assert summary.size == summary.text + 100 + 40


def test_equal_bytes_that_call_different_functions_differ(compiled):
    a, b = (compiled(f"void {name}(void); void f(void) {{ {name}(); }}") for name in "gh")
    assert allocated_sections(a) == allocated_sections(b)
    assert summarise_object(a).identity != summarise_object(b).identity
    assert (summarise_object(a).defines, summarise_object(a).needs) == ({"f"}, {"g"})


def test_sections_that_are_not_loaded_do_not_change_the_identity(compiled):
    source = 'int puts(const char *); void f(void) { puts("x"); }'
    assert (
        summarise_object(compiled(source)).identity
        == summarise_object(compiled(source, "-g")).identity
    )


@pytest.mark.parametrize(
    "target", ["x86_64-linux", "i686-linux", "aarch64-linux", "aarch64_be-linux", "armv7-linux"]
)
def test_objects_are_read_as_pyelftools_reads_them(compiled, target):
    source = 'extern int far[]; int g(char *), near = 1; int f(void) { return g("x") + far[near]; }'
    data = compiled(source, "--no-default-config", f"--target={target}")
    ours, theirs = Elf(data), ELFFile(io.BytesIO(data))
    assert [(s.name, ours.contents(s)) for s in ours.sections] == [
        (s.name, s.data()) for s in theirs.iter_sections()
    ]
    symbols = list(theirs.get_section_by_name(".symtab").iter_symbols())
    assert [(s.name, s.value, s.size) for s in ours.symbols] == [
        (s.name, s["st_value"], s["st_size"]) for s in symbols
    ]
    tables = [s for s in theirs.iter_sections() if isinstance(s, RelocationSection)]
    assert [(r.offset, r.kind, r.symbol.name, r.addend) for r in ours.relocations()] == [
        (r["r_offset"], r["r_info_type"], symbols[r["r_info_sym"]].name, r.entry.get("r_addend", 0))
        for table in tables
        for r in table.iter_relocations()
    ]
