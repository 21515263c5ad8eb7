"""A later study compiles nothing that an earlier one has, unless it could give other code."""

import os

import pytest

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.host import shelf
from phasewright.evaluator.project.graph import Compile
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Limits
from phasewright.graphs import Level


@pytest.fixture
def built(bench, program, tmp_path, monkeypatch):
    """The code of a new builder, and how many files it compiled."""
    monkeypatch.setenv("PHASEWRIGHT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    commands, run = [], bench.tools.run
    monkeypatch.setattr(
        bench.tools, "run", lambda c, *a, **k: commands.append(c) or run(c, *a, **k)
    )

    def build(top='#include "value.h"', level=Level.O2, **more):
        builder = Builder(bench, program("return VALUE;", top=top, **more).graph, Limits())
        commands.clear()
        code = bench.call(builder.compile, Assignment(level))
        assert builder.slowest_compile > 0  # the caps go by it
        return code.identity, sum("-c" in command for command in commands)

    return build


def test_the_same_source_is_compiled_once(built, tmp_path):
    (first, compiled), again = built(), built()
    assert (compiled, again) == (1, (first, 0))
    assert (tmp_path / "cache/compiled").stat().st_mode & 0o077 == 0


def test_a_header_a_flag_or_a_level_is_part_of_the_key(built, tmp_path):
    first, _ = built()
    (tmp_path / "value.h").write_text(
        "#ifdef __OPTIMIZE_SIZE__\n#define VALUE 5\n#else\n#define VALUE 2\n#endif\n"
    )
    found = [built(), built(level=Level.Os), built(cflags=["-fno-omit-frame-pointer"])]
    (tmp_path / "value.h").write_text(
        "#ifdef __OPTIMIZE_SIZE__\n#define VALUE 6\n#else\n#define VALUE 2\n#endif\n"
    )
    found.append(built(level=Level.Os))
    assert [compiled for _, compiled in found] == [1] * 4
    assert len({first, *(code for code, _ in found)}) == 5


def test_a_file_that_assembly_includes_is_read_again(built, tmp_path):
    (tmp_path / "value.h").write_text(f'#define VALUE 1\nasm(".incbin \\"{tmp_path}/blob\\"");\n')
    codes = set()
    for text in "ab":
        (tmp_path / "blob").write_text(text)
        codes.add(built()[0])
    assert len(codes) == 2


def test_plain_assembly_is_read_again(built, tmp_path):
    codes, source = set(), tmp_path / "data.s"
    for number in (1, 2):
        source.write_text(f".data\n.byte {number}\n")
        codes.add(built(compiles=(Compile(tmp_path / "prog.c"), Compile(source)))[0])
    assert len(codes) == 2


def test_a_damaged_entry_is_not_used(built, tmp_path):
    first, _ = built()
    for entry in (tmp_path / "cache/compiled").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert built() == (first, 1)
    assert built() == (first, 0)


def test_what_was_used_longest_ago_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv("PHASEWRIGHT_CACHE", str(tmp_path))
    monkeypatch.setenv("PHASEWRIGHT_CACHE_GB", str(5 * 250 / 2**30))
    (folder := tmp_path / "compiled").mkdir()
    for age, name in enumerate("abc"):
        (folder / name).write_bytes(bytes(100))
        os.utime(folder / name, (0, 1000 - age))
    assert shelf.fetch("other") is None
    assert sorted(each.name for each in folder.iterdir()) == ["a", "b"]
