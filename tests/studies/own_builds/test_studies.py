"""A study of a project's own build is a study like any other."""

import json
import re
from pathlib import Path

import pytest

from phasewright import studies

OWN = "--build", "make", "--run", "./app", "--objective", "size", "--no-explain"


def trials(cli, name):
    [search] = json.loads(cli("export", name, "--format", "json").stdout)["searches"]
    return [(each["file"], each["phases"], each["code"]) for each in search["trials"]]


def test_kill_and_resume(project, cli, eventually):
    folder = project()
    with (folder / "Makefile").open("a") as file:  # the copy's folder differs from run to run
        file.write("CFLAGS += -DHOME='\"$(CURDIR)\"'\n")
    with (folder / "src/main.c").open("a") as file:
        file.write("const char *home = HOME;\n")
    cli("tune", *OWN, "--no-lto", "--trials", 40, "--name", "whole")
    process = cli.fork("tune", *OWN, "--no-lto", "--trials", 40, "--name", "killed")
    turns = (line for line in process.stderr if ": tuning " in line)
    next(turns), next(turns)
    process.kill()
    process.communicate()
    eventually(lambda: not cli.leftovers())
    assert cli.json("resume", "killed")["results"][0]["own"]["speedup"] > 1
    assert trials(cli, "killed") == trials(cli, "whole")
    for command in ("report", "summary"):
        cli(command, "killed")
    assert cli.json("summary", "killed", "own")["geometric_mean"] > 1
    cli("export", "killed", "--format", "thesis-csv")
    (folder / "lib/sum.c").write_text((folder / "lib/sum.c").read_text().replace("31", "37"))
    assert "a source, a header" in cli("resume", "killed", "--trials", 50, status=2).stderr


def test_a_kill_ends_the_build(project, cli, eventually):
    project()
    process = cli.fork("tune", "--build", "sleep 1000", "--run", "./app")
    next(line for line in process.stderr if re.search(r"building the project \(0 steps, \d", line))
    process.kill()
    process.communicate()
    assert eventually(lambda: not cli.leftovers())


def test_a_build_that_fails_shows_its_last_lines_and_its_folder(project, cli):
    project(**{"lib/sum.c": "#error not today\n"})
    said = cli("tune", *OWN, status=2).stderr
    assert "#error not today" in said
    kept = Path(re.search(r"Look in (.*), which", said)[1])
    assert "not today" in (kept / "build.log").read_text()
    assert (kept / "project/src/main.o").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--build", "make"], "--run: must be given"),
        (["--run", "./app"], "--build"),
        (["--build", "make", "--run", "./ap"], "by its path from the project's folder: app"),
        (["--build", "make", "--run", "cat app >/dev/null; echo 1"], "does not run the candidate"),
        (["--build", "true", "--run", "./app"], "linked nothing"),
        (["--build", "make", "--run", "./app; exit 3"], "as its own build makes it"),
        (["src/main.c", *OWN], "name the project's folder"),
        ([*OWN, "--cflags=-g"], "belongs in the build command"),
        ([*OWN, "--scope", "whole", "--no-lto"], "which is turned off"),
        (["--build", "cmake -B /var/b && make -C /var/b", "--run", "x"], "would work in /var/b"),
        (
            ["--build", "cmake -B ../b && make -C ../b", "--run", "../b/app"],
            "puts ../b/app outside",
        ),
        ([*OWN, "--constraint", "size <= 0.5*own"], "keeps the constraints"),
        ([*OWN, "--from", "none"], "--from"),
    ],
)
def test_mistakes_are_named(project, cli, words, cause):
    project()
    assert cause in cli("tune", *words, status=2).stderr


def test_a_project_may_be_read_only(project, cli, shell, tmp_path):
    project()
    shell("make && chmod -R a-w .")
    cli.wrapper = ["unshare", "--map-user=1000", "--map-group=1000"]  # root could write anyway
    study = cli.json("tune", *OWN, "--trials", 1, "--storage", tmp_path / "s.db")
    assert study["results"][0]["own"]["speedup"] > 1
    shell("chmod -R u+w .")


def test_a_build_folder_is_no_project(project, cli, shell):
    folder = project()
    shell("cmake -B b")
    cli.folder = folder / "b"
    assert f"is a build folder of {folder}" in cli("tune", *OWN, status=2).stderr


def test_a_project_file_has_the_key(project, cli, apply, monkeypatch):
    text = """build = "make\xa0-j2 app tests"\nexecutable = "app"
sources = ["gone.c"]\nexclude = ["src"]
[workloads.tests]\nrun = "./tests"\nheld_out = true\n"""
    main = 'int printf(const char*,...), sevens(int); int main() { printf("%d", sevens(2)); }'
    folder = project(**{"phasewright.toml": text, "tests.c": main})
    with (folder / "Makefile").open("a") as file:
        file.write("tests: libsum.a\n")
    monkeypatch.chdir(folder.parent)
    study = studies.tune("app", objective="size", trials=2, storage=folder / "phasewright.db")
    assert study.results.baseline[0] != "own"
    [result] = cli.json("resume", "app")["results"]
    footprint = result["footprints"]["app"]
    assert (footprint["binaries"], list(result["held_out"])) == (["app"], ["tests"])
    assert footprint["untuned"].keys() == {"src/main.c", "tests.c"}
    cli("export", "app", "-o", "app.recipe.json")
    assert apply("make")["tuned"] == 1
    found = cli.json("verify", "app.recipe.json")
    assert (found["finding"], list(found["held_out"])) == ("holds", ["tests"])
    (folder / "phasewright.toml").write_text('sources = ["lib/sum.c", "tests.c"]\n')
    assert "has no build command" in cli.json("verify", "app.recipe.json", status=1)["message"]


@pytest.mark.parametrize("earlier", ["s", "app.recipe.json"])
@pytest.mark.parametrize("scope", ["hot", "all"])
def test_a_new_release_starts_from_the_earlier_result(project, tune, cli, earlier, scope):
    folder = project()
    first = tune("make", "./app", "--scope", scope)
    assert first["verdict"] == "improved"
    (folder / "lib/sum.c").write_text((folder / "lib/sum.c").read_text().replace("+= 7", "+= 11"))
    again = *OWN, "--orders", "idle.txt", "--scope", scope
    (folder / "idle.txt").write_text("always-inline\n")
    assert cli.json("tune", *again)["results"][0]["verdict"] == "no-improvement"
    [second] = cli.json("tune", *again, "--from", earlier)["results"]
    assert (second["verdict"], second["assignment"]) == ("improved", first["assignment"])


def test_it_is_short_and_drops_what_is_gone(project, tune, cli, shell):
    project()
    tune("make", "./app", "--no-lto")
    shell("mv lib/sum.c lib/total.c && sed -i s,lib/sum.o,lib/total.o, Makefile")
    done = cli("tune", *OWN, "--no-lto", "--from", "s", "--json")
    assert json.loads(done.stdout)["trials"] == 50
    assert "The earlier order of lib/sum.c is not used" in done.stderr


def test_a_cross_compiled_project_runs_on_boards(project, tune, apply, lab, cli, shell):
    project()
    lab.add("pi")
    build = "CC=aarch64-linux-gnu-gcc cmake -B b -DCMAKE_BUILD_TYPE=Release && make -C b"
    cli.env["QEMU_LD_PREFIX"] = "/usr/aarch64-linux-gnu"  # the board's own C library is older
    result = tune(build, "b/app", "--input", "data", "--env", "QEMU_LD_PREFIX", *lab.flags())
    assert result["emulated"]
    assert result["footprints"]["app"]["binaries"] == ["b/app", "b/libsum.so.1.2"]
    assert result["own"]["speedup"] > 1
    done = apply(build)
    assert (done["tuned"], done["stale"]) == (2, [])
    assert cli.json("verify", "app.recipe.json", *lab.flags())["finding"] == "holds"
    assert "cross" in cli("tune", *OWN, *lab.flags(), status=2).stderr
