"""LTO, a profile and hot functions: from the standard builds to what `apply` makes."""

import json
import shutil
from dataclasses import replace

import pytest

from phasewright.evaluator.build.cuts import cut_out, plan_cuts
from phasewright.evaluator.llvm.installer import install_packages
from phasewright.evaluator.measure.hotspots import function_shares
from phasewright.evaluator.measure.suite import Suite
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.project.standards import OWN, Enhanced
from phasewright.graphs import Level
from phasewright.studies.execution.benches import evaluator_for
from phasewright.studies.execution.builds import proven
from phasewright.studies.inputs.programs import resolve
from phasewright.studies.inputs.recipe_file import Recipe
from phasewright.studies.records.settings import Inputs, Measurement

from places import CASES

RUN = "./app 150"
OWN_BUILD = "--build", "make", "--run", RUN


@pytest.fixture
def folder(cli, tmp_path):
    cli.folder = shutil.copytree(CASES / "busy", tmp_path / "app")
    return cli.folder


@pytest.fixture
def recipe_for(folder, bench):
    """No search is sure to deliver a certain build, so this writes its recipe. Gives its size."""

    def write(standard, functions=(), **given):
        given = given or {"programs": ".", "build": "make", "run": RUN}
        settings = Measurement.read(given | {"objective": "size", "folder": str(folder)})
        program = resolve(Inputs.of(settings))[0].program
        with evaluator_for(settings, bench, program, only=[standard, Level.O2]) as evaluator:
            builder, assignment = evaluator.builder, Assignment(standard)
            if functions:
                order = builder.commands.genome(Level.O2)
                hinted = {"inline:churn:scramble": "never", "disable-cgp": "true"}
                shares = function_shares(evaluator, standard)
                shares = {r: share for r, share in shares.items() if r.function in functions}
                hot = plan_cuts(bench, builder, standard, shares, order)
                assignment = cut_out(standard, hot, replace(order, options=hinted))
            build = proven(Suite("app", [evaluator]), assignment).build
            recipe = Recipe(
                *("app", settings, bench.toolchain.version, bench.toolchain.triple, None),
                *(assignment, build.code, standard, 1.0, (1.0, 1.0)),
                footprint=build.footprints.get("app"),
                profile=builder.graph.profiles.get(Level.O2),
            )
        (folder / "app.recipe.json").write_text(recipe.text(folder))
        return build.metrics["size"]

    return write


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_default_tries_both_and_goes_by_function(folder, cli, apply, shell):
    # So that the same functions are hot, whether or not a build with LTO is the fastest.
    edit(folder / "main.c", "scramble(state)", "(state & 1 ? state * 3 + 1 : state >> 1 ^ 99999)")
    done = cli("tune", *OWN_BUILD, "--trials", 12, "--name", "s")
    assert "No held-out workload was given" in done.stdout
    [result] = cli.json("resume", "s", "--trials", 16)["results"]
    statuses = {name: each["status"] for name, each in result["baselines"].items()}
    assert len(statuses) == 22
    assert {
        statuses[level + more] for level in ("O2", "O3") for more in ("+lto", "+pgo", "+lto+pgo")
    } == {"ok"}
    assert "well behind" in result["baselines"]["Oz+lto+pgo"]["message"]
    assert {"churn", "fold"} == result["shares"].keys() == result["changes"].keys()
    assert (result["trials"], result["own"]["speedup"] > 2) == (16, True)
    cli("export", "s", "-o", "app.recipe.json")
    done = apply("make")
    assert (done["tuned"], done["stale"], done["stale_profile"], done["unused"]) == (2, [], [], {})
    for command in ("report", "summary"):
        cli(command, "s")
    assert cli.json("summary", "s", "O3+lto")["geometric_mean"] > 0
    [search] = json.loads(cli("export", "s", "--format", "json").stdout)["searches"]
    assert {row["function"] for row in search["trials"]} == {"churn", "fold"}
    cli("build", "s", "-o", "built")
    assert shell("./built 150").stdout == shell(RUN).stdout


@pytest.mark.parametrize(("off", "left"), [("--no-lto", "+pgo"), ("--no-pgo", "+lto")])
def test_each_can_be_turned_off(folder, cli, off, left):
    [result] = cli.json("tune", *OWN_BUILD, off, "--trials", 1, "--scope", "all")["results"]
    assert {name[2:] for name in result["baselines"] if name != OWN} == {"", left}


@pytest.mark.parametrize(
    ("standard", "functions"),
    [
        (Enhanced.O2_BOTH, ()),
        (Enhanced.O2_BOTH, ("churn", "fold")),
        (Enhanced.O2_PGO, ("churn", "fold")),
        (Level.O2, ("fold",)),
    ],
)
def test_apply_and_the_export_make_the_code_that_was_measured(
    recipe_for, folder, apply, shell, loaded, cli, standard, functions
):
    right = shell(f"make >&2 && {RUN}").stdout
    size = recipe_for(standard, functions)
    done = apply("make")
    assert (done["tuned"], done["stale"], done["stale_profile"], done["unused"]) == (2, [], [], {})
    assert (loaded("app"), shell(RUN).stdout) == (size, right)
    assert apply("make")["compiled"] == 0
    if "pgo" in standard:  # code that never ran goes before the rest
        symbols = shell("nm -n app").stdout
        assert "lto" in standard or symbols.index("complain") < symbols.index("churn")
    if functions and "lto" in standard:
        assert "<scramble>" in shell("objdump --disassemble=churn app").stdout
    cli("export", "app.recipe.json", "-o", "tuned.mk")
    assert "warning" not in shell("rm app *.[oa]; make -f Makefile -f tuned.mk").stderr
    assert (loaded("app"), shell(RUN).stdout) == (size, right)


@pytest.mark.parametrize("standard", [Enhanced.O2_BOTH, Enhanced.O2_PGO])
def test_a_stale_profile_is_reported_and_the_edit_is_built(
    recipe_for, folder, cli, shell, standard
):
    recipe_for(standard, ("churn", "fold"))
    cli("apply", "app.recipe.json", "--", "make")
    edit(folder / "work.c", "total += values[i] >> 3", "if (i % 3) total += values[i] >> 3")
    done = cli("apply", "app.recipe.json", "--", "make")
    assert "stale profile, work.c" in done.stderr
    assert shell(RUN).stdout == shell(f"cc main.c work.c -o plain && ./plain {RUN[6:]}").stdout
    found = cli.json("verify", "app.recipe.json", "--no-timing")
    assert (found["stale_profile"], found["same_code"]) == (["work.c"], False)


def test_a_new_file_may_use_what_lto_had_hidden(recipe_for, folder, apply, shell):
    recipe_for(Enhanced.O2_LTO)
    new = "int puts(const char *); unsigned scramble(unsigned);\n"
    new += '__attribute__((constructor)) void hello(void) { if (scramble(1) == 4) puts("new"); }\n'
    (folder / "new.c").write_text(new)
    edit(folder / "Makefile", "main.o libwork.a", "main.o new.o libwork.a")
    assert apply("make")["unused"] == {}
    assert shell(RUN).stdout.startswith("new\n")


@pytest.mark.parametrize("suffix", [".cpp", ".C", ".c++"])
def test_a_source_in_the_link_command_is_joined(recipe_for, folder, apply, shell, suffix):
    main = 'int seven(); int main() { __builtin_printf("%d", seven()); }'
    (folder / f"a{suffix}").write_text(main)
    (folder / f"b{suffix}").write_text("int seven() { return 7; } int unused() { return 1; }")
    (folder / "Makefile").write_text(f"app:\n\t$(CXX) a{suffix} b{suffix} -o app\n")
    recipe_for(Enhanced.O2_LTO)
    assert apply("make")["unused"] == {}
    assert "unused" not in shell("nm app").stdout


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_hidden_function_stays_for_a_file_outside_the_join(
    recipe_for, folder, apply, shell, linker
):
    lld = install_packages("lld", "LLVM's linker", ["lld"]) / "bin"
    hidden = '__attribute__((visibility("hidden"))) int seven(void) { return 7; }'
    files = {
        "a.c": f"#include <stdio.h>\n{hidden}\nint via(void);\n"
        'int unused(void) { return 1; }\nint main(void) { printf("%d", via()); }',
        "via.s": '.globl via\nvia: jmp seven\n.section .note.GNU-stack,"",@progbits\n',
        "Makefile": "app: a.o via.o\n\tar rc via.a via.o\n"
        f"\t$(CC) -B{lld} -fuse-ld={linker} a.o via.a -o app\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    recipe_for(Enhanced.O2_LTO)
    assert apply("make")["unused"] == {}
    assert shell("./app").stdout == "7"
    assert "unused" not in shell("nm app").stdout


def test_what_the_objects_inline_does_not_change_the_join(recipe_for, folder, apply, shell):
    """The profile keeps `rare` from being inlined, so only then does the library export it."""
    files = {
        "work.cpp": "#include <cstdio>\n"
        "template <class T> int rare(T n) {\n"
        '  puts("a"); puts("b"); puts("c"); puts("d"); return printf("%d", n); }\n'
        "inline int &calls() { static int count; return count; }\n"
        "inline void marker() {}\n"
        "void (*where())() { return marker; }\n"
        "int work(int n) { ++calls(); return n < 0 ? rare(n) : n; }\n",
        "main.cpp": "#include <cstdio>\n"
        "inline int &calls() { static int count; return count; }\n"
        "inline void marker() {}\n"
        "int work(int);\nvoid (*where())();\n"
        "int main() { for (int i = 0; i < 9999; i++) work(i);\n"
        '  printf("%d %d", calls(), where() == marker); }\n',
        "Makefile": "CXXFLAGS = -O2 -fPIC\napp: main.o work.o\n"
        "\t$(CXX) -shared work.o -o libwork.so\n"
        "\t$(CXX) main.o -L. -lwork '-Wl,-rpath,$$ORIGIN' -o app\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    for name in ("main.c", "work.c"):
        (folder / name).unlink()
    recipe_for(Enhanced.O2_BOTH)
    done = apply("make")
    assert (done["tuned"], done["stale"], done["unused"]) == (2, [], {})
    assert "rare" in shell("nm work.o").stdout
    assert shell("./app").stdout == "9999 1"


def test_a_link_that_cannot_be_joined_is_made_as_usual(recipe_for, folder, apply, shell, cli):
    recipe_for(Enhanced.O2_LTO)
    edit(folder / "Makefile", "-o $@\n\nlib", "-o $@ -Wl,--wrap=nothing\n\nlib")
    assert apply("make")["unused"] == {"app": "it has a link that fails with LTO"}
    assert shell(RUN).stdout
    assert cli.json("verify", "app.recipe.json", status=1)["finding"] == "broken"


def test_a_function_that_is_renamed_is_named(recipe_for, folder, cli, shell):
    recipe_for(Enhanced.O2_LTO, ("churn", "fold"))
    edit(folder / "main.c", "churn", "stir")
    assert "the function churn is gone" in cli("apply", "app.recipe.json", "--", "make").stderr
    assert shell(RUN).stdout


def test_listed_sources_take_all_three_too(recipe_for, folder, cli, shell):
    (folder / "phasewright.toml").write_text(
        'sources = ["*.c"]\nargs = "150"\nlto = true\npgo = true\n'
    )
    edit(folder / "Makefile", "-O0", "-O2")
    right = shell(f"make >&2 && {RUN}").stdout
    recipe_for(Enhanced.O2_BOTH, ("churn", "fold"), programs="./phasewright.toml")
    assert cli.json("verify", "app.recipe.json")["same_code"]
    for name in ("tuned.sh", "tuned.mk"):
        cli("export", "app.recipe.json", "-o", name)
    shell("sh tuned.sh scripted && rm app *.[oa] && make -f Makefile -f tuned.mk")
    for binary in ("scripted", "app"):
        assert shell(f"./{binary} 150").stdout == right
        assert "<scramble>" in shell(f"objdump --disassemble=churn {binary}").stdout
    edit(folder / "work.c", "total += values[i] >> 3", "if (i % 3) total += values[i] >> 3")
    assert cli.json("verify", "app.recipe.json", "--no-timing")["stale_profile"] == ["work.c"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda recipe: recipe.update(profile=None), "has no profile"),
        (lambda recipe: recipe.update(profile="'; touch x; '"), "profile"),
        (lambda r: r["assignment"]["orders"][0]["region"].update(function="a b"), "not the name"),
        (lambda r: r["assignment"]["orders"][0]["region"].update(file="x"), "not among its files"),
        (lambda r: r["assignment"]["orders"][0]["options"].update({"unroll:a": '"'}), "no hint"),
        (lambda r: r["footprint"]["joins"][0].update(parts=[7]), "not among the files"),
    ],
)
def test_a_damaged_recipe_is_refused(recipe_for, folder, cli, damage, cause):
    recipe_for(Enhanced.O2_BOTH, ("fold",))
    damage(recipe := json.loads((folder / "app.recipe.json").read_text()))
    (folder / "app.recipe.json").write_text(json.dumps(recipe))
    assert cause in cli("apply", "app.recipe.json", "--", "make", status=2).stderr


def test_a_program_that_leaves_no_profile_is_tuned_without_one(folder, cli):
    edit(folder / "main.c", "total);\n}", "total);\n  fflush(stdout);\n  _Exit(0);\n}")
    words = "tune", *OWN_BUILD, "--no-lto", "--trials", 1, "--scope", "all"
    assert "PGO cannot be used: the program ends without calling exit" in cli(*words).stderr
    assert "leaves no profile" in cli(*words, "--pgo", status=2).stderr
    [hurried] = cli.json("tune", *OWN_BUILD, "--time", "0.01s")["results"]
    assert hurried["baselines"]["O3+lto"]["status"] == "ok"


def test_a_short_budget_still_finds_where_the_time_goes(folder, bench):
    given = {"programs": ".", "build": "make", "run": RUN, "folder": str(folder)}
    program = resolve(Inputs.of(settings := Measurement.read(given)))[0].program
    edit(folder / "main.c", "int main", f"void cold(void) {{ {'rand(); ' * 500}}}\nint main")
    with evaluator_for(settings, bench, program, only=[Level.O3], seconds=0.01) as evaluator:
        hot = [region.function for region in function_shares(evaluator, Level.O3)]
    assert "fold" in hot
    assert "cold" not in hot


def test_functions_with_two_objectives_are_refused(folder, cli):
    words = "--scope", "function", "--objective", "size", "--objective", "time", "--no-pgo"
    done = cli("tune", *OWN_BUILD, *words, "--no-lto", status=2)
    assert "--scope function takes one objective" in done.stderr


def test_with_no_time_left_it_delivers_the_likeliest_standard_build(folder, cli):
    [result] = cli.json("tune", *OWN_BUILD, "--time", "0.01s")["results"]
    built = {name for name, each in result["baselines"].items() if each["status"] == "ok"}
    assert (built, result["trials"], result["stopped"]) == ({"own", "O3", "O3+lto+pgo"}, 0, "time")
    assert result["own"]["speedup"] > 2
    said = cli("resume", "app", "--time", "0.02s").stderr
    assert "had no time for some standard builds" in said
    assert "No time was left for a search" in said


def test_a_gain_that_is_a_loss_on_other_input_is_not_delivered(folder, cli):
    """Clang's builds wait on one input, as a profile can make them."""
    wait = "\n#ifdef __clang__\n  if (argc > 3) for (volatile int i = 0; i < 2e7; i++);\n#endif\n"
    edit(folder / "main.c", "total = 0;\n", f"total = 0;{wait}")
    words = "tune", *OWN_BUILD, "--trials", 1, "--time", "20s", "--no-lto", "--scope", "all"
    [result] = cli.json(*words, "--held-out", "./app 1 2 3")["results"]
    assert result["level"] == "own"
    assert "slower on the held-out workload held-out" in result["refusal"]
    done = cli(*words, "--held-out", "./app 100 5")
    assert "Held out, held-out: right" in done.stdout
    assert "No held-out" not in done.stdout


def test_effects_are_learned_from_functions(folder, cli):
    words = (
        "--scope",
        "function",
        "--objective",
        "size",
        "--set",
        "alone=true",
        "--strategy",
        "refine",
    )
    cli("tune", *OWN_BUILD, *words, "--no-lto", "--trials", 60, "--name", "s")
    cli("model", "train", "s", "-o", "model.json")
    [lesson] = json.loads((folder / "model.json").read_text())["lessons"]
    assert any(speedup != 1 for each in lesson["effects"].values() for speedup in each)
    assert "changes that are tried first" in cli("model", "show", "model.json").stdout
