import subprocess

import pytest

from phasewright.evaluator.settings.patterns import compile_pattern

CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"
LINES = [chr(code) for code in range(1, 128) if code != ord("\n")] + ["d]", "[d]", "1.5 s"]


@pytest.mark.parametrize(
    "pattern",
    [
        *(f"^[[:{name}:]]$" for name in CLASSES.split()),
        "^[^[:alpha:][:space:]]$",
        "^[[:digit:].]+[[:blank:]]s",
        "^[][:upper:]]$",
        r"^\[[[:lower:]]\]$",
    ],
)
def test_a_class_matches_what_it_does_for_grep(pattern):
    grep = "env", "LC_ALL=C", "grep", "-aE", pattern
    found = subprocess.check_output(grep, input="\n".join(LINES).encode()).decode()
    assert list(filter(compile_pattern(pattern).search, LINES)) == found.split("\n")[:-1]


@pytest.mark.parametrize("pattern", ["[:digit:]", r"\[[:a:]", r"[\[:a:]", r"took (\d+)[.,]\d"])
def test_a_pattern_without_a_class_stays_as_it_is(pattern):
    assert compile_pattern(pattern).pattern == pattern
