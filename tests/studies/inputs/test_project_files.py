import json
import re

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.project.compile_commands import read_compile_commands
from phasewright.evaluator.project.regions import Assignment
from phasewright.graphs import Level
from phasewright.studies import init
from phasewright.studies.inputs.programs import resolve
from phasewright.studies.inputs.recipe_file import Recipe
from phasewright.studies.records.settings import Inputs, Measurement

from places import ROOT

MAIN = '#include <stdio.h>\nint n;\nint main() { puts("x"); }\n'


@pytest.fixture
def read(tmp_path):
    (tmp_path / "p" / "src").mkdir(parents=True)
    for name in ("a.c", "b c.cpp", "a.h"):
        (tmp_path / "p" / "src" / name).write_text("")

    def program(text, encoding="utf-8", **flags):
        (tmp_path / "p" / "x.toml").write_text(text, encoding)
        return resolve(Inputs.read({"programs": "p/x.toml", "folder": tmp_path, **flags}))[
            0
        ].program

    return program


def test_each_file_gets_its_flags_with_paths_from_the_projects_folder(read, tmp_path):
    text = 'sources = "src/*"\r\nCflags = "-std=gnu89 -Iinc"\r\ncxxflags = "-std=c++17"\r\n'
    text += 'libraries = "z, m"\r\n[file-flags]\r\n"**/a.c" = ["-DA=1 2"]\r\n'
    program = read(text, "utf-16", cflags="-I other")
    c, cxx = program.graph.compiles
    shared = f"-I{tmp_path}/p/inc", "-I", f"{tmp_path}/other"
    assert c.flags() == ("-std=gnu89", *shared, "-DA=1 2")
    assert cxx.flags() == (*shared, "-std=c++17")
    assert (program.name, program.graph.link.libraries) == ("p", ("-lz", "-lm"))


def test_workloads_share_what_stands_above_them(read):
    text = 'sources = "src/a.c"\nexit_status = 3\nrun = "./p \'a b\'"\n'
    text += '[workloads.test]\nrun = "./p | wc"\nexit_status = 0\nheld_out = true\n'
    tuned, held = read(text, tolerance=0.1).workloads
    assert (tuned.args, tuned.command, tuned.exit_status) == (("a b",), None, 3)
    assert (held.args, held.command, held.exit_status, held.tolerance) == ((), "./p | wc", 0, 0.1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "sources: must be given"),
        ('source = "src/a.c"', "x.toml:1: source: no such setting. Did you mean"),
        ('\nsources = "lib/*.c"', "x.toml:2: sources: lib/*.c: no such file"),
        ('sources = "src"', "src is no source file"),
        ('sources = "src/*"\nexclude = "src"', "leaves no source"),
        ('sources = "src/*"\nexclude = "tests"', "tests matches none"),
        ('sources = "src/*"\ntrials = 3', "belongs to a study"),
        ('programs = "gemm"', "this is a study file"),
        ('sources = "src/*"\nformat = 2', "newer Phasewright"),
        ('sources = "src/*"\nignore = "("', "no regular expression"),
        ('sources = "src/*"\nignore = "[[:number:]]"', "there is no class [:number:]"),
        ('sources = "src/*"\nignore = "\\d"', "single quotes"),
        ('sources = "src/*"\ninputs = "data"', "x.toml:2: inputs: data: no such file"),
        ('sources = "src/*"\nrun = "p"\nargs = "1"', "goes into run"),
        ('sources = "src/*"\ncflags = "-flto"', "x.toml:2: cflags: the flag -flto"),
        ('sources = "src/*"\n[printed]\ntime = "x"', "cannot call a number 'time'"),
        (
            'sources = "src/*"\n[workloads.a]\ncflags = "-g"',
            "x.toml:3: workloads.a.cflags: belongs",
        ),
        ('sources = "src/*"\n[[workloads]]\nrun = "p"', "a table of its own"),
        ('compile_commands = "none.json"', "none.json: no such file"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text)


def test_a_database_keeps_each_files_flags_and_drops_the_builds_own(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "more.rsp").write_text("-isystem 'sys inc'")
    command = "ccache gcc -O2 -Werror -DS='\"a b\"' -I../inc @more.rsp -MD -MF a.d -oa.o -c ../a.c"
    entries = [
        {"directory": str(tmp_path / "b"), "file": "../a.c", "command": command},
        {"directory": ".", "file": "a.c", "arguments": ["cc", "-fPIC", "-c", "a.c"]},
        {
            "directory": ".",
            "file": "b.cc",
            "arguments": ["c++", "-flto", "-g", "-o", "b.o", "b.cc"],
        },
    ]
    (path := tmp_path / "compile_commands.json").write_text(json.dumps(entries), "utf-8-sig")
    assert {source: each.recorded for source, each in read_compile_commands(path).items()} == {
        tmp_path / "a.c": ('-DS="a b"', f"-I{tmp_path}/inc", "-isystem", f"{tmp_path}/b/sys inc"),
        tmp_path / "b.cc": ("-g",),
    }


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", "[1]", '[{"file": "a.c"}]', '[{"file": "a.c", "command": "\'"}]']
)
def test_a_damaged_database_or_recipe_is_refused(tmp_path, text):
    (path := tmp_path / "x.json").write_text(text)
    for reader in (read_compile_commands, Recipe.read):
        with pytest.raises(InputError, match=r"x\.json"):
            reader(path)


def test_old_c_works_from_a_database_made_for_gcc(cli):
    (cli.folder / "main.c").write_text(MAIN)
    (cli.folder / "old.c").write_text("int n;\nf(x) { return abs(x); }\n")

    def evaluated(*flags, **more):
        entries = [{"file": f, "arguments": ["gcc", *flags, "-c", f]} for f in ("main.c", "old.c")]
        (cli.folder / "compile_commands.json").write_text(json.dumps(entries))
        return cli("eval", "compile_commands.json", "--passes=O2", "--objective=size", **more)

    assert "-std=gnu89" in evaluated(status=2).stderr
    assert "-fcommon" in evaluated("-std=gnu89", status=2).stderr
    done = evaluated("-std=gnu89", "-fcommon", "-fconserve-stack")
    assert ": ok" in done.stdout
    assert "clang does not have: -fconserve-stack" in done.stderr


def test_init_writes_a_file_that_works_and_whose_comments_do_too(cli):
    (folder := cli.folder / 'é "p"').mkdir()
    for name in ("main.c", "tool.c"):
        (folder / name).write_text(MAIN)
    cli("init", folder)
    assert cli.json("eval", folder, "--passes=O2", "--objective=size")["status"] == "ok"
    with pytest.raises(InputError, match="exists, and is kept"):
        init(folder)
    path = folder / "phasewright.toml"
    for name in ("data/input.txt", "legacy/old.c"):
        (folder / name).parent.mkdir()
        (folder / name).write_text("")
    text = re.sub(r"(?m)^# (?!compile_commands)(?=\[|\S+ = )", "", path.read_text())
    path.write_text(text.replace('["*.c"]', '["**/*.c"]'))
    [resolved] = resolve(Inputs.read({"programs": path}))
    assert [each.name for each in resolved.program.workloads] == ["small", "tests"]


@pytest.mark.parametrize(
    ("text", "is_a_program"),
    [
        ("/* Use it so:\nint main(void) {}\n*/", False),
        ("#ifdef TOOL\n#if A\n#endif\nint main() {}\n#endif", False),
        ("#if defined(TOOL)\nint\nmain() {}\n#endif", False),
        ("#ifdef _WIN32\nint wmain() {}\n#else\nint main() {}\n#endif", True),
        ('char *s = "/*";\n#ifndef LIBRARY\nint main() {} /**/\n#endif', True),
    ],
)
def test_init_excludes_only_a_main_that_is_compiled(tmp_path, text, is_a_program):
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "other.c").write_text(text)
    assert ('\nexclude = ["other.c"]' in init(tmp_path).read_text()) == is_a_program


def test_flags_pasted_with_no_break_spaces_are_split(read):
    assert read('sources = "src/a.c"\ncflags = "-DA\xa0-DB"').graph.link.flags == ("-DA", "-DB")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("make all\xa0CFLAGS=-O3", "make all CFLAGS=-O3"),
        ("./configure\xa0&&\xa0make\xa0-j2", "./configure && make -j2"),
        ("make my\xa0app", "make my\xa0app"),
    ],
)
def test_a_command_pasted_with_no_break_spaces_is_split(read, typed, meant):
    assert read(f'build = "{typed}"\nrun = "./app"').graph.command == meant


@pytest.mark.parametrize(
    ("key", "value"),
    [("name", "../x"), ("name", None), ("speedup", "n/a"), ("board", 1), ("order", None)],
)
def test_a_recipe_with_a_bad_value_names_its_key(tmp_path, key, value):
    settings, level = Measurement.read({"programs": "gemm", "folder": tmp_path}), Level.O2
    good = Recipe("x", settings, "22.1.0", "", None, Assignment(level), "", level, 1.0, (1.0, 1.0))
    (path := tmp_path / "x.json").write_text(good.text(tmp_path))
    assert Recipe.read(path) == good
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(InputError, match=f"damaged: {key}: "):
        Recipe.read(path)


@pytest.mark.parametrize(
    ("key", "value"), [("options", {"a": True}), ("phases", ["gvn"]), ("codegen", 4)]
)
def test_a_recipe_with_a_bad_order_names_its_key(tmp_path, key, value):
    recipe = json.loads((ROOT / "tests/promises/formats-2/tally.recipe.json").read_text())
    recipe["assignment"]["orders"][0][key] = value
    (path := tmp_path / "x.json").write_text(json.dumps(recipe))
    with pytest.raises(InputError, match=rf"x\.json: the recipe is damaged: .*orders\.0\.{key}"):
        Recipe.read(path)
