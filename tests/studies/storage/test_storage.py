import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote
from wsgiref.util import setup_testing_defaults

import optuna
import optuna_dashboard
import pytest

from phasewright.search.registry import BUILT_IN
from phasewright.studies import InputError, MachineError, Watcher, list_studies, load, resume, tune
from phasewright.studies.storage import Storage
from phasewright.studies.storage.ledger import Ledger, ledger_for
from phasewright.studies.storage.trials import frozen_trial

from places import CASES
from postgres_server import PASSWORD

QUICK = {"objective": "size", "dataset": "mini", "llvm": 22}
FLAGS = "--objective", "size", "--dataset", "mini"


@pytest.fixture
def endless(cli, count_trials, eventually):
    started = []

    def start(storage):
        words = "--name", "busy", "--trials", 10**6, "--storage", storage
        started.append(cli.fork("tune", "atax", *FLAGS, *words))
        eventually(lambda: count_trials("busy", storage))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_a_second_driver_is_refused_and_another_study_is_not(here, storage, endless):
    driver = endless(storage)
    with pytest.raises(InputError, match="'busy' is already running"):
        resume("busy", storage=storage)
    with pytest.raises(InputError, match="'busy' is already running"):
        tune("atax", name="busy", storage=storage, **QUICK)
    assert len(tune("atax", trials=20, storage=storage, **QUICK).trials) == 20
    os.killpg(driver.pid, signal.SIGINT)
    assert "To carry on: phasewright resume busy --storage" in driver.communicate()[0]
    assert driver.returncode == 130


def test_studies_that_start_at_once_share_a_new_storage(cli, storage):
    words = "tune", "atax", *FLAGS, "--trials", 24, "--storage", storage, "--json"
    said = [process.communicate() for process in [cli.fork(*words) for _ in range(3)]]
    assert sorted(json.loads(out).get("study", err) for out, err in said) == [
        "atax",
        "atax-2",
        "atax-3",
    ]
    assert list(list_studies(storage=storage).trials) == [24] * 3


def test_a_lost_database_stops_the_study_and_it_resumes(here, postgres, endless, eventually):
    storage = postgres.new_database()
    driver = endless(storage)
    postgres.crash()
    try:
        stderr = driver.communicate()[1]
        with pytest.raises(MachineError, match=r"cannot use the storage .* refused"):
            resume("busy", storage=storage)
    finally:
        postgres.start(eventually)
    assert (driver.returncode, "Traceback" in stderr) == (1, False)
    assert re.search(r"resume busy .*\nerror: cannot use the storage .*connection", stderr)
    total = len(load("busy", storage=storage).trials) + 20
    resumed = resume("busy", trials=total, storage=storage).trials
    assert resumed.phases.equals(tune("atax", trials=total, **QUICK).trials.phases)


@pytest.mark.parametrize(("file", "room"), [("studies.db", "900k"), ("studies.journal", "160k")])
def test_a_full_disk_stops_the_study_and_it_resumes(cli, here, file, room):
    (here / "disk").mkdir()
    script = f"""mount -t tmpfs -o size={room} full disk || exit
        "$@" --name a --trials 5000; echo stopped with $?; cp -r disk saved"""
    cli.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    ran = cli("tune", "atax", *FLAGS, "--storage", f"disk/{file}")
    assert ran.stdout == "stopped with 1\n"
    assert re.search(r"error: cannot use the storage .*(disk is full|No space left)", ran.stderr)
    total = len(load("a", storage=f"saved/{file}").trials) + 20
    resumed = resume("a", trials=total, storage=f"saved/{file}").trials
    assert total > 20
    assert resumed.phases.equals(tune("atax", trials=total, **QUICK).trials.phases)


def test_a_torn_journal_and_a_stale_lock_do_no_harm(here, optuna_study):
    tune("atax", trials=10, storage="s.journal", **QUICK)
    lines = Path("s.journal").read_bytes().splitlines(keepends=True)
    Path("s.journal").write_bytes(b"".join(lines[:-2]) + lines[-2][:200])
    Path("s.journal.lock").symlink_to("s.journal")
    assert len(load("atax", storage="s.journal").trials) == 9
    resume("atax", storage="s.journal")
    assert len(optuna_study("atax", "s.journal").trials) == 10


@pytest.mark.parametrize("spelling", [quote(PASSWORD, safe=""), PASSWORD, None])
def test_a_password_is_never_printed_or_stored(cli, postgres, spelling):
    url = postgres.new_database()
    typed = url.replace(quote(PASSWORD, safe=""), spelling or "")
    if not spelling:
        typed = f"{typed.replace(':@', '@')}?password={quote(PASSWORD, safe='')}"
    (cli.folder / "s.toml").write_text(f'programs = "atax"\nstorage = "{typed}"')
    runs = [
        cli("tune", "atax", *FLAGS, "--trials", 2, "--storage", typed),
        cli("run", "s.toml", "--dry-run", "--json"),
        cli("resume", "atx", "--storage", typed, status=2),
        cli("list", "--storage", typed.replace("tester", "stranger"), "--json", status=1),
    ]
    said = "".join(ran.stdout + ran.stderr for ran in runs)
    assert "***" in said
    assert "password authentication failed" in said
    dump = postgres.dump(url)
    assert "loop-rotate" in dump
    assert not re.search("hunter2|50%", said + dump)


def test_other_files_are_left_alone(here):
    Path("build.log").write_text("make: done\n")
    with sqlite3.connect("shop.db") as shop:
        shop.execute("CREATE TABLE orders (id)")
    before = {path: path.read_bytes() for path in here.iterdir()}
    for name, message in (("build.log", "not an SQLite"), ("shop.db", "another program's")):
        with pytest.raises(InputError, match=message):
            tune("atax", storage=name, **QUICK)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_other_optuna_studies_share_the_storage(here):
    other = optuna.create_study(study_name="atax", storage="sqlite:///phasewright.db")
    other.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=1)
    assert tune("atax", trials=2, **QUICK).name == "atax-2"
    assert list(list_studies().study) == ["atax-2"]


def dashboard(application, path):
    request = {"PATH_INFO": path, "wsgi.errors": sys.stderr}
    setup_testing_defaults(request)
    return json.loads(b"".join(application(request, lambda *_: None)))


def test_optuna_and_its_dashboard_show_values_for_every_strategy(here, optuna_study):
    names = [name for name in BUILT_IN if not name.startswith("s1")]
    (here / "orders.txt").write_text("sroa gvn\nO2")
    for name in names:
        objective = ["size", "time"] if name == "nsga2" else "size"
        own = {"objective": objective, "orders": "orders.txt" if name == "list" else None}
        own["max_length"] = 1 if name.endswith("exhaustive") else None
        tune("atax", strategy=name, name=name, trials=5, explain=False, **QUICK | own)
    application = optuna_dashboard.wsgi("sqlite:///phasewright.db")
    listed = dashboard(application, "/api/studies")["study_summaries"]
    assert [study["study_name"] for study in listed] == names
    for study in listed:
        shown = dashboard(application, f"/api/studies/{study['study_id']}")
        sizes = list(load(study["study_name"]).trials["size"].dropna())  # a profile has none
        assert [trial["values"][0] for trial in shown["trials"] if trial.get("values")] == sizes
        assert shown["objective_names"][0] == "size"
        assert {"phases", "status"} <= {each["key"] for each in shown["union_user_attrs"]}
        best = optuna_study(study["study_name"], "phasewright.db").best_trials
        assert min(trial.values[0] for trial in best) == min(sizes)


def test_reading_a_study_runs_nothing(here):
    tune("atax", trials=2, **QUICK)
    code = """if True:
        import sys
        from phasewright.studies import load
        load("atax").trials  # imports are over
        def forbid(event, _):
            assert event not in ("subprocess.Popen", "os.exec", "os.system", "pickle.find_class")
        sys.addaudithook(forbid)
        study = load("atax")
        print(len(study.trials), len(study.results))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 1\n"


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_our_rows_are_those_that_optuna_would_write(
    here, storages, optuna_study, kind, monkeypatch
):
    location, bigstack = storages(kind), CASES / "bigstack.c"
    space = {"phases": "sroa lcssa reassociate", "max_length": 4}  # it crashes without sroa
    tune(bigstack, strategy="random", trials=24, objective=["size", "time"], llvm=22, **space)
    with closing(Storage("phasewright.db")) as source, closing(Storage(location)) as target:
        [entry] = source.find("bigstack")
        trials = source.trials(entry)
        frozen = [frozen_trial(trial, 1.5, entry.header) for trial in trials]
        assert {trial.state.name for trial in frozen} == {"COMPLETE", "FAIL"}
        with target.access() as backend, monkeypatch.context() as local:
            local.setenv("TZ", "XXX-9")
            time.tzset()
            ledgers = {"ours": ledger_for(backend), "optunas": Ledger(backend)}
            assert type(ledgers["ours"]) is not Ledger
            for name, ledger in ledgers.items():
                made = target.create(replace(entry.header, study=name), {})
                ledger.add(made.id, frozen[:5])
                ledger.add(made.id, frozen[5:])
                assert [each.count(made.id) for each in ledgers.values()] == [24, 24]
                assert list(ledger.pages(made.id)) == [[trial.user_attrs for trial in frozen]]
        time.tzset()
    ours, optunas = (optuna_study(name, location).trials_dataframe() for name in ledgers)
    assert ours.equals(optunas)


def test_sqlite_keeps_no_write_ahead_log_and_loses_one_that_it_had(here):
    def mode(change=""):
        with closing(sqlite3.connect("phasewright.db")) as connection:
            return connection.execute(f"PRAGMA journal_mode{change}").fetchone()[0]

    class Looking(Watcher):
        def trial(self, *_):
            seen.update(path.name for path in here.glob("phasewright.db*"))

    seen = set()
    tune("atax", trials=4, watcher=Looking(), **QUICK)
    assert (seen, mode()) == ({"phasewright.db"}, "delete")
    assert mode("=WAL") == "wal"
    with closing(sqlite3.connect("phasewright.db")) as other:
        other.execute("SELECT * FROM studies").fetchall()
        assert len(resume("atax", trials=6).trials) == 6
    assert len(resume("atax", trials=8).trials) == 8
    assert mode() == "delete"


def test_a_storage_beside_a_program_is_none_of_its_inputs(here, program):
    tune("atax", trials=2, storage="mine.db", **QUICK)
    looking = program('return !access("mine.db", F_OK) || puts("x") < 0;').graph.sources[0]
    assert tune(looking, trials=2, storage="mine.db", **QUICK).finished
