"""No command replaces a file that is not its own kind of output."""

import os
import shutil

import pytest

from phasewright import studies
from phasewright.studies import InputError

QUICK = {"objective": "size", "trials": 4, "explain": False}
SOURCE = 'int puts(const char *); int main(void) { puts("hi"); }\n'
EXPORTS = {
    "csv": "a.csv",
    "json": "a.json",
    "recipe": "a.recipe.json",
    "sh": "a.sh",
    "make": "a.mk",
    "cmake": "a.cmake",
    "launcher": "cc",
    "thesis-csv": "t.csv",
    "thesis-orders": "t.json",
}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, toolchain):
    (folder := tmp_path_factory.mktemp("tuned")).joinpath("app.c").write_text(SOURCE)
    studies.tune("app.c", folder=folder, storage=folder / "phasewright.db", **QUICK)
    return folder


@pytest.fixture
def study(here, tuned):
    shutil.copytree(tuned, here, dirs_exist_ok=True)
    return "app"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_export_replaces_only_one_of_its_format(study, here):
    for form, name in [*EXPORTS.items()] * 2:
        studies.export(study, name, format=form)
    before = contents(here)
    for form, own in EXPORTS.items():
        for name in {"app.c", "phasewright.db", *EXPORTS.values()} - {own}:
            with pytest.raises(InputError, match=f"{name} exists and is not"):
                studies.export(study, name, format=form)
    assert contents(here) == before


@pytest.mark.parametrize("name", ["app.c", "phasewright.db", "new.txt", "Makefile"])
def test_an_ending_that_names_no_format_is_refused(study, here, cli, name):
    before = contents(here)
    assert "or give --format" in cli("export", study, "-o", name, status=2).stderr
    assert contents(here) == before


def test_build_replaces_only_an_executable(study, here, cli):
    cli.shell(
        [
            "cc -shared -fPIC app.c -o plugin && cc -c app.c -o object && head -c 30 object >cut",
            "cc -pie app.c -o pie && cc -no-pie app.c -o fixed && cc -static-pie app.c -o static",
            'cp "$(cc -print-file-name=libc.so.6)" library',
        ]
    )
    before = contents(here)
    for name in "plugin", "library", "object", "cut", "app.c", "phasewright.db", "new.so", "new.c":
        with pytest.raises(InputError, match="executable"):
            studies.build(study, name)
    assert contents(here) == before
    for name in "pie", "fixed", "static":
        assert studies.build(study, name).output.read_bytes() != before[here / name]


def test_a_file_keeps_its_mode(study, here):
    studies.export(study, "a.sh")
    (here / "a.sh").chmod(0o700)
    studies.export(study, "a.sh")
    assert (here / "a.sh").stat().st_mode & 0o777 == 0o700


def test_a_link_is_followed_and_stays(study, here):
    (here / "link.csv").symlink_to("app.c")
    with pytest.raises(InputError, match="is not a CSV of trials"):
        studies.export(study, "link.csv")
    (here / "other.csv").symlink_to("real.csv")
    studies.export(study, "other.csv")
    assert (here / "other.csv").is_symlink()
    assert (here / "real.csv").read_text().startswith("program,")


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"graph show O1 -o out.{kind}"
            for kind in ("json", "graphml", "dot", "png", "svg", "pdf")
        ),
        "graph show O1 --thesis -o out.json",
        "propose --strategy s1a --length 3 --cardinality 2 -o out.json",
        "report app -o out.html",
    ],
)
def test_other_commands_replace_their_own_file_and_no_other(study, here, cli, command):
    words = command.split()
    cli(*words), cli(*words)
    (here / words[-1]).write_text('{"name": "the user\'s"}')
    assert "so it is kept" in cli(*words, status=2).stderr
    assert (here / words[-1]).read_text() == '{"name": "the user\'s"}'


def test_a_reports_figures_and_tables_keep_the_users_own(study, here):
    for _ in range(2):
        written = studies.write_report(study, figures="out", tables="out")
    for suffix in ".png", ".csv", ".md", ".tex":
        (path := next(each for each in written if each.suffix == suffix)).write_text("my notes")
        with pytest.raises(InputError, match=f"{path.name} exists"):
            studies.write_report(study, **{"figures" if suffix == ".png" else "tables": "out"})
        assert path.read_text() == "my notes"
        path.unlink()


def test_a_model_or_a_reduction_keeps_the_users_own(study, here):
    (here / "package.json").write_text("{}")
    with pytest.raises(InputError, match="is not a model"):
        studies.train_model(study, "package.json")
    (here / "mine").mkdir()
    (here / "mine" / "input.ll").write_text("; the user's")
    failing = {"programs": "app.c", "passes": "internalize globaldce"}
    with pytest.raises(InputError, match=r"input\.ll exists"):
        studies.reduce(**failing, output="mine")
    assert studies.reduce(**failing).commands == studies.reduce(**failing).commands


def test_a_failed_write_leaves_the_old_file(study, here, cli):
    studies.export(study, "a.json")
    before = (here / "a.json").read_bytes()
    cli.wrapper = ["prlimit", "--fsize=100"]
    assert "cannot write" in cli("export", study, "-o", "a.json", status=1).stderr
    assert (here / "a.json").read_bytes() == before
    assert sorted(os.listdir(here)) == ["a.json", "app.c", "phasewright.db"]  # noqa: PTH208
