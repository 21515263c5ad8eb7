"""Each reader of ours gets back what was written in any of its spellings, and names other input."""

import csv
import json
import shlex
from contextlib import suppress
from io import StringIO
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.llvm.parser import parse_candidate
from phasewright.evaluator.measure.printed import find_number, read_printed
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.project.compile_commands import read_compile_commands
from phasewright.evaluator.project.graph import Compile
from phasewright.evaluator.settings import spelling
from phasewright.evaluator.settings.constraints import Constraint
from phasewright.evaluator.settings.patterns import check_patterns
from phasewright.evaluator.settings.urls import Url, masked
from phasewright.graphs import Level
from phasewright.graphs.formats import FORMATS
from phasewright.studies.inputs.ghopper_config import read_config
from phasewright.studies.inputs.order_files import read_candidates
from phasewright.studies.inputs.ranges import read_range
from phasewright.studies.thesis.columns import COLUMNS, THEIR_METRICS
from phasewright.studies.thesis.csv_reader import read_rows

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
PHASES = "sroa", "licm", "gvn", "inline", "globalopt", "loop-rotate", "indvars", "loop-unroll"
orders = st.lists(st.sampled_from(PHASES), min_size=1, max_size=12)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
line_ends = st.sampled_from(["\n", "\r\n", "\r"])
cases = st.sampled_from([str.lower, str.upper, str.title])
gaps = st.sampled_from(["", " ", "  "])


def soup(*words):
    """Text that is near to being right."""
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=14).map("".join)


def json_of(*words):
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(words)
    keyed = st.sampled_from(words)
    nested = st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keyed, inner)
    )
    return nested.map(json.dumps)


@given(orders, st.sampled_from([" ", ",", ", ", "\n", "\t", "\xa0"]), cases, st.booleans())
def test_an_order_is_the_same_in_any_spelling(catalogue, names, gap, case, dashes):
    text = gap.join("-" * dashes + case(name) for name in names)
    assert parse_candidate(text, catalogue).order.names == tuple(names)


@given(orders)
def test_a_rendered_pipeline_reads_back_as_one_that_renders_the_same(catalogue, names):
    pipeline = catalogue.render(parse_candidate(" ".join(names), catalogue).order)
    assert catalogue.render(parse_candidate(pipeline, catalogue).order) == pipeline


@given(soup(*PHASES, *"(),<>;- #", "function(", "cgscc(", "loop(", "repeat<3>(", "O2"))
def test_any_text_is_an_order_or_is_refused(catalogue, text):
    with suppress(InputError):
        assert all(
            name in catalogue.entries for name in parse_candidate(text, catalogue).order.names
        )


@with_files
@given(st.lists(orders, min_size=1, max_size=4), encodings, line_ends, st.booleans())
def test_a_file_of_orders_is_the_same_however_it_was_saved(
    catalogue, tmp_path, listed, encoding, end, remarks
):
    lines = [
        ",".join(names) + "  # tried: d\xe9j\xe0" * remarks + end * remarks for names in listed
    ]
    (tmp_path / "o.txt").write_bytes(end.join(["# orders", *lines, ""]).encode(encoding))
    found = read_candidates("o.txt", str(tmp_path), catalogue).values()
    assert [list(each.order.names) for each in found] == listed


@with_files
@given(json_of("output", "sequences", "metadata", "length", "cardinality", "-gvn"))
def test_any_json_is_a_file_of_orders_or_is_refused(catalogue, tmp_path, text):
    (tmp_path / "o.json").write_text(text)
    with suppress(InputError):
        assert read_candidates("o.json", str(tmp_path), catalogue)


@given(json_of("nodes", "edges", "links", "graph", "id", "source", "target", "count", "gvn"))
def test_any_json_is_a_graph_or_is_refused(text):
    with suppress(ValueError):
        assert FORMATS[".json"].read(text).phases


@with_files
@given(
    st.lists(st.integers(1, 10**12), min_size=1, max_size=3),
    st.text("ab ,;\"'\xe9", min_size=1, max_size=8).map(str.strip).filter(bool),
    st.sampled_from(",;\t"),
    st.sampled_from(["{}", "{},0", "{}.00", "{:,}"]),
    *(st.booleans(), encodings, line_ends, cases),
)
def test_results_are_the_same_after_a_spreadsheet(
    tmp_path, cycles, program, delimiter, number, titled, encoding, end, case
):
    writer = csv.writer(text := StringIO(), delimiter=delimiter, lineterminator=end)
    writer.writerows([["Results", "", ""], []] * titled + [map(case, COLUMNS)])
    for each in cycles:
        head = ["today", "LLVM 12", "arm", "mini", "s", "[2,4]", "2", "s0", "N/A", 4, 2, program]
        counts = [number.format(each), *["None"] * (len(THEIR_METRICS) - 1)]
        writer.writerow([*head, "-gvn", "-gvn", case("False"), "", *counts])
    (tmp_path / "r.csv").write_bytes(text.getvalue().encode(encoding))
    rows = read_rows(str(tmp_path / "r.csv"))
    assert [(row.program, row.metrics["cycles"]) for row in rows] == [(program, n) for n in cycles]


@with_files
@given(soup(*',;"\n', "True", "False", "1", "-gvn", "," * 14))
def test_any_row_is_read_or_refused(tmp_path, text):
    (tmp_path / "r.csv").write_text(f"{','.join(COLUMNS)}\n{text}", errors="replace")
    with suppress(InputError):
        assert read_rows(str(tmp_path / "r.csv"))


@with_files
@given(st.lists(st.text("ab \"'\\=\xe9", min_size=1), max_size=3), st.booleans(), encodings)
def test_compile_commands_keep_their_definitions(tmp_path, values, as_list, encoding):
    flags = [f"-DX={value}" for value in values]
    words = ["cc", "-O2", *flags, "-c", "a.c", "-o", "a.o"]
    command = {"arguments": words} if as_list else {"command": shlex.join(words)}
    (path := tmp_path / "c.json").write_bytes(
        json.dumps([{"file": "a.c"} | command]).encode(encoding)
    )
    assert read_compile_commands(path) == {
        tmp_path / "a.c": Compile(tmp_path / "a.c", tuple(flags), compiler="cc")
    }


@with_files
@given(json_of("file", "command", "arguments", "directory", "a.c", "cc -I", "'", "@x", " "))
def test_any_json_is_compile_commands_or_is_refused(tmp_path, text):
    (path := tmp_path / "c.json").write_text(f"[{text}]")
    with suppress(InputError):
        assert all(source.is_absolute() for source in read_compile_commands(path))


@given(
    soup("config:\n", "metadata:", "  phase_orders_path: ", "  benchmark_suite_path: ", *"\n[{?")
)
def test_any_text_is_a_configuration_or_is_refused(text):
    with suppress(InputError):
        assert read_config(text, "c.yaml")["programs"]


@given(st.integers(1, 500), st.integers(0, 500), st.integers(1, 9), gaps)
def test_a_range_has_its_steps(first, span, step, gap):
    text = gap.join(["[", str(first), ",", str(first + span), "]", ",", str(step)])
    assert read_range(text, Random(0)) == list(range(first, first + span + 1, step))


@given(st.integers(0, 99), st.integers(0, 59), st.integers(1, 59), gaps, cases)
def test_a_time_adds_up(hours, minutes, seconds, gap, case):
    text = case(gap.join([f"{hours}h", f"{minutes}min", str(seconds), "s"]))
    assert spelling.seconds(text) == 3600 * hours + 60 * minutes + seconds


@given(st.floats(0.01, 100), st.sampled_from(Level), gaps, cases)
def test_a_constraint_has_its_factor_and_level(factor, level, gap, case):
    text = case(gap.join(["size", "<=", repr(factor), "*", level.flag]))
    assert Constraint.parse(text) == Constraint("size", factor, level)


@pytest.mark.parametrize(
    "read",
    [
        spelling.seconds,
        spelling.shell_words,
        spelling.pairs,
        spelling.llvm_options,
        lambda text: check_patterns([text]),
        Constraint.parse,
        lambda text: read_range(text, Random(0)),
    ],
)
@given(soup(*"0129.,[]=*'( hse", "<=", ">=", "random", "size", "watts", "O2", "e999", "e-999"))
def test_any_value_is_read_the_same_twice_or_is_refused(read, text):
    with suppress(ValueError):
        assert read(text) == read(text)


@given(st.text("XY@:/?#%&= ", min_size=1).map("Z{}Z".format), st.booleans())
def test_a_password_is_read_and_never_shown(password, escaped):
    url = f"postgresql://me:{quote(password, safe='') if escaped else password}@db:5432/studies"
    assert "Z" not in masked(url)
    if escaped:
        assert Url.parse(url).connection()["password"] == password


@given(st.floats(1e-9, 1e12), st.sampled_from(["{!r}", "{:e}", "+{!r} J", "  {:.12f}J"]))
def test_a_printed_number_is_found(number, form):
    text = f"Joules: 1\nJoules:{form.format(number)}\ndone 7\n".encode()
    assert find_number("energy", "Joules:", text) == pytest.approx(number, rel=1e-3)


@given(soup(*"019.,-e {}", "Joules:", '"cpu_cycles":', "NaN") | json_of("cpu_cycles", "tot_ins"))
def test_any_output_gives_sound_numbers_or_none(text):
    assert all(value >= 0 for value in (read_printed(text) or {}).values())
    with suppress(Failure):
        assert find_number("energy", "Joules:", text.encode(errors="replace")) > 0
