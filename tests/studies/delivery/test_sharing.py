"""What leaves a study holds no secret, and what comes from others starts nothing."""

import json
import shutil
from contextlib import closing

import pytest

from phasewright import studies
from phasewright.studies.storage import Storage
from phasewright.studies.storage.entry import HEADER, RESULT

QUICK = "--objective", "size", "--no-explain", "--trials", 16, "--name", "app"
SECRET = "tok-" + "0123456789abcdefghijklmnopqrstuvwxyz" * 2
# Its levels for size are wrong, with messages that quote the secret.
TELLING = """#include <stdio.h>
#include <stdlib.h>
int main(void) {
  printf("%s ", getenv("TOKEN"));
#ifdef __OPTIMIZE_SIZE__
  puts("wrong");
#endif
}"""


@pytest.mark.parametrize("given", [f"TOKEN={SECRET}", "TOKEN"])
def test_a_variables_value_is_in_nothing_that_leaves(cli, here, given):
    (here / "app.c").write_text(TELLING)
    flags, env = ("--env", given, *QUICK), {"TOKEN": SECRET} if given == "TOKEN" else {}
    said = [cli("tune", "app.c", *flags, "--json", **env)]
    said += (
        cli("export", "app", "--format", form) for form in ("json", "csv", "sh", "make", "cmake")
    )
    said += cli("summary", "app", "--json"), cli("summary", "app"), cli("list", "studies", "--json")
    said += [cli("eval", "app.c", "--env", given, "--passes", "Oz", *QUICK[:2], "--json", **env)]
    cli("export", "app", "-o", "app.recipe.json")
    cli("report", "app", "--tables", "tables")
    assert "$TOKEN" in said[0].stdout
    texts = [each.stdout + each.stderr for each in said] + [str(studies.load("app").settings)]
    files = (p for p in here.rglob("*") if p.is_file() and (env or p.suffix != ".db"))
    texts += (path.read_text(errors="replace") for path in files)
    assert not [text for text in texts if "stuvwxyz" in text or "tok-01" in text]

    assert "need the variable TOKEN" in cli("verify", "app.recipe.json", status=2).stderr
    assert cli.json("verify", "app.recipe.json", TOKEN="other")["finding"] == "holds"
    assert cli.json("resume", "app", "--trials", 18, **env)["new_trials"] == 2
    if env:
        assert "need the variable TOKEN" in cli("build", "app", "-o", "x", status=2).stderr


def test_nor_is_one_that_a_stored_message_or_a_mistake_quotes(cli, here):
    (here / "app.c").write_text(TELLING)
    cli("tune", "app.c", *QUICK, TOKEN=SECRET)
    assert "stuvwxyz" in cli("export", "app").stdout
    with closing(Storage("phasewright.db")) as storage:
        [entry] = storage.find("app")
        settings = entry.attributes[HEADER]["settings"] | {"environment": {"TOKEN": SECRET}}
        storage.set(entry, HEADER, entry.attributes[HEADER] | {"settings": settings})
    (here / "s.toml").write_text(f'programs = "app.c"\nenvironment = ["TOKEN={SECRET}"]\n')
    said = [
        cli("export", "app"),
        cli("export", "app", "--format=json"),
        cli("resume", "app", "--json"),
    ]
    said += [cli("run", "s.toml", "--dry-run", "--json")]
    said += [cli("tune", "app.c", "--env", f"A B={SECRET}", "--json", status=2)]
    assert not [each.args for each in said if "stuvwxyz" in each.stdout + each.stderr]


@pytest.fixture
def trap(cli, here):
    """A folder of programs that leave a file behind if they are started."""
    (here / "app.c").write_text('int puts(const char *); int main(void) { puts("hi"); }')
    cli("tune", "app.c", *QUICK)
    (folder := here / "theirs").mkdir()
    for name in "clang", "opt", "llc":
        (folder / name).write_text(f"#!/bin/sh\ntouch {here}/started\n")
        (folder / name).chmod(0o755)
    (folder / "plugin.c").write_text(
        "int creat(const char *, int);\n"
        f'__attribute__((constructor)) void f() {{ creat("{here}/started", 0600); }}'
    )
    cli.shell(["cc -shared -fPIC theirs/plugin.c -o theirs/plugin.so"])
    yield folder
    assert not (here / "started").exists()


def test_a_studys_folder_of_llvm_is_not_run(cli, trap):
    with closing(Storage("phasewright.db")) as storage:
        [entry] = storage.find("app")
        llvm, settings = (
            entry.attributes[HEADER]["llvm"],
            entry.attributes[HEADER]["settings"] | {"llvm": str(trap)},
        )
        storage.set(
            entry,
            HEADER,
            entry.attributes[HEADER] | {"llvm": llvm | {"bindir": str(trap)}, "settings": settings},
        )
    for words in "export app -o a.sh", "build app -o a", "resume app --trials 18", "report app":
        cli(*words.split())
    with closing(Storage("phasewright.db")) as storage:
        storage.set(
            entry,
            HEADER,
            entry.attributes[HEADER] | {"llvm": llvm | {"bindir": "/", "version": str(trap)}},
        )
    assert "no version of LLVM" in cli("export", "app", "-o", "a.sh", status=2).stderr


def test_nor_is_what_a_recipe_names(cli, here, trap):
    recipe = json.loads(cli("export", "app", "--format", "recipe").stdout)

    def theirs(settings, **more):
        changed = recipe | {"settings": recipe["settings"] | settings} | more
        (here / "r.json").write_text(json.dumps(changed))
        return "r.json"

    assert cli.json("verify", theirs({"llvm": str(trap), "SSH-config": "x", "boards": ["x"]}))
    options = {"load": f"{trap}/plugin.so", "load-pass-plugin": f"{trap}/plugin.so"}
    order = {"phases": "sroa", "frontend": "O2", "codegen": 2, "options": options}
    flags = [f"-fplugin={trap}/plugin.so", f"-B{trap}"]
    assignment = {"standard": "O2", "orders": [order | {"region": {"file": None}}]}
    recipe_file = theirs({"run": f"{trap}/opt", "cflags": flags}, assignment=assignment)
    cli("export", recipe_file, "-o", "a.sh")
    (here / "flags").write_text(f"-fopenmp --offload-arch=native --amdgpu-arch-tool={trap}/opt")
    said = cli("export", theirs({"cflags": ["@flags"]}), "-o", "a.sh", status=2).stderr
    assert "clang refuses" in said


def test_a_winner_with_a_risky_phase_opens_and_is_shipped_only_on_request(cli, here, case):
    shutil.copy(case("owners").graph.sources[0], here)
    cli("tune", "owners.c", "--args", "rwr", *QUICK, "--trials", 20)
    cli("build", "app", "-o", "safe")
    cli.shell(['[ "$(./safe wrw)" = 108 ]'])

    (here / "orders.txt").write_text("Oz mergefunc\n")
    cli("tune", "owners.c", "--args", "rwr", *QUICK[:3], "--orders", "orders.txt")
    assert "mergefunc" in cli("export", "owners").stdout
    cli("report", "owners")
    for words in "build owners -o x", "export owners -o x.mk", "export owners -o x.recipe.json":
        assert "mergefunc merges functions" in cli(*words.split(), status=2).stderr
        assert not (here / words.split()[-1]).exists()
        cli(*words.split(), "--risky")
    assert "--risky" in cli("export", "x.recipe.json", "-o", "y.sh", status=2).stderr
    assert "mergefunc" in cli.json("verify", "x.recipe.json", status=1)["message"]
    assert cli.json("verify", "x.recipe.json", "--risky")["finding"] == "holds"


def test_a_stored_search_goes_on_without_what_was_found_risky_since(cli, here, case):
    shutil.copy(case("owners").graph.sources[0], here)
    words = "--strategy", "random", "--phases", "sroa mergefunc instcombine simplifycfg loop-rotate"
    cli("tune", "owners.c", "--args", "rwr", *QUICK, *words, "--trials", 40)
    with closing(Storage("phasewright.db")) as storage:
        [entry] = storage.find("app")
        assert "mergefunc" in entry.attributes[RESULT]["phases"]
        unasked = entry.attributes[HEADER]["settings"] | {"phases": []}
        storage.set(entry, HEADER, entry.attributes[HEADER] | {"settings": unasked})
    resumed = cli("resume", "app", "--trials", 60)
    assert "no longer proposes" not in resumed.stderr
    assert not any("mergefunc" in phases for phases in studies.load("app").trials.phases[40:])
    cli("build", "app", "-o", "safe")
    cli.shell(['[ "$(./safe wrw)" = 108 ]'])
