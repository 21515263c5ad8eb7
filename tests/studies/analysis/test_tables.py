import csv

import pydot
import pytest

from phasewright.graphs import PhaseGraph
from phasewright.graphs.formats import graph_to_dot
from phasewright.studies.tables import RATIO, TEXT, Table, as_typed, no_formula


def table(name):
    return Table("t", "A\ntitle", {name: TEXT, "gain": RATIO}, [(name, -1.5), ("b", None)])


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@SUM(A1)", " =1", "'=1"])
def test_a_name_is_no_formula_and_a_number_stays_a_number(name):
    rows = list(csv.reader(table(name).to_csv().splitlines()))
    assert rows == [[f"'{name}", "gain"], [f"'{name}", "-1.5"], ["b", ""]]
    assert as_typed(no_formula(name)) == name


def test_latex():
    lines = table("[a]_\\input{x}%&$#~^\n<--").to_latex().splitlines()
    cell = (
        r"{[}a]\_\textbackslash{}input\{x\}\%\&\$\#\textasciitilde{}\textasciicircum{} "
        r"\textless{}-{}-"
    )
    assert lines[:2] == ["% A title", r"\begin{tabular}{lr}"]
    assert lines[5:7] == [rf"{cell} & -1.500 \\", r"b &  \\"]


def test_markdown():
    lines = table("a|b\n<i>[x](y)").to_markdown().splitlines()
    assert lines[1:3] == ["| --- | ---: |", r"| a\|b \<i\>\[x\](y) | -1.500 |"]


def test_dot():
    name = 'a"]; evil -> x; "\\'
    [parsed] = pydot.graph_from_dot_data(
        graph_to_dot(PhaseGraph({(name, "b"): 1}), [name, "b"], name)
    )
    [edge] = parsed.get_edges()
    assert (edge.get_destination(), edge.get("color")) == ('"b"', "red")
    assert parsed.get_attributes()["label"] == edge.get_source() == r'"a\"]; evil -> x; \"\\"'
