import json
import os
import shutil
import subprocess

import pytest

from places import CASES


@pytest.fixture
def project(cli, tmp_path):
    """Moves the command into a copy of tests/cases/systems, with these files added."""

    def enter(folder="app", **files):
        cli.folder = shutil.copytree(CASES / "systems", tmp_path / folder)
        shutil.move(cli.folder / "plain.mk", cli.folder / "Makefile")
        for name, text in files.items():
            (cli.folder / name).write_text(text)
        return cli.folder

    return enter


@pytest.fixture
def tune(cli, tmp_path):
    """For size, with one order that is known to win on lib/sum.c. It exports app.recipe.json."""
    (orders := tmp_path / "orders.txt").write_text("sroa indvars\n")

    def tuned(build, run, *more, **env):
        words = "--build", build, "--run", run, "--objective", "size", "--orders", orders
        study = cli.json("tune", *words, "--no-explain", "--name", "s", *more, **env)
        cli("export", "s", "-o", "app.recipe.json")
        return study["results"][0]

    return tuned


@pytest.fixture
def apply(cli):
    def applied(build, **more):
        return json.loads(cli("apply", "--json", "app.recipe.json", "--", build, **more).stdout)

    return applied


@pytest.fixture
def loaded(cli):
    """The text and data of binaries, by binutils."""

    def size(*names):
        rows = subprocess.check_output(["size", *names], cwd=cli.folder, text=True).splitlines()
        return sum(int(cell) for row in rows[1:] for cell in row.split()[:2])

    return size


@pytest.fixture
def snapshot(cli):
    """Of all in the project but what the commands are asked to write."""

    def taken():
        paths = (p for p in cli.folder.rglob("*") if not p.name.endswith((".db", "recipe.json")))
        return {p: (p.lstat().st_mtime_ns, os.path.isfile(p) and p.read_bytes()) for p in paths}  # noqa: PTH113

    return taken
