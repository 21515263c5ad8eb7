import json
import shutil
import subprocess
from contextlib import closing

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from phasewright.studies.storage import Storage

from places import CASES, ROOT
from postgres_server import Server


@pytest.fixture(scope="session")
def postgres(eventually):
    server = Server()
    server.start(eventually)
    yield server
    server.remove()


@pytest.fixture
def storages(request, tmp_path):
    """The location of a new storage of a kind."""

    def new(kind):
        if kind == "postgres":
            return request.getfixturevalue("postgres").new_database()
        return str(tmp_path / {"sqlite": "studies.db", "journal": "studies.journal"}[kind])

    return new


@pytest.fixture(params=["sqlite", "journal", "postgres"])
def storage(request, storages):
    return storages(request.param)


@pytest.fixture(scope="session")
def optuna_study():
    """A study as Optuna alone reads it."""

    def load(name, location):
        if location.endswith(".journal"):
            backend = JournalStorage(JournalFileBackend(location))
        elif location.endswith(".db"):
            backend = f"sqlite:///{location}"
        else:
            backend = location.replace("postgresql:", "postgresql+psycopg:")
        return optuna.load_study(study_name=name, storage=backend)

    return load


@pytest.fixture(scope="session")
def count_trials():
    def count(name, location):
        with closing(Storage(location)) as store:
            return sum(map(store.count_trials, store.entries().get(name, [])))

    return count


@pytest.fixture
def here(tmp_path, monkeypatch, toolchain):
    """Work in an empty folder, with LLVM 22."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


EXAMPLES = ROOT / "examples" / "projects"


BUILDS = CASES / "builds"


@pytest.fixture
def shell(cli):
    def run(command, **more):
        done = subprocess.run(
            command, shell=True, cwd=cli.folder, env=cli.env | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def example(cli, shell, tmp_path):
    """Moves the command into a copy of an example project, whose path is awkward."""

    def enter(name):
        cli.folder = shutil.copytree(EXAMPLES / name, tmp_path / "mon projét" / name)
        if (cli.folder / "CMakeLists.txt").exists():
            shell("cmake -B build -DCMAKE_BUILD_TYPE=Release")
        return cli.folder

    return enter


@pytest.fixture
def build_case(cli, tmp_path):
    """Moves the command into a copy of one of tests/cases/builds."""

    def enter(name, folder=None):
        cli.folder = shutil.copytree(BUILDS / name, tmp_path / (folder or name))
        return cli.folder

    return enter


@pytest.fixture
def database(cli):
    """Writes a compile_commands.json of these commands, each of which ends in its source."""

    def write(*commands):
        folder = str(cli.folder)
        entries = [{"directory": folder, "command": c, "file": c.split()[-1]} for c in commands]
        (cli.folder / "compile_commands.json").write_text(json.dumps(entries))
        (cli.folder / "phasewright.toml").write_text(
            'compile_commands = "compile_commands.json"\nexecutable = "app"\n'
        )

    return write
