"""Install from a wheel, an sdist and git, and use what was installed.

Nothing is downloaded: each new environment gets links to just the dependencies that are declared.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from places import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"].values()
IMPORT_ALL = """
import importlib, pathlib, phasewright
[home] = map(pathlib.Path, phasewright.__path__)
for path in home.rglob("*.py"):
    importlib.import_module(".".join(path.relative_to(home.parent).with_suffix("").parts))
"""


def run(*command, folder, **variables):
    ours = "PYTHONPATH", "PYTHONPYCACHEPREFIX"
    environment = {k: v for k, v in os.environ.items() if k not in ours} | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def link_requirements(requirements, folder, extras=()):
    """Those, and all that they require in turn."""
    for each in map(Requirement, requirements):
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras)):
            found = distribution(each.name)
            new = {f.parts[0] for f in found.files} - {"..", "__pycache__", *os.listdir(folder)}  # noqa: PTH208
            for name in new:
                (folder / name).symlink_to(found.locate_file(name))
            if new or each.extras:
                link_requirements(found.requires or (), folder, each.extras)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """What a commit of the working tree would hold, and the wheel and sdist of that."""
    tree = tmp_path_factory.mktemp("tree")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tree)
    who = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for command in (["init"], ["add", "."], [*who, "commit", "-m", "All"]):
        run("git", *command, folder=tree)
    run(sys.executable, "-m", "build", "--no-isolation", folder=tree)
    return tree


@pytest.mark.parametrize("kind", ["*.whl", "*.tar.gz", "git"])
def test_an_install_is_whole_and_tunes_a_kernel(tree, kind, tmp_path, toolchain):
    home, for_building = tmp_path / "venv", tmp_path / "building"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    for_building.mkdir()
    link_requirements(PROJECT["build-system"]["requires"], for_building)
    link_requirements(PROJECT["project"]["dependencies"], packages)
    source = f"git+{tree.as_uri()}" if kind == "git" else next(tree.glob(f"dist/{kind}"))
    pip = sys.executable, "-m", "pip", "--python", home / "bin/python", "install"
    offline = "--no-index", "--no-build-isolation", "--disable-pip-version-check", "--no-compile"
    run(*pip, *offline, source, folder=tmp_path, PYTHONPATH=str(for_building))

    def files(root):
        found = (path for folder in FOLDERS for path in (root / folder).rglob("*"))
        return {path.relative_to(root) for path in found if path.is_file()}

    assert files(packages / "phasewright") == files(tree)
    if kind == "*.whl":
        run(home / "bin/python", "-c", IMPORT_ALL, folder=tmp_path)
    quick = "--objective=size", "--dataset=mini", "--trials=4", "--llvm=22", "--json"
    study = json.loads(run(home / "bin/phasewright", "tune", "atax", *quick, folder=tmp_path))
    assert study["trials"] == 4
    assert str(packages) in study["results"][0]["replay"][0]
