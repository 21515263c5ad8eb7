"""The shape of the source: who may import whom, and what starting up may load."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from places import ROOT

# From the bottom up. A part imports only from those on the lines before its own.
LAYERS = {
    "": ["graphs", "operators evaluator", "search polybench", "studies"],
    "evaluator": [
        "errors outcome",
        "files metrics chips",
        "settings host features",
        "project",
        "llvm",
        "targets capture",
        "build",
        "measure",
    ],
    "studies": [
        "outputs tables keywords records",
        "pictures storage",
        "inputs",
        "thesis",
        "execution",
        "analysis",
        "report delivery learning",
        "api",
        "cli",
    ],
}
FOLDERS = " ".join(LAYERS[""]).split()
SOURCES = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]


def imports():
    """The parts of both modules' names. Those inside functions, or only for types, count too."""
    for path in SOURCES:
        own = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                other = *own[: -node.level], *(node.module.split(".") if node.module else ())
                yield from ((own, (*other, alias.name)) for alias in node.names)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "phasewright" not in ast.unparse(node), f"{path} must import relatively"


@pytest.fixture(scope="module")
def uses():
    """For each package, which of its parts each of its parts imports."""
    found = {}
    for own, other in imports():
        depth = next(n for n, (a, b) in enumerate(zip(own, other, strict=False)) if a != b)
        if own[depth] != "__init__":
            parts = found.setdefault("/".join(own[:depth]), {})
            parts.setdefault(own[depth], set()).add(other[depth])
    return found


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_down(uses, package):
    heights = {part: n for n, line in enumerate(LAYERS[package]) for part in line.split()}
    pairs = [(own, other) for own, others in uses[package].items() for other in others]
    assert {part for pair in pairs for part in pair} == heights.keys()
    assert [(own, other) for own, other in pairs if heights[other] >= heights[own]] == []


def test_a_strategy_knows_nothing_of_compilers(uses):
    assert uses[""]["search"] | uses[""]["operators"] == {"operators", "graphs"}


def test_no_package_has_a_circle(uses):
    assert len(uses) > 15
    for parts in uses.values():
        TopologicalSorter(parts).prepare()


def test_a_class_name_means_one_thing():
    names = Counter(n for p in SOURCES for n in re.findall(r"(?m)^class ([A-Z]\w*)", p.read_text()))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_architecture_page_has_these_layers():
    page = (ROOT / "docs" / "architecture.md").read_text()
    parts = {part for lines in LAYERS.values() for line in lines for part in line.split()}
    assert [part for part in parts if not re.search(rf"\b{part}(/|\.py)", page)] == []
    for path in re.findall(r"`((?:\w+/)+(?:\w+\.\w+)?)`", page):
        assert any((ROOT / home / path).exists() for home in LAYERS), path


def test_help_imports_nothing_heavy():
    code = "import sys, phasewright.studies.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"optuna", "scipy", "numpy", "deap", "rattler", "networkx", "ray", "pydantic"}
    assert not heavy & set(loaded)


def test_the_source_uses_nothing_that_a_python_built_for_an_old_glibc_lacks():
    """Such as conda's."""
    lacking = r"\b(os|signal)\.(memfd_create|pidfd_\w+|copy_file_range|getrandom|MFD_\w+|P_PIDFD)\b"
    assert SOURCES
    code = {path: re.sub(r"#.*", "", path.read_text()) for path in SOURCES}
    assert [path for path, text in code.items() if re.search(lacking, text)] == []
