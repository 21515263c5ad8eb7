"""What is measured, and what is exported, is the program that the user's own build makes."""

import shutil

import pytest

QUICK = "--objective", "size", "--no-explain", "--trials", 8, "--name", "app"


@pytest.fixture
def outputs(cli, shell):
    """What the measured binary prints, and what that of the exported build does."""

    def tuned(*words, export="tuned.mk", build="make -f Makefile -f tuned.mk >&2 && ./app"):
        cli("tune", *words, *QUICK)
        cli("build", "app", "-o", "measured")
        cli("export", "app", "-o", export)
        return [shell(command).stdout.strip() for command in ("./measured", build)]

    return tuned


@pytest.mark.parametrize(
    ("command", "size"),
    [
        ("g++ -O2 -c main.c", "1"),
        ("ccache /usr/bin/x86_64-linux-gnu-g++ -c main.c", "1"),
        ("gcc -x c++ -c main.c", "1"),
        ("gcc -xc++ -c main.c", "1"),
        ("g++ -x c -c main.c", "4"),
    ],
)
def test_the_language_is_the_compilers_choice(build_case, database, outputs, command, size):
    build_case("cxx-named-c")
    database(command)
    assert outputs(".") == [size, size]


def test_an_export_heeds_the_builds_compiler_even_if_the_study_did_not_know(build_case, outputs):
    build_case("cxx-named-c")
    assert outputs("main.c") == ["4", "1"]


@pytest.mark.parametrize(
    ("flags", "kind"),
    [("-Ofast", "fast-math"), ("-O2 -Ofast", "fast-math"), ("-Ofast -O2", "strict")],
)
def test_the_last_level_says_whether_maths_is_fast(build_case, database, outputs, flags, kind):
    build_case("fast-math")
    database(f"cc {flags} -c main.c")
    build = f"make -f Makefile -f tuned.mk CFLAGS='{flags}' >&2 && ./app"
    assert outputs(".", build=build) == [kind, kind]


def test_fast_maths_for_every_file_flushes_denormals_too(cli, database, shell):
    (cli.folder / "main.c").write_text(
        "int printf(const char *, ...); volatile double x = 1e-300;"
        'int main() { printf("%g", x * 1e-11); }'
    )
    database("cc -Ofast -c main.c")
    cli("tune", ".", *QUICK)
    cli("build", "app", "-o", "app")
    assert shell("./app").stdout == shell("cc -Ofast main.c && ./a.out").stdout == "0"


def test_so_it_does_under_cmakes_release(build_case, shell, outputs):
    build_case("fast-math")
    shell("CFLAGS=-Ofast cmake -B b -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    build = "cmake -B b -DCMAKE_PROJECT_INCLUDE=$PWD/tuned.cmake >&2 && make -C b >&2 && b/app"
    assert outputs("b/compile_commands.json", export="tuned.cmake", build=build) == ["strict"] * 2


def test_and_between_a_projects_flags_and_one_files(build_case, cli, outputs):
    build_case("fast-math")
    (cli.folder / "phasewright.toml").write_text(
        'sources = ["main.c"]\ncflags = "-Ofast"\n[file_flags]\n"main.c" = "-O2"\n'
    )
    assert outputs(".", export="b.sh", build="sh b.sh x && ./x") == ["strict"] * 2


@pytest.mark.parametrize(
    ("scope", "flag", "llvm"),
    [
        ("whole", "-Wl,--wrap=work", 14),
        ("whole", "-Wl,-O1,--wrap,work", 19),
        ("whole", "-Xlinker --wrap -Xlinker work", 22),
        ("hot", "-Wl,--wrap=work", 22),
    ],
)
def test_a_wrapper_is_called(build_case, database, outputs, scope, flag, llvm):
    build_case("wrapped")
    database(*(f"cc -O2 -c {name}.c" for name in ("main", "work", "spy")))
    assert outputs(".", "--scope", scope, f"--ldflags={flag}", "--llvm", llvm) == ["43", "43"]


@pytest.mark.parametrize("scope", ["whole", "hot"])
def test_a_wrapper_whose_flag_is_unknown_is_refused(build_case, database, cli, scope):
    folder = build_case("wrapped")
    database(*(f"cc -O2 -c {name}.c" for name in ("main", "work", "spy")))
    assert "-Wl,--wrap=" in cli("tune", ".", "--scope", scope, *QUICK, status=2).stderr
    (folder / "spy.c").write_text("int __wrap_work(int n) { return 0; }")
    assert "-Wl,--wrap=work" in cli("tune", ".", "--scope", scope, *QUICK, status=2).stderr


@pytest.mark.parametrize("way", ["database", "variable"])
def test_hardening_that_the_compiler_turns_on_is_kept(cli, case, shell, database, way):
    shutil.copy(case("fortify").graph.sources[0], cli.folder)
    (compiler := cli.folder / "hardened-cc").write_text(
        '#!/bin/sh\nexec gcc -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fcf-protection "$@"\n'
    )
    compiler.chmod(0o755)
    database("./hardened-cc -O2 -c fortify.c")
    given = {"database": (".", {}), "variable": ("fortify.c", {"CC": str(compiler)})}[way]
    [result] = cli.json("tune", given[0], *QUICK, "--trials", 30, **given[1])["results"]
    assert "-fstack-protector-strong -fcf-protection=full" in result["replay"][0]
    cli("build", "app", "-o", "built")
    cli("export", "app", "-o", "app.recipe.json")
    cli("export", "app.recipe.json", "-o", "build.sh")
    cli("export", "app.recipe.json", "--format", "launcher", "-o", "cc.sh")
    shell("sh build.sh scripted && sh cc.sh ./hardened-cc -O2 fortify.c -o launched")
    for name in "built", "scripted", "launched":
        assert shell(f"./{name} twelve-chars || echo $?").stdout == "134\n"
    assert cli.json("verify", "app.recipe.json", **given[1])["same_code"]
    unfortified = "sh cc.sh ./hardened-cc -O2 -U_FORTIFY_SOURCE fortify.c -o plain && nm plain"
    assert "_chk" not in shell(unfortified).stdout


def test_an_export_keeps_hardening_that_the_build_adds_later(cli, case, shell):
    shutil.copy(case("fortify").graph.sources[0], cli.folder)
    [result] = cli.json("tune", "fortify.c", *QUICK, "--trials", 60)["results"]
    assert result["verdict"] == "improved"
    cli("export", "app", "--format", "launcher", "-o", "cc.sh")
    shell("sh cc.sh gcc -O2 -D_FORTIFY_SOURCE=2 fortify.c -o packaged")
    assert shell("./packaged twelve-chars || echo $?").stdout == "134\n"


@pytest.mark.parametrize(
    "command", ["cc\xa0-O2\xa0-DN=7\xa0-c\xa0main.c", "cc -O2\u202f-DN=7 main.c"]
)
def test_a_no_break_space_parts_flags(cli, database, outputs, command):
    (cli.folder / "main.c").write_text('int printf(const char*,...); int main(){printf("%d", N);}')
    database(command)
    assert outputs(".", export="b.sh", build="sh b.sh x && ./x") == ["7", "7"]
