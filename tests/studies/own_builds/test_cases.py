"""Each of tests/cases/builds gives what its own build gives: with --build, and without it."""

import json

import pytest

CMAKE = "cmake -B b -DCMAKE_BUILD_TYPE=Release && cmake --build b"
QUICK = "--objective", "size", "--no-explain", "--trials", 2, "--name", "app"
PRINTS = {
    "archive-override": "3",
    "compiled-twice": "24",
    "cxx-named-c": "1",
    "fast-math": "fast-math",
    "hidden-main": "1",
    "included-binary": "hello",
    "openmp": "4950",
    "other-suffix": "42",
    "precompiled": "42",
    "recursive": None,
    "response-file": "42",
    "shared-library": None,
    "with-lto": None,
    "wrapped": "43",
}


@pytest.mark.parametrize("name", PRINTS)
def test_with_its_own_build(build_case, tune, apply, shell, loaded, cli, name):
    folder = build_case(name)
    build, run = ("make", "./app") if (folder / "Makefile").exists() else (CMAKE, "b/app")
    run = "sub/app" if name == "recursive" else run
    right = shell(f"({build}) >&2 && {run}").stdout
    assert right.strip() == (PRINTS[name] or right.strip())
    result = tune(build, run)
    [footprint] = result["footprints"].values()
    own = loaded(*footprint["binaries"])
    assert "ok" in {each["status"] for level, each in result["baselines"].items() if level != "own"}
    assert result["statuses"].keys() <= {"ok"}
    done = apply(build)
    assert (done["tuned"], done["stale"], done["unused"]) == (len(footprint["files"]), [], {})
    assert shell(run).stdout == right
    assert loaded(*footprint["binaries"]) == result["metrics"]["size"] <= own
    if name == "shared-library":
        assert "libget.so" in shell("ldd b/app").stdout
    if name == "openmp":
        assert (result["baseline"], list(footprint["untuned"])) == ("own", ["main.c"])
    if name == "compiled-twice":
        assert [each["output"] for each in footprint["files"]] == ["d8.o", "d16.o"]


def test_nothing_replaces_link_time_optimisation_that_wins(build_case, cli, apply, shell):
    """A call in the inner loop costs several times what the loop does."""
    folder = build_case("with-lto")
    words = "--build", "make", "--run", "./app", "--trials", 2, "--name", "s", "--no-lto"
    said = cli("tune", *words).stdout
    assert "Nothing beat your own build" in said
    [result] = cli.json("resume", "s")["results"]
    assert (result["baseline"], result["level"], result["own"]["speedup"]) == ("own", "own", 1)
    cli("export", "s", "-o", "app.recipe.json")
    assert apply("make")["tuned"] == 0
    applied = (folder / "app").read_bytes()
    shell("make -B")
    assert (folder / "app").read_bytes() == applied
    assert cli.json("verify", "app.recipe.json")["finding"] == "holds"


@pytest.mark.parametrize(
    ("name", "commands", "cause"),
    [
        ("with-lto", ["cc -O3 -flto -c main.c", "cc -O3 -flto -c get.c"], "-flto"),
        ("shared-library", ["cc -Dget_EXPORTS -fPIC -c get.c", "cc -c main.c"], "shared library"),
        (
            "compiled-twice",
            ["cc -c main.c", "cc -DBITS=8 -c depth.c", "cc -DBITS=16 -c depth.c"],
            "depth.c is compiled in several ways",
        ),
        ("archive-override", ["cc -c main.c", "cc -c work.c", "cc -c hook.c"], "an archive"),
    ],
)
def test_without_it_a_refusal_names_the_cause(build_case, database, cli, name, commands, cause):
    build_case(name)
    database(*commands)
    said = cli("tune", ".", *QUICK, status=2).stderr
    assert cause in said
    assert "--build" in said


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("other-suffix", ["cc -c main.c", "cc -O2 -x c -c work.inc"]),
        ("openmp", ["cc -O2 -fopenmp -c main.c"]),
        ("included-binary", ["cc -O2 -Iinc -c main.c"]),
    ],
)
def test_without_it_the_result_is_right(build_case, database, cli, shell, name, commands):
    build_case(name)
    database(*commands)
    assert cli.json("eval", ".", "--objective", "size", "--passes", "sroa")["status"] == "ok"
    cli("tune", ".", *QUICK)
    cli("build", "app", "-o", "built")
    assert shell("./built").stdout.strip() == PRINTS[name]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_precompiled_headers_both_ways(build_case, cli, shell, tune, apply, clang, compiler):
    folder = build_case("precompiled")
    build = f"CC={clang if compiler == 'clang' else compiler} {CMAKE}"
    shell(build.replace("-B", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -B"))
    assert len(json.loads((folder / "b/compile_commands.json").read_text())) == 3
    cli("tune", "b/compile_commands.json", *QUICK)
    cli("build", "app", "-o", "built")
    assert shell("./built").stdout == "42\n"
    result = tune(build, "b/app")
    assert result["footprints"]["precompiled"]["untuned"] == {}
    assert (apply(build)["tuned"], shell("b/app").stdout) == (2, "42\n")


def test_init_takes_the_main_that_is_compiled(build_case, cli, shell):
    build_case("hidden-main")
    cli("init")
    cli("tune", ".", *QUICK)
    cli("build", "app", "-o", "built")
    assert shell("./built").stdout == "1\n"
