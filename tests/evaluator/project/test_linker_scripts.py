import pytest

from phasewright.evaluator.project.linker_scripts import (
    is_placed,
    names_a_script,
    script_words,
    symbol_sections,
)


@pytest.mark.parametrize(
    "words",
    ["-T my", "-Tmy", "-Wl,-T,my", "-Wl,-Tmy", "-Wl,--script=my", "-Xlinker --script -Xlinker my"],
)
def test_a_script_is_found_however_it_is_named_and_with_what_it_includes(tmp_path, words):
    (tmp_path / "more").mkdir()
    (tmp_path / "my").write_bytes(b'\xef\xbb\xbf/* caf\xe9.o */\r\nINCLUDE "inner.ld"\r\n')
    (tmp_path / "more/inner.ld").write_text("INCLUDE my\nKEEP(*boot.o(.text))")
    found = script_words([*words.split(), "-L", "more"], tmp_path)
    assert names_a_script(words.split())
    assert "*boot.o" in found
    assert not [word for word in found if "caf" in word]


def test_an_address_is_no_script():
    assert not names_a_script(["-Ttext=0", "-Wl,-Tbss,0x100", "-lm"])


@pytest.mark.parametrize(
    ("pattern", "placed"),
    [
        *((each, True) for each in ("*boot.o", "boot.o", "*boot*", "*/libhal.a:", "libhal.a:*")),
        *((each, False) for each in ("*", "*.o", ".text*", "*other.o", "*crtbegin*.o", "boot")),
    ],
)
def test_only_a_pattern_for_some_files_places_one(pattern, placed):
    assert is_placed([pattern], "boot.o", "out/libhal.a") == placed


def test_only_some_patterns_are_for_the_section_of_a_symbol():
    usual = ".text* .text.* .text.startup.* .text.*_unlikely .data.rel.ro* .srodata.cst8"
    single = [".text.flash_write", ".bss.dma_*", ".data.buffer.0", ".rodata.*_table"]
    assert symbol_sections([*usual.split(), *single]) == single
