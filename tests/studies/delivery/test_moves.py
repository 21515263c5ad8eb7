"""A project that is copied or moved is built from its own sources."""

import shutil
from contextlib import closing

import pytest

from phasewright.studies.storage import Storage
from phasewright.studies.storage.entry import HEADER

QUICK = "--objective", "size", "--no-explain", "--trials", 8, "--name", "app"
BROKEN = "#error this is the original\n"


@pytest.fixture
def project(cli, tmp_path, database):
    cli.folder = folder = tmp_path / "original"
    (folder / "inc").mkdir(parents=True)
    (folder / "inc" / "n.h").write_text("#define N 1\n")
    (folder / "in.txt").write_text("a")
    (folder / "main.c").write_text(
        '#include <stdio.h>\n#include <n.h>\nint main() { printf("%d %c", N, getchar()); }'
    )
    database(f"cc -I{folder}/inc -c {folder}/main.c")
    return folder


def copied(project, keep):
    copy = shutil.copytree(project, project.with_name("copy"))
    for name in "main.c", "inc/n.h":
        (project / name).write_text(BROKEN)
    (project / "in.txt").unlink()
    if not keep:
        shutil.rmtree(project)
    return copy


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("words", [["."], ["main.c", "--cflags=-I{}/inc"]])
def test_a_study_and_its_recipe_follow(cli, project, shell, tmp_path, words, keep):
    words = [word.format(project) for word in words]
    cli("tune", *words, "--stdin", project / "in.txt", *QUICK)
    cli("export", "app", "-o", "app.recipe.json")
    assert str(project) not in (project / "app.recipe.json").read_text()
    copy = copied(project, keep)
    cli.folder = tmp_path
    assert cli.json("verify", copy / "app.recipe.json")["finding"] == "holds"
    stored = "app", "--storage", copy / "phasewright.db"
    cli("build", *stored, "-o", "built")
    assert cli.json("resume", *stored, "--trials", 10)["new_trials"] == 2
    cli("export", *stored, "-o", copy / "build.sh")
    assert shell("sh copy/build.sh x && echo b | ./x").stdout == "1 b"


def test_so_does_a_study_that_does_not_say_where_it_was_stored(cli, project):
    cli("tune", ".", "--stdin", "in.txt", *QUICK)
    with closing(Storage(str(project / "phasewright.db"))) as storage:
        [entry] = storage.find("app")
        storage.set(
            entry, HEADER, {k: v for k, v in entry.attributes[HEADER].items() if k != "stored_at"}
        )
    cli.folder = copied(project, keep=True)
    assert "Wrote built" in cli("build", "app", "-o", "built").stdout


def test_a_storage_that_moves_alone_still_finds_its_project(cli, project, tmp_path):
    cli("tune", ".", "--stdin", "in.txt", *QUICK)
    (project / "phasewright.db").rename(tmp_path / "phasewright.db")
    cli.folder = tmp_path
    assert "Wrote built" in cli("build", "app", "-o", "built").stdout


def test_a_recipe_of_a_project_that_was_tuned_from_outside(cli, project, tmp_path):
    cli.folder = tmp_path
    cli("tune", "original", "--stdin", "original/in.txt", *QUICK)
    cli("export", "app", "-o", "original/app.recipe.json")
    copied(project, keep=True)
    assert cli.json("verify", "copy/app.recipe.json")["finding"] == "holds"
    found = cli.json("verify", "original/app.recipe.json", status=1)
    assert (found["finding"], "in.txt" in found["message"]) == ("broken", True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BROKEN, "does not compile"),
        ("int f(); int main() { f(); }", "does not link"),
        (None, "main.c"),
    ],
)
def test_a_broken_build_is_a_finding(cli, project, text, cause):
    cli("tune", ".", "--stdin", "in.txt", *QUICK)
    cli("export", "app", "-o", "app.recipe.json")
    (project / "main.c").write_text(text) if text else (project / "main.c").unlink()
    found = cli.json("verify", "app.recipe.json", status=1)
    assert (found["finding"], cause in found["message"]) == ("broken", True)
