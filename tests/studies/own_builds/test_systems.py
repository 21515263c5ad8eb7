"""tune --build, export and apply, on each kind of build system and with each kind of compiler."""

import shutil

import pytest

from phasewright.evaluator.llvm.installer import install_packages

CMAKE = "cmake -B b -DCMAKE_BUILD_TYPE=Release {} && cmake --build b -j2"
LIBRARY = ["b/app", "b/libsum.so.1.2"]
SYSTEMS = {
    "make": ("make -j2", "./app", ["app"]),
    "cmake": (CMAKE.format(""), "b/app", LIBRARY),
    "ninja": (CMAKE.format("-GNinja"), "b/app", LIBRARY),
    "meson": ("meson setup b && meson compile -C b", "b/app", ["b/app"]),
    "autotools": ("./configure && make -j2", "./app", [".libs/app", ".libs/libsum.so.0.0.0"]),
}


@pytest.mark.parametrize("built", [False, True], ids=["clean", "built"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_three_commands(project, tune, apply, shell, cli, loaded, snapshot, system, built):
    build, run, binaries = SYSTEMS[system]
    project("app" if system == "autotools" else "mon projét")  # libtool cannot have a space
    if system == "autotools":
        shell("rm Makefile && autoreconf --install")
    if built:
        shell(build)
        own = loaded(*binaries)
        build = build.rpartition("&& ")[2]  # it is configured, with absolute paths
    before = snapshot()
    result = tune(build, run)
    assert snapshot() == before
    [footprint] = result["footprints"].values()
    assert footprint["binaries"] == binaries
    assert sorted(each["source"] for each in footprint["files"]) == ["lib/sum.c", "src/main.c"]
    assert result["own"]["speedup"] == result["own"]["metrics"]["size"] / result["metrics"]["size"]
    assert result["own"]["speedup"] > result["speedup"] > 1
    done = apply(build)
    assert (done["tuned"], done["files"], done["stale"], done["unused"]) == (2, 2, [], {})
    assert shell(run).stdout.startswith("42 ")
    assert loaded(*binaries) == result["metrics"]["size"]
    if built:
        assert own == result["own"]["metrics"]["size"]
    found = cli.json("verify", "app.recipe.json")
    assert (found["finding"], found["same_code"], found["baseline"]) == ("holds", True, "own")
    assert found["speedup"] == result["own"]["speedup"]


@pytest.mark.parametrize(
    "build",
    [
        "make CC=/usr/bin/gcc",
        "CC='ccache gcc' make",
        "PATH=/usr/lib/ccache:$PATH make",
        "make CC=./wrapper",
        "make CC={clang}",
        "make CC='{clang} -flto' AR={bin}/llvm-ar -f Makefile -f lld.mk",
    ],
)
def test_however_the_compiler_is_named(
    project, tune, apply, shell, loaded, toolchain, tmp_path, build
):
    linker = install_packages("lld", "LLVM's linker", ["lld"]) / "bin" / "ld.lld"
    link = f"override CC += --ld-path={linker} -Qunused-arguments\n"
    folder = project(wrapper='#!/bin/sh\nexec gcc -DWRAPPED "$@"\n', **{"lld.mk": link})
    (folder / "wrapper").chmod(0o755)
    build = build.format(clang=toolchain.clang, bin=toolchain.bindir)
    build = f"export CCACHE_DIR={tmp_path}/ccache; {build}"
    shell(build)  # which fills ccache
    plain = (folder / "app").read_bytes()
    result = tune(build, "./app")
    done = apply(build)
    assert (done["stale"], done["unused"]) == ([], {})
    footprint = result["footprints"]["app"]
    assert (done["tuned"], footprint["untuned"]) == (len(footprint["files"]), {})
    assert [each["output"] for each in footprint["joins"]] == ["app"]
    assert loaded("app") == result["metrics"]["size"] <= result["own"]["metrics"]["size"]
    shell(f"rm app libsum.a */*.o; {build}")
    assert (folder / "app").read_bytes() == plain


def test_a_run_through_ctest_gets_the_candidates(project, cli):
    """Its files name the program and its library by absolute paths."""
    project()
    build = "--build", CMAKE.format(""), "--objective", "size"
    run = "--run", "ctest --test-dir b -V | grep '^1: [0-9]'", "--ignore-file", "b/Testing"
    found = cli.json(
        "eval", ".", *build, *run, "--passes", "internalize globaldce", "--file", "lib/sum.c"
    )
    assert found["status"] == "link-error"
    assert cli.json("eval", ".", *build, *run, "--passes", "sroa")["status"] == "ok"


def test_a_build_folder_may_have_another_name_and_the_project_another_place(
    project, tune, apply, cli
):
    folder = project()
    tune(CMAKE.format(""), "b/app")
    cli.folder = shutil.move(folder, folder.with_name("it's moved"))
    done = apply("cmake -B other -GNinja -DCMAKE_BUILD_TYPE=Release && ninja -C other")
    assert (done["tuned"], done["stale"], done["unused"]) == (2, [], {})


def test_a_build_cannot_reach_the_original(project, cli, snapshot):
    folder = project()
    hidden = f"d={str(folder)[:3]}; cd ${{d}}{str(folder)[3:]} && make"
    before = snapshot()
    assert "not in the copy" in cli("tune", "--build", hidden, "--run", "./app", status=2).stderr
    named = "--build", f"make -C {folder}", "--run", f"{folder}/app", "--objective", "size"
    assert cli.json("eval", ".", *named, "--passes", "O2")["status"] == "ok"
    assert snapshot() == before
