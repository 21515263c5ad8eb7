from pathlib import Path

import pytest

from phasewright.evaluator.measure.judge import Judge, Written
from phasewright.evaluator.measure.printed import find_number
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.project.program import Workload

from trying import program_of


def judge(**rules):
    return Judge(program_of("p", (), folder=Path("/p")), Workload(**rules))


@pytest.mark.parametrize(
    ("rules", "right", "got", "alike"),
    [
        ({"tolerance": 1e-3}, "x = 1.0000\n", "x = 1.0009\n", True),
        ({"tolerance": 1e-3}, "x = 1.0000\n", "x = 1.0011\n", False),
        ({"tolerance": 1e-3}, "x = 1.0\n", "y = 1.0\n", False),
        ({"tolerance": 1e-3}, "  9.9999 1e3\n", " 10.0001 1000.1\n", True),
        ({"tolerance": 1e-3}, "sum 1000001\n", "sum 1000002\n", False),
        ({"tolerance": 1e-3}, "1e-12\n", "2e-12\n", False),
        ({"tolerance": 1e-3}, " 0.000\n", "-0.000\n", True),
        ({"tolerance": 1e-3}, "1.0\n", "nan\n", False),
        ({"tolerance": 1e-3}, "1.0 2.0\n", "1.0\n", False),
        ({"tolerance": 1e-3}, "\x001.0000", "\x001.0001", False),
        ({"absolute_tolerance": 1e-9}, "1e-12\n", "-2e-12\n", True),
        ({"ignore": ("^took",)}, "a\ntook 1\nb\n", "a\nb\ntook 2\ntook 3\n", True),
        ({"ignore": ("^took [[:digit:]]",)}, "a\ntook 1\n", "a\ntook 2\n", True),
        ({"ignore": ("s$",)}, "a\r\n1 s\r\n", "a\r\n2 s\r\n", True),
        ({"ignore": ("^took",)}, "a\ntook 1\nb\n", "a\ntook 1\n", False),
        ({"ignore": ("^took",)}, "a\n", "a\nb\n", False),
    ],
)
def test_only_what_the_rules_allow_may_differ(rules, right, got, alike):
    own, wanted, rule = Written([got.encode()]), Written([right.encode()]), judge(**rules)
    assert (rule.difference(own, wanted) is None) == alike
    if alike:
        assert rule.digest(own) == rule.digest(wanted)


def test_a_difference_names_its_file_and_place():
    rule, right = judge(outputs=(Path("/p/out/a"),)), Written([b"", b"\0abc"])
    assert rule.difference(Written([b"", b"\0abd"]), right) == "in out/a, byte 4 differs"
    assert rule.difference(Written([b"", None]), right) == "did not write out/a"
    assert "standard output, line 1 is one too many" in rule.difference(Written([b"x", b""]), right)


@pytest.mark.parametrize(
    ("pattern", "text", "number"),
    [
        (r"used (\S+) J", "run 3 used 1.5e-2 J", 0.015),
        ("Joules:", "Joules: 4\nJoules: 7.25 in 3 s", 7.25),
        (r"(\d+)ms", "é took 12ms\r\n", 12),
        ("([[:digit:]]+)ms", "run 3 took 12ms", 12),
    ],
)
def test_a_printed_number_is_read_from_the_last_line_that_has_it(pattern, text, number):
    assert find_number("n", pattern, None, text.encode()) == number


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no line"), ("J: none", "no number"), ("J: 0", "above 0"), ("J: 1,234", "a comma")],
)
def test_a_number_that_could_mislead_is_refused(text, cause):
    with pytest.raises(Failure, match=cause):
        find_number("n", "J:", text.encode())
