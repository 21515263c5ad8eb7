"""An exported build is tuned, or says that it is not."""

import json
import subprocess

import pytest

QUICK = "--objective", "size", "--no-explain", "--trials", 1
MAKE = "make -f Makefile -f tuned.mk"
CMAKE = 'cmake -B b -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/tuned.cmake"'
LISTS = "cmake_minimum_required(VERSION 3.21)\nproject(app C)\nadd_executable(app main.c work.c)\n"


@pytest.fixture
def export(cli):
    """Of a study of these sources, with an order whatever the search found."""

    def write(output, *sources, scope="all", name="app", flags=()):
        (cli.folder / "phasewright.toml").write_text(
            f"sources = {json.dumps(sources)}\nname = {json.dumps(name)}\nscope = '{scope}'\n"
        )
        cli("tune", ".", *QUICK, "--name", "s", *flags)
        recipe = json.loads(cli("export", "s", "--format", "recipe").stdout)
        order = {"phases": "sroa", "frontend": "O2", "codegen": 2, "options": {}}
        recipe["assignment"]["orders"] = [order | {"region": {"file": None}}]
        (cli.folder / "recipe.json").write_text(json.dumps(recipe))
        cli("export", "recipe.json", "-o", output)

    return write


@pytest.fixture
def tuned(cli):
    """Whether each of these objects came from LLVM."""
    return lambda *names: {b"clang version" in (cli.folder / n).read_bytes() for n in names}


@pytest.fixture
def failure(cli):
    def said(command):
        done = subprocess.run(command, shell=True, cwd=cli.folder, capture_output=True, text=True)
        assert done.returncode, done.stdout + done.stderr
        return done.stderr

    return said


@pytest.mark.parametrize("folder", ["plain", "it's C# 100% $here"])
@pytest.mark.parametrize("scope", ["all", "whole"])
def test_a_sub_make_is_tuned_with_its_own_compiler(build_case, export, shell, tuned, folder, scope):
    sub = build_case("recursive", folder) / "sub"
    (sub / "other.c").write_text("#ifndef OURS\n#error not its compiler\n#endif\n")
    with (sub / "Makefile").open("a") as file:
        file.write("CC = gcc -DOURS\napp: other.o\n$(info first: $(firstword $(MAKEFILE_LIST)))\n")
    export("tuned.mk", "sub/main.c", "sub/get.c", scope=scope)
    plain = shell("make -s && sub/app").stdout.split()[-1]
    made = shell(f"{MAKE} -j2 && sub/app")
    assert (made.stdout.split()[-1], made.stderr) == (plain, "")
    assert "first: Makefile" in made.stdout
    assert (tuned("sub/main.o", "sub/get.o"), tuned("sub/other.o")) == ({True}, {False})
    assert " -c " not in shell(MAKE).stdout


def test_a_source_in_a_response_file_is_tuned(build_case, export, shell, tuned, cli):
    folder = build_case("response-file")
    export("tuned.mk", "main.c", "work.c")
    assert shell(f"{MAKE} -s && ./app").stdout == "42\n"
    assert tuned("main.o", "work.o") == {True}
    (folder / "work.c").write_text("int work(int n) { return sizeof TEXT; }")
    (folder / "outer").write_text("-O2\r\n@inner -o 'a b.o'")
    (folder / "inner").write_text('"-DTEXT=\\"it\'s $(x) `y`\\"" -c work\\.c\n')
    assert shell("sh .phasewright/cc gcc @outer && gcc main.o 'a b.o' && ./a.out").stdout == "14\n"
    assert tuned("a b.o") == {True}


@pytest.mark.parametrize("kind", ["mk", "cmake"])
def test_names_stay_text(build_case, export, shell, tuned, cli, kind):
    name = "a#b ]=====] $(x) ${y}"
    folder = build_case("response-file", f"top/{name}")
    export("recipe.json", "main.c", "work.c", name=name + ' "; message(FATAL_ERROR x) #')
    cli("export", "recipe.json", "-o", f"../../tuned.{kind}")
    if kind == "mk":
        shell("make -f Makefile -f ../../tuned.mk")
        assert tuned("main.o", "work.o") == {True}
    else:
        cli.folder = top = folder.parent.parent
        (top / "src").symlink_to(folder)
        (top / "CMakeLists.txt").write_text(LISTS.replace("main.c work.c", "src/main.c src/work.c"))
        shell(f"{CMAKE} && make -C b")
        assert tuned("b/CMakeFiles/app.dir/src/work.c.o") == {True}


@pytest.mark.parametrize("scope", ["all", "whole"])
def test_a_debug_or_instrumented_build_is_left_alone_and_told_so(
    build_case, export, shell, tuned, scope
):
    build_case("wrapped")
    export("tuned.mk", "*.c", scope=scope, flags=["--ldflags=-Wl,--wrap=work"])
    assert shell(f"{MAKE} -s").stderr == ""
    for flags in "-O0", "-O2 -Og", "-g", "-O2 -fprofile-generate", "-O2 -fsanitize=undefined":
        made = shell(f"{MAKE} -sB CC='gcc {flags}' CFLAGS= && ./app")
        assert made.stdout == "43\n"
        assert "main.c is left to gcc and not tuned" in made.stderr
        assert tuned("main.o", "work.o") == {False}
    shell(f"{MAKE} -B CFLAGS='-O0 -g -O2'")
    assert tuned("main.o", "work.o") == {True}


def test_what_cannot_be_tuned_is_an_error_or_is_named(build_case, export, shell, failure, cli):
    folder = build_case("wrapped")
    export("tuned.mk", "main.c", "work.c")
    assert "cannot have -fprofile-use" in failure(f"{MAKE} CFLAGS='-O2 -fprofile-use'")
    (folder / "own.mk").write_text("work.o: work.c\n\t/usr/bin/gcc -c work.c\n")
    assert "work.c is not tuned" in shell(f"{MAKE} -f own.mk").stderr
    (folder / "tuned.mk").rename(folder.parent / "tuned.mk")
    assert "sources are not in" in failure("make -B -f Makefile -f ../tuned.mk")


@pytest.mark.parametrize(
    "rules",
    [
        "COMPILE := $(CC) -O2\napp:\n\t$(COMPILE) main.c work.c -o app\n",
        "app: override CC = gcc\napp:\n\t$(CC) -O2 main.c work.c -o app\n",
        "app:\n\tgcc -O2 main.c work.c -o app\n",
        "CC = env gcc -isystem /usr/include\napp:\n\t$(CC) -O2 main.c work.c -o app\n",
    ],
)
def test_a_makefile_is_tuned_however_it_names_its_compiler(build_case, export, shell, tuned, rules):
    (build_case("response-file", "it's here") / "Makefile").write_text(rules)
    export("tuned.mk", "main.c", "work.c")
    assert (shell(f"{MAKE} -s && ./app").stdout, tuned("app")) == ("42\n", {True})


def test_the_script_replaces_only_an_executable(build_case, export, shell, failure):
    build_case("response-file")
    export("build.sh", "main.c", "work.c")
    assert "main.c exists and is not an executable" in failure("sh build.sh main.c")
    assert shell("sh build.sh x && sh build.sh x && ./x").stdout == "42\n"


def test_a_link_that_wraps_what_the_study_did_not_is_refused(build_case, export, failure):
    build_case("wrapped")
    export("tuned.mk", "main.c", "work.c", scope="whole")
    assert "the link wraps work" in failure(MAKE)


def test_cmake_stops_at_a_unity_build_or_a_late_include(build_case, export, shell, failure, tuned):
    lists = build_case("response-file") / "CMakeLists.txt"
    lists.write_text(LISTS)
    export("tuned.cmake", "main.c", "work.c")
    assert "unity build" in failure(f"{CMAKE} -DCMAKE_UNITY_BUILD=ON && make -C b")
    shell(f"rm -r b && {CMAKE.replace('Release', 'Debug')} && make -C b")
    assert tuned("b/CMakeFiles/app.dir/work.c.o") == {False}
    lists.write_text(LISTS + "include(tuned.cmake)\n")
    assert "app would not be tuned" in failure("rm -r b && cmake -B b")
