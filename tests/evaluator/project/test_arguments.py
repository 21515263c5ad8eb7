import re
import shlex
import subprocess

import pytest

from phasewright.evaluator.project.arguments import (
    RULES,
    Role,
    absolute_flags,
    read_arguments,
    shell_cases,
    usable_flags,
    without_levels,
)


def test_the_exported_launcher_gives_each_argument_the_same_role():
    patterns = [pattern for rule in RULES for pattern in rule.patterns.split()]
    words = [re.sub(r"\[(.).*?\]", r"\1", each).replace("*", "q") for each in patterns]
    cases = "\n".join(shell_cases())
    script = f'for word; do takes_next=; case $word in {cases} esac; echo "$role $takes_next"; done'
    said = subprocess.check_output(["sh", "-c", script, "sh", *words], text=True).splitlines()
    firsts = [next(read_arguments([word, "next"])) for word in words]
    assert said == [f"{each.role} {'yes' * (len(each.words) - 1)}" for each in firsts]
    assert {each.role for each in firsts} == set(Role)
    assert {each.rule for each in firsts} == set(RULES), "a rule is hidden by one before it"


@pytest.mark.parametrize(
    "flags", ["-Xlinker -O2", "-mllvm -x86-asm-syntax=att", "-D -c", "-Xclang -O1"]
)
def test_a_flags_value_is_not_taken_for_a_flag(flags):
    words = tuple(flags.split())
    assert usable_flags(words) == without_levels(words) == words


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-Iinc -I inc -isystem ../x", "-I@/inc -I @/inc -isystem @/../x"),
        ("-include a.h -include stdio.h", "-include @/a.h -include stdio.h"),
        ("libx.a missing.a -Xlinker libx.a", "@/libx.a missing.a -Xlinker @/libx.a"),
        ("-Tlink.ld -Wl,-T,link.ld -Ttext=0x80", "-T@/link.ld -Wl,-T,@/link.ld -Ttext=0x80"),
        ("--sysroot=root --sysroot root -I", "--sysroot=@/root --sysroot @/root -I"),
        ("-D a.h -Xlinker -T -Xlinker a.h", "-D a.h -Xlinker -T -Xlinker @/a.h"),
    ],
)
def test_paths_are_made_absolute_and_nothing_else_is(tmp_path, given, expected):
    for name in ("a.h", "libx.a"):
        (tmp_path / name).touch()
    expected = expected.replace("@/..", str(tmp_path.parent)).replace("@", str(tmp_path))
    assert absolute_flags(given.split(), tmp_path) == tuple(shlex.split(expected))
