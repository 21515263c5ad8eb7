import subprocess

import pytest

from phasewright.evaluator.llvm.objects import allocated_sections, summarise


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
    summary = summarise(data)
    assert ".eh_frame" in dict(allocated_sections(data))
    assert summary.text == len(dict(allocated_sections(data))[".text"])
    assert summary.size == summary.text + 100 + 40


def test_equal_bytes_that_call_different_functions_differ(compiled):
    a, b = (compiled(f"void {name}(void); void f(void) {{ {name}(); }}") for name in "gh")
    assert allocated_sections(a) == allocated_sections(b)
    assert summarise(a).identity != summarise(b).identity
    assert (summarise(a).defines, summarise(a).needs) == ({"f"}, {"g"})


def test_sections_that_are_not_loaded_do_not_change_the_identity(compiled):
    source = 'int puts(const char *); void f(void) { puts("x"); }'
    assert summarise(compiled(source)).identity == summarise(compiled(source, "-g")).identity
