"""What a build may do on the way to its binaries, and what stays as the project builds it."""

import shlex

import pytest

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.capture.invocations import read_log
from phasewright.evaluator.capture.links import Tracer
from phasewright.evaluator.capture.scratch_build import ScratchBuild

HEAD = "CFLAGS = -O3 -Ilib\n"
OBJECTS = HEAD + "app: src/main.o lib/sum.o\n\t"
LINK = OBJECTS + "$(CC) $^ -o $@\n"
WAYS = {
    "one step": "app:\n\t$(CC) -O3 -Ilib src/main.c -x c lib/sum.c -o app\n",
    "one step, with its objects elsewhere": "app:\n"
    "\t$(CC) -O3 -Ilib -save-temps src/main.c lib/sum.c -o app\n",
    "one step, with a header": "app: src/main.c lib/sum.h lib/sum.c\n\t$(CC) -O3 -Ilib $^ -o $@\n",
    "a link with a header": LINK.replace("lib/sum.o", "lib/sum.h lib/sum.o"),
    "two sources at once": "app:\n\t$(CC) -O3 -Ilib -c src/main.c lib/sum.c\n\t$(CC) *.o -o app\n",
    "stripped and moved": OBJECTS + "$(CC) $^\n\tstrip a.out\n\tmv a.out app\n",
    "objects deleted": OBJECTS + "$(CC) $^ -o $@\n\trm $^\n",
    "response file": OBJECTS + "echo $^ >r\n\t$(CC) @r -o $@\n\trm r\n",
    "the linker's response file": OBJECTS + "echo $^ >r\n\t$(CC) -Wl,@r -o $@\n\trm r\n",
    "partial link": OBJECTS + "ld -r $^ -o all.o\n\t$(CC) all.o -o $@\n",
    "gold": OBJECTS + "ar rc x.a lib/sum.o\n\t$(CC) -fuse-ld=gold $< x.a -o $@\n",
    "repacked": OBJECTS + "ar rc x.a lib/sum.o; ar x x.a; mv sum.o y.o; ar rc liby.a y.o\n"
    "\t$(CC) $< -Wl,--whole-archive,liby.a,--no-whole-archive -o $@\n",
    "thin and whole": OBJECTS + "ar rcT x.a lib/sum.o\n"
    "\t$(CC) $< -Wl,--whole-archive x.a -Wl,--no-whole-archive -o $@\n",
    "whole, by its short name": OBJECTS + "ar rc libx.a lib/sum.o\n"
    "\t$(CC) $< -L. -Wl,--whole-archive -lx -Wl,--no-whole-archive -o $@\n",
    "linker script": OBJECTS + "echo 'INPUT(lib/sum.o)' >sum.ld\n\t$(CC) $< sum.ld -o $@\n",
    "generated": HEAD + "app: src/main.o made.o\n\t$(CC) $^ -o $@\n"
    ".INTERMEDIATE: made.c\nmade.c: lib/sum.c\n\tcp $< $@\n",
    "a link to a source": LINK.replace("lib/sum.o", "alias.o") + "alias.c:\n\tln -s lib/sum.c $@\n",
    "variables": "export CPATH = lib\n" + LINK.replace(" -Ilib", ""),
    "precompiled": LINK.replace("-Ilib", "-Ilib -include lib/sum.h")
    + "src/main.o lib/sum.o: lib/sum.h.gch\nlib/sum.h.gch:\n\t$(CC) -O3 lib/sum.h\n",
}


@pytest.mark.parametrize("way", WAYS)
def test_both_files_are_tuned(project, tune, apply, shell, loaded, way):
    project(Makefile=WAYS[way])
    result = tune("make", "./app")
    assert result["footprints"]["app"]["untuned"] == {}
    done = apply("make")
    assert (done["tuned"], done["stale"], done["unused"]) == (2, [], {})
    assert shell("./app").stdout.startswith("42 ")
    assert loaded("app") == result["metrics"]["size"] < result["own"]["metrics"]["size"]


def test_a_target_without_prerequisites_is_made_again(project, tune, shell, cli):
    project(Makefile=WAYS["one step"])
    shell("make")
    assert tune("make", "./app")["own"]["speedup"] > 1
    assert cli.json("verify", "app.recipe.json")["same_code"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_build_in_one_step_is_not_compiled_again(project, clang, toolchain, compiler):
    tool = "gcc" if compiler == "gcc" else shlex.join([str(clang), *toolchain.flags])
    folder = project(Makefile=WAYS["one step"].replace("$(CC)", tool))
    with Workbench(toolchain) as bench:
        build = ScratchBuild(bench.workshop, folder, "make")
        build.run("building")
        [link] = read_log(build.record)
        tracer = Tracer([link], build.mirror.root, build.record, bench.tools)
        (build.mirror.root / "lib" / "sum.h").unlink()  # so that no compile can work
        tracer.link_of(link)
        made = [step.origin.object.read_bytes() for step in tracer.compiles.steps]
    assert [b"data/in.txt" in each for each in made] == [True, False]


def test_a_unity_build(project, tune, apply, loaded):
    project()
    build = "cmake -B b -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON && make -C b"
    result = tune(build, "b/app")
    files = result["footprints"]["app"]["files"]
    assert ["Unity" in each["source"] for each in files] == [True, True]
    assert apply(build)["tuned"] == 2
    assert loaded("b/app", "b/libsum.so") == result["metrics"]["size"]


def test_only_the_executables_that_are_run_count(project, tune, apply, shell, loaded):
    main = 'int printf(const char*,...), sevens(int); int main() { printf("NAME %d", sevens(2)); }'
    sources = {f"{name}.c": main.replace("NAME", name) for name in ("one", "two", "idle")}
    rules = "all: one two idle\none two idle: lib/sum.o\n"
    folder = project(Makefile=HEAD + rules, **sources, **{"both.sh": "./one && ./two\n"})
    result = tune("make", "sh both.sh")
    footprint = result["footprints"]["app"]
    assert footprint["binaries"] == ["one", "two"]
    assert {each["source"] for each in footprint["files"]} == {"one.c", "two.c", "lib/sum.c"}
    assert apply("make")["tuned"] == 3
    assert shell("./one; ./two; ./idle").stdout == "one 14two 14idle 14"
    assert loaded("one", "two") == result["metrics"]["size"]
    assert b"clang version" in (folder / "lib/sum.o").read_bytes()


def test_what_cannot_be_tuned_is_built_as_the_project_builds_it(project, tune, apply, cli, shell):
    extra = {
        "careful.c": "int careful(void) { return 1; }",
        "nested.c": "int nested(int n) { int inner(void) { return n; } return inner(); }",
        "gcc.c": "int only_gcc(void) { return 2; }",
        "pragma.c": '#pragma GCC optimize("O0")\nint pragma(void) { return 4; }',
        "twice.c": "int NAME(void) { return 5; }",
        "patched.c": "int before(void) { return 3; }",
        "code.S": '.globl code\ncode: ret\n.section .note.GNU-stack,""\n',
    }
    rules = (
        "%.twin.o:\n\t$(CC) -O3 -DNAME=$* -c twice.c && mv twice.o $@\n"
        "app: a.twin.o b.twin.o pragma.o careful.o nested.o gcc.o patched.o code.o\n"
        "careful.o: CFLAGS += -O1\n"
        "gcc.o: CFLAGS += -fno-tree-loop-distribute-patterns\n"
        "patched.o: patched.c\n\t$(CC) -O3 -c $<\n\tobjcopy --redefine-sym before=after $@\n"
    )
    folder = project(Makefile=LINK + rules, **extra)
    untuned = tune("make", "./app")["footprints"]["app"]["untuned"]
    causes = {"careful.c": "-O1", "nested.c": "clang cannot", "gcc.c": "-fno-tree-loop"}
    causes |= {"patched.o": "no compile", "code.S": "not C", "pragma.c": "#pragma"}
    causes |= {"twice.c": "several ways"}
    assert untuned.keys() == causes.keys()
    assert [name for name, cause in causes.items() if cause not in untuned[name]] == []
    assert "careful.c: the project builds it with -O1" in cli("resume", "s").stdout
    assert apply("make")["tuned"] == 2
    tuned = {p.stem for p in folder.rglob("*.o") if b"clang version" in p.read_bytes()}
    assert tuned == {"main", "sum"}


def test_the_projects_own_build_says_what_is_right(project, tune):
    main = 'int puts(const char *);\n#ifdef __clang__\n#define WHO "clang"\n#else\n'
    main += '#define WHO "gcc"\n#endif\nint main() { puts(WHO); }'
    project(**{"src/main.c": main})
    result = tune("make", "./app")
    assert (result["baseline"], result["level"], result["own"]["speedup"]) == ("own", "own", 1)
    assert result["baselines"]["O2"]["status"] == "wrong-output"


def test_a_run_may_use_up_its_input_and_read_beside_the_project(project, tune, tmp_path):
    folder = project()
    (tmp_path / "beside").write_text("x")
    (folder / "many").mkdir()
    for number in range(1100):  # too many to copy them all for each run
        (folder / "many" / str(number)).touch()
    result = tune("make", "./app && rm data/in.txt && cat ../beside")
    assert result["own"]["speedup"] > 1
    assert (folder / "data/in.txt").exists()


def test_a_library_that_another_program_loads_is_tuned(project, tune):
    project(Makefile="libsum.so: lib/sum.c\n\t$(CC) -O3 -fPIC -shared $< -o $@\n")
    run = "python3 -c \"import ctypes; print(ctypes.CDLL('./libsum.so').sevens(6))\""
    result = tune("make", run)
    assert result["footprints"]["app"]["binaries"] == ["libsum.so"]
    assert result["own"]["speedup"] > 1


def test_time_is_found_in_a_shared_library(build_case, cli):
    folder = build_case("shared-library")
    slow = "volatile int x = 0; for (int k = 0; k < 400; k++) x += k; return a[i] + x;"
    (folder / "get.c").write_text(f"int get(const int *a, int i) {{ {slow} }}")
    (folder / "main.c").write_text((folder / "main.c").read_text().replace("5000", "20"))
    words = "--build", "cmake -B b -DCMAKE_BUILD_TYPE=Release && make -C b", "--run", "b/app"
    for scope, name in {"hot": "get.c", "auto": "get"}.items():
        study = cli.json(
            "tune", *words, "--trials", 1, "--no-explain", "--scope", scope, "--no-pgo"
        )
        assert study["results"][0]["shares"][name] > 0.8


def test_what_is_installed_is_measured_fairly(project, tune, apply, loaded, cli):
    """Installing overwrites the path of the build's folder in each binary."""
    folder = project()
    with (folder / "CMakeLists.txt").open("a") as file:
        file.write("set_target_properties(app PROPERTIES INSTALL_RPATH $ORIGIN/../lib)\n")
        file.write("install(TARGETS app sum)\n")
    build = "cmake -B b -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=i && make -C b install"
    result = tune(build, "i/bin/app")
    assert result["footprints"]["app"]["binaries"] == ["i/bin/app", "i/lib/libsum.so.1.2"]
    assert cli.json("verify", "app.recipe.json")["speedup"] == result["own"]["speedup"]
    apply(build)
    assert loaded("i/bin/app", "i/lib/libsum.so") == result["metrics"]["size"]


def test_libraries_may_need_each_other(project, tune, apply):
    rules = (
        "CFLAGS = -O3 -Ilib -fPIC\napp: src/main.o lib/sum.o other.o\n"
        "\t$(CC) -shared lib/sum.o -o liba.so && $(CC) -shared other.o -o libb.so -L. -la\n"
        "\t$(CC) -shared lib/sum.o -o liba.so -Wl,--no-as-needed -L. -lb\n"
        "\t$(CC) $< -o app -L. -la -lb\n"
    )
    project(Makefile=rules, **{"other.c": "int sevens(int); int other(void) { return sevens(1); }"})
    result = tune("make", "LD_LIBRARY_PATH=. ./app")
    assert result["footprints"]["app"]["binaries"] == ["app", "liba.so", "libb.so"]
    assert apply("make")["tuned"] == 3


def test_objects_outside_the_project_are_named(project, tune, cli, tmp_path):
    outside = tmp_path / "sum.o"
    rules = (
        HEAD
        + f"app: src/main.o\n\t$(CC) -O3 -c lib/sum.c -o {outside}\n\t$(CC) $< {outside} -o $@\n"
    )
    project(Makefile=rules)
    assert list(tune("make", "./app")["footprints"]["app"]["untuned"]) == [str(outside)]
    cli.shell(["make"])
    said = cli(
        "tune", "--build", f"cc src/main.o {outside} -o app", "--run", "./app", status=2
    ).stderr
    assert "compiles nothing that goes into" in said


def test_a_source_from_elsewhere_and_a_linked_folder_of_objects(project, tune, cli, tmp_path):
    source = tmp_path / "elsewhere.c"
    rules = (
        HEAD + f"app: src/main.o\n\t$(CC) $(CFLAGS) -c {source} -o o/x.o\n\t$(CC) $< o/x.o -o $@\n"
    )
    folder = project(Makefile=rules)
    (folder / "lib/sum.c").rename(source)
    (tmp_path / "objects").mkdir()
    (folder / "o").symlink_to("../objects")
    assert list(tune("make", "./app", "--no-lto")["files"]) == [str(source)]
    assert list((tmp_path / "objects").iterdir()) == []
    assert cli.json("verify", "app.recipe.json")["same_code"]
