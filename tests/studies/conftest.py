from contextlib import closing

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from phasewright.studies.storage import Storage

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
