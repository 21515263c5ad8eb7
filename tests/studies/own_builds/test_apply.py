"""A recipe in force: again and again, after changes, through the exports, and in `verify`."""

import json

import pytest

from phasewright import studies

MAKE = "make -j2"


@pytest.fixture
def folder(project, tune):
    folder = project()
    assert list(tune(MAKE, "./app", "--no-lto")["files"]) == ["lib/sum.c"]
    return folder


@pytest.fixture
def edit(cli):
    def change(name, old, new):
        text = (cli.folder / name).read_text()
        assert old in text
        (cli.folder / name).write_text(text.replace(old, new))

    return change


def test_it_builds_only_what_is_due(folder, apply, shell, cli):
    def counts():
        done = apply(MAKE)
        assert (done["tuned"], done["stale"], done["unused"]) == (2, [], {})
        return done["compiled"], (folder / "app").read_bytes()

    _, tuned = first = counts()
    assert (first[0], counts()) == (2, (0, tuned))
    shell("touch src/main.c")
    assert counts() == (1, tuned)
    shell("touch lib/sum.c && make")  # by the project's own compiler
    assert (folder / "app").read_bytes() != tuned
    assert counts() == (1, tuned)
    said = cli("apply", "app.recipe.json", "--", "make", "-j2").stderr
    assert "Tuned 2 of the recipe's 2 files (2 by an earlier apply, in the folder .)" in said
    assert apply("rm */*.o")["tuned"] == 0


def test_it_tunes_the_checkout_that_it_is_run_in(folder, apply, shell, cli):
    apply(MAKE)
    shell("cp -r . ../second && cd ../second && rm app.recipe.json && make -B")
    cli.folder = folder.with_name("second")
    cli("apply", "../app/app.recipe.json", "--", "make")
    assert (cli.folder / "app").read_bytes() == (folder / "app").read_bytes()


def test_each_build_folder_is_kept_track_of(project, tune, apply, shell):
    project()
    build = "cmake -B {0} -DCMAKE_BUILD_TYPE=Release && make -C {0}"
    tune(build.format("b"), "b/app")
    assert [apply(build.format(name))["compiled"] for name in "bcb"] == [2, 2, 0]
    shell("make -BC b")
    assert apply("make -C b")["compiled"] == 2
    shell(build.format("plain"))
    assert apply("make -C plain")["earlier_in"] == "b/CMakeFiles"


@pytest.mark.parametrize(
    "change",
    [
        lambda recipe: recipe["assignment"].update(standard="own"),
        lambda recipe: recipe.update(footprint=None),
        lambda recipe: recipe["footprint"].update(files=[]),
        lambda recipe: recipe["footprint"].update(flag_sets=[]),
        lambda recipe: recipe["footprint"]["files"][0].update(output="a\0"),
    ],
)
def test_a_damaged_recipe_is_refused(folder, cli, change):
    change(recipe := json.loads((folder / "app.recipe.json").read_text()))
    (folder / "bad.json").write_text(json.dumps(recipe))
    assert "damaged" in cli("apply", "bad.json", "--", "make", status=2).stderr


def test_a_recipe_outdates_only_what_was_built_in_the_project(folder, apply, edit, shell):
    shell("make && cp app ../other")
    edit("app.recipe.json", '"output": "src/main.o"', '"output": "../other"')
    edit("app.recipe.json", '"output": "lib/sum.o"', '"output": "data/in.txt"')
    files = folder.parent / "other", folder / "data/in.txt"
    before = [each.stat().st_mtime for each in files]
    apply("true || true")
    assert [each.stat().st_mtime for each in files] == before


def test_another_recipe_replaces_what_the_last_one_built(folder, apply, shell):
    shell("make")
    plain = (folder / "app").read_bytes()
    apply(MAKE)
    recipe = json.loads((folder / "app.recipe.json").read_text())
    recipe["assignment"], recipe["footprint"]["files"] = {"standard": "own", "orders": []}, []
    (folder / "app.recipe.json").write_text(json.dumps(recipe))
    assert apply(MAKE)["tuned"] == 0
    assert (folder / "app").read_bytes() == plain


def test_stale_and_unused_parts_are_reported(folder, apply, edit, shell, cli):
    edit("lib/sum.c", "* 31", "* 33")
    for _ in range(2):  # also when there is nothing to compile
        assert apply(MAKE)["stale"] == ["lib/sum.c"]
    found = cli.json("verify", "app.recipe.json")
    assert (found["finding"], found["same_code"], found["stale"]) == ("holds", False, ["lib/sum.c"])
    shell("touch lib/sum.c")
    said = cli("apply", "app.recipe.json", "--", "make", "CFLAGS=-O0 -Ilib").stderr
    assert "not tuned, lib/sum.c: it has -O0, where it had -O3" in said
    assert b"clang version" not in (folder / "lib/sum.o").read_bytes()
    shell("mv lib/sum.c lib/total.c && rm lib/sum.o")
    edit("Makefile", "lib/sum.o", "lib/total.o")
    assert apply(MAKE)["unused"] == {"lib/sum.c": "there is no such file"}
    found = cli.json("verify", "app.recipe.json", status=1)
    assert (found["finding"], "lib/sum.c" in found["message"]) == ("broken", True)


def test_verify_judges_what_the_build_makes(folder, edit, cli):
    def finding():
        found = cli.json("verify", "app.recipe.json", status=1)
        return found["finding"], found["message"]

    recipe = (folder / "app.recipe.json").read_text()
    edit("app.recipe.json", '"standard": "O', '"standard": "O0", "was": "')
    edit("app.recipe.json", '"phases": "', '"phases": "always-inline", "were": "')
    edit("app.recipe.json", '"frontend": "', '"frontend": "O0", "had": "')
    assert finding()[0] == "no-gain"
    (folder / "app.recipe.json").write_text(recipe)
    edit("lib/sum.c", "return total;", "\n#ifdef __clang__\ntotal++;\n#endif\nreturn total;")
    assert "43 " in finding()[1]
    edit("lib/sum.c", "total++;", "#error by clang")
    assert "by clang" in finding()[1]


def test_a_compile_that_was_not_measured_is_left_alone(project, tune, apply):
    folder = project()
    with (folder / "Makefile").open("a") as file:
        file.write(
            "app: pic/sum.o\npic/sum.o: lib/sum.c\n\tmkdir -p pic; $(CC) -O3 -g -c $< -o $@\n"
        )
    tune(MAKE, "./app")
    assert apply(MAKE)["tuned"] == 2
    assert b"clang version" in (folder / "lib/sum.o").read_bytes()
    assert b"clang version" not in (folder / "pic/sum.o").read_bytes()


def test_the_exports_make_the_same_binaries(folder, apply, shell, cli, tune):
    apply(MAKE)
    applied = (folder / "app").read_bytes()
    cli("export", "app.recipe.json", "-o", "tuned.mk")
    assert shell("make -sB -f Makefile -f tuned.mk").stderr == ""
    assert (folder / "app").read_bytes() == applied
    assert "phasewright apply" in cli("export", "s", "-o", "build.sh", status=2).stderr
    cli("build", "s", "-o", "built")
    assert shell("./built").stdout == shell("./app").stdout

    (folder / "phasewright.db").unlink()
    build = "cmake -B b -DCMAKE_BUILD_TYPE=Release {} && cmake --build b"
    tune(build.format(""), "b/app")
    apply(build.format(""))
    applied = (folder / "b/libsum.so").read_bytes()
    cli("export", "s", "-o", "tuned.cmake")
    shell("rm -r b && " + build.format("-DCMAKE_PROJECT_INCLUDE=$PWD/tuned.cmake"))
    assert (folder / "b/libsum.so").read_bytes() == applied
    assert cli.json("verify", "app.recipe.json")["speedup"] > 1  # though the tree has the export
    assert "phasewright apply" in cli("build", "s", "-o", "built", status=2).stderr


def test_a_recipe_of_listed_sources_reaches_a_compiler_named_by_its_path(project, cli, apply):
    folder = project(**{"phasewright.toml": 'sources = ["*/*.c"]\ncflags = "-Ilib"\n'})
    cli("tune", ".", "--objective", "size", "--trials", 2, "--no-explain")
    cli("export", "app", "-o", "app.recipe.json")
    assert apply("make CC=/usr/bin/gcc")["tuned"] == 2
    assert b"clang version" in (folder / "app").read_bytes()


def test_the_commands_status_and_faults(folder, cli, monkeypatch):
    said = cli("apply", "app.recipe.json", "--", "sh", "-c", "exit 7", status=7).stderr
    assert "Tuned 0 of" in said
    assert "this command did not compile it" in said
    assert "cannot start mak" in cli("apply", "app.recipe.json", "--", "mak", status=2).stderr
    assert "no such file" in cli("apply", "gone.json", "--", "make", status=2).stderr
    monkeypatch.chdir(folder)
    assert studies.apply("app.recipe.json", ["make", "-s"]).to_json()["tuned"] == 2


def test_a_recipe_holds_no_macro_and_no_path_of_this_machine(project, tune):
    folder = project()
    tune('make CPPFLAGS="-DKEY=$SECRET -I$PWD/lib"', "./app", SECRET="hunter22")
    text = (folder / "app.recipe.json").read_text()
    assert ("hunter22" in text, str(folder.parent) in text) == (False, False)
    assert json.loads(text)["requires"] == ["own-build", "lto-and-pgo"]
