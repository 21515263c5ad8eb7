"""From a project to a tuned build of its own, with real make and cmake."""

import json
import shutil
import signal

import pytest

from phasewright.evaluator.build.code import Code
from phasewright.evaluator.llvm.objects import summarise_object

SEARCH = [f"src/{name}.o" for name in ("distance", "main", "soundex", "words")]
BLUR = [
    f"build/CMakeFiles/{target}.dir/src/{name}.cpp.o"
    for target, name in (("imaging", "image"), ("imaging", "filter"), ("blur", "main"))
]
SMALLEST = "--objective", "size", "--no-explain"
BY_FILE = *SMALLEST, "--no-lto"


def identity(folder, objects):
    contents = [(folder / name).read_bytes() for name in objects]
    return Code.of([(data, summarise_object(data)) for data in contents]).identity


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "phasewright.db" not in path.name}


def test_a_make_project_is_tuned_exported_rebuilt_and_verified(cli, example, shell, benches):
    folder = example("search")
    before = tree(folder)
    [result] = cli.json("tune", "phasewright.toml", *BY_FILE, "--trials", 160)["results"]
    assert tree(folder) == before
    assert result["verdict"] == "improved"
    assert set(result["files"]) <= set(result["shares"])
    assert list(result["held_out"]) == ["other"]
    cli("export", "search", "-o", "search.recipe.json")
    for name in ("tuned.mk", "build.sh"):
        cli("export", "search.recipe.json", "-o", name)
        assert str(folder) not in (folder / name).read_text()
    assert str(folder) not in (folder / "search.recipe.json").read_text()

    cli.folder = folder = folder.rename(folder.parent / "it's moved")
    made = shell("make -j2 && ./search data/text.txt 1 harbur")
    assert "harbur: harbour" in made.stdout
    assert "warning" not in made.stderr
    assert identity(folder, SEARCH) == result["code"]
    assert shell("touch src/words.c && make").stdout.count(" -c ") == 1
    assert shell("touch tuned.mk && make").stdout.count(" -c ") == 4
    cli("build", "search", "-o", "built")
    shell('cd / && sh "$OLDPWD/build.sh" "$OLDPWD/scripted"')
    assert (folder / "scripted").read_bytes() == (folder / "built").read_bytes()
    other = shell("make -B || true", LLVM_BIN=str(benches(19).toolchain.bindir))
    assert "warning: this was tuned with LLVM 22" in other.stderr

    found = cli.json("verify", "search.recipe.json")
    assert (found["finding"], found["same_code"]) == ("holds", True)
    assert found["speedup"] == result["speedup"]
    words = folder / "src" / "words.c"
    words.write_text(words.read_text().replace("tolower", "toupper"))
    assert cli.json("verify", "search.recipe.json")["same_code"] is False
    recipe = json.loads((folder / "search.recipe.json").read_text())
    order = recipe["assignment"]["orders"][0]
    for change, finding in [
        ({"phases": ""}, "no-gain"),
        ({"phases": "no-such-phase"}, "broken"),
        ({"region": {"file": "src/gone.c"}}, "broken"),
        ({"region": {"file": "src/main.c"}, "phases": "internalize globaldce"}, "broken"),
    ]:
        recipe["assignment"]["orders"] = [order | change]
        (folder / "bad.json").write_text(json.dumps(recipe))
        assert cli.json("verify", "bad.json", status=1)["finding"] == finding


def test_make_rebuilds_the_smallest_program_with_its_touch_ups(cli, example, shell):
    example("search")
    [result] = cli.json("tune", ".", *SMALLEST, "--trials", 200)["results"]
    assert any(" awk " in line for line in result["replay"])
    cli("export", "search", "-o", "tuned.mk")
    assert "harbur: harbour" in shell("make -j2 && ./search data/text.txt 1 harbur").stdout
    cli("build", "search", "-o", "built")
    made, built = (
        shell(f"nm -S {name} | cut -c18- | grep ' [tT] '") for name in ("search", "built")
    )
    assert made.stdout == built.stdout


def test_a_cmake_project_in_cxx_is_tuned_exported_and_rebuilt(cli, example, shell):
    folder = example("blur")
    [result] = cli.json("tune", ".", *SMALLEST, "--trials", 80)["results"]
    assert result["verdict"] == "improved"
    cli("export", "blur", "-o", "tuned.cmake")
    assert "centre" in shell("cmake -B build && cmake --build build && build/blur 32 1 x").stdout
    assert identity(folder, BLUR) == result["code"]
    assert shell("touch src/filter.cpp && cmake --build build").stdout.count("Building") == 1
    assert shell("touch src/image.hpp && cmake --build build").stdout.count("Building") == 3


@pytest.mark.parametrize(
    ("name", "exported", "build", "made"),
    [
        ("search", "tuned.mk", "make && ./search data/text.txt 1 tyde", ".phasewright"),
        (
            "blur",
            "tuned.cmake",
            "cmake -B build && make -C build && build/blur 32 1 x",
            "build/phasewright",
        ),
    ],
)
def test_the_linked_bitcode_is_tuned_against_lto(cli, example, shell, name, exported, build, made):
    folder = example(name)
    [result] = cli.json("tune", ".", *SMALLEST, "--scope", "whole", "--trials", 16)["results"]
    cli("export", name, "-o", exported)
    shell(build)
    assert identity(folder / made, ["whole-program.tuned.o"]) == result["code"]
    visible = summarise_object((folder / made / "whole-program.tuned.o").read_bytes()).defines
    assert visible - {"DW.ref.__gxx_personality_v0"} == {"main"}


def test_the_launcher_serves_a_build_in_one_step_and_leaves_other_files_alone(cli, shell):
    (cli.folder / "a.c").write_text(
        "#include <stdio.h>\nint b(void);\n"
        'int main() { printf("%d %s %s", b(), __FILE__, __clang_version__); }'
    )
    (cli.folder / "b.S").write_text(
        '.globl b\nb: movl $7, %eax\nret\n.section .note.GNU-stack,""\n'
    )
    (cli.folder / "c.c").write_text("#ifdef __clang__\n#error not the user's compiler\n#endif\n")
    cli("tune", "b.S", "a.c", *SMALLEST, "--trials", 8)
    cli("export", "a", "--format", "launcher", "-o", "cc.sh")
    assert shell("sh cc.sh gcc -O1 a.c b.S c.c -o x && ./x").stdout.startswith("7 a.c 22")
    shell("sh cc.sh gcc -MD -flto -flto-partition=none -c a.c c.c")
    assert (cli.folder / "a.d").read_text().startswith("a.o:")
    assert (cli.folder / "c.o").exists()


def test_a_kernel_is_exported_as_a_script_only(cli, shell):
    cli("tune", "atax", "--dataset", "mini", *SMALLEST, "--trials", 8)
    cli("build", "atax", "-o", "built")
    (cli.folder / "b.sh").write_text(cli("export", "atax", "--format", "sh").stdout)
    assert shell("sh b.sh && ./atax.tuned").stdout == shell("./built").stdout
    assert "export it as sh" in cli("export", "atax", "-o", "x.mk", status=2).stderr


def test_files_take_turns_through_a_kill_and_a_larger_budget(cli, example, eventually):
    example("search")
    study = "phasewright.toml", *BY_FILE, "--trials", 120

    def trials(name):
        [search] = json.loads(cli("export", name, "--format", "json").stdout)["searches"]
        return [(each["file"], each["phases"], each["code"]) for each in search["trials"]]

    cli("tune", *study, "--name", "whole")
    process = cli.fork("tune", *study, "--name", "killed")
    turns = (line for line in process.stderr if ": tuning src/" in line)
    next(turns), next(turns)
    process.kill()
    process.communicate()
    eventually(lambda: not cli.leftovers())
    cli("build", "killed", "-o", "unfinished")
    for path in cli.folder.glob("phasewright.db*"):
        shutil.copy(path, path.with_stem("cut"))
    assert cli.json("resume", "killed", "--storage=cut.db", "--trials=1")["new_trials"] == 0
    [first] = cli.json("resume", "killed")["results"]
    assert trials("killed") == trials("whole")
    assert len({file for file, _, _ in trials("killed")}) > 1
    [second] = cli.json("resume", "killed", "--trials", 150)["results"]
    assert second["trials"] == 150
    assert second["speedup"] >= first["speedup"]
    cli("report", "killed")
    shutil.copy(cli.folder / "src" / "search.h", cli.folder / "data")
    assert "now has" in cli("resume", "killed", "--trials", 160, status=2).stderr


def test_an_interruption_shows_the_gain_of_earlier_turns(cli, example):
    example("search")
    process = cli.start("tune", "phasewright.toml", *BY_FILE, "--trials", 240, "--json")
    turns = (line for line in process.stderr if ": tuning src/" in line)
    next(turns), next(turns)
    process.send_signal(signal.SIGINT)
    best = json.loads(process.communicate()[0])["best_so_far"]
    assert best["estimate"] > 1
    assert cli.json("build", "search", "-o", "best")["metrics"]["size"] == best["metrics"]["size"]


def test_the_fastest_within_the_size_of_a_level(cli, example):
    example("search")
    limited = "--constraint", "size <= Os", "--no-explain", "--trials", 24
    [result] = cli.json("tune", ".", *limited)["results"]
    assert result["baseline"] in ("Os", "Oz")
    assert result["metrics"]["size"] <= result["baselines"]["Os"]["metrics"]["size"]
    assert next(iter(result["shares"])) == "src/distance.c"
    assert result["statuses"]["skipped"] > 0
    assert "over the limit" in cli("resume", "search").stdout


def test_inputs_travel_to_a_board_and_outputs_are_checked_there(cli, example, lab):
    folder = example("blur")
    lab.add("pi")
    (folder / "run.sh").write_text('cat "dáta/a b" && build/blur 32 2 out.pgm && rm -r dáta\n')
    (folder / "dáta").mkdir()
    (folder / "dáta" / "a b").write_text("J: 2\n")
    running = "--run", "sh run.sh", "--input", "dáta", "--printed", "joules=J:"
    found = cli.json("eval", ".", "--passes", "O2", *running, "--objective", "joules", *lab.flags())
    assert (found["status"], found["metrics"]["joules"], found["emulated"]) == ("ok", 2, True)
    assert not (folder / "out.pgm").exists()
