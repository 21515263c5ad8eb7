import ast
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "studies": {"search", "operators", "polybench", "evaluator", "graphs"},
    "search": {"operators", "graphs"},
    "operators": {"graphs"},
    "polybench": {"evaluator"},
    "evaluator": {"graphs"},
    "graphs": set(),
}


def imported_folders(path):
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "phasewright" not in ast.unparse(node), f"{path} must import relatively"


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_point_down(folder):
    used = {name for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    assert used == MAY_IMPORT[folder]


def test_the_wheel_holds_every_source_and_data_file(tmp_path):
    tree = tmp_path / "tree"
    for folder in MAY_IMPORT:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    files = {f"phasewright/{p.relative_to(tree)}" for p in tree.rglob("*") if p.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tree)
    # With no flags, this makes the sdist and then the wheel from it.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", tree], check=True)
    [wheel] = (tree / "dist").glob("*.whl")
    assert {n for n in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in n} == files


def test_help_imports_nothing_heavy():
    code = "import sys, phasewright.studies.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"optuna", "scipy", "numpy", "deap", "rattler", "networkx", "ray", "pydantic"}
    assert not heavy & set(loaded)


def test_the_source_uses_nothing_that_a_python_built_for_an_old_glibc_lacks():
    """Such as conda's."""
    lacking = r"\b(os|signal)\.(memfd_create|pidfd_\w+|copy_file_range|getrandom|MFD_\w+|P_PIDFD)\b"
    sources = [path for name in MAY_IMPORT for path in (ROOT / name).rglob("*.py")]
    assert sources
    code = {path: re.sub(r"#.*", "", path.read_text()) for path in sources}
    assert [path for path, text in code.items() if re.search(lacking, text)] == []
