"""How many distinct binaries a minute does release 1.0 time on the same packages and workloads?

    python benchmarks/real/release_rate.py

It has no --build, so it gets each package's sources and macros in a project file. The minutes are
those of its whole command, as in against_pgo.py, whose results this is set beside.
"""

import json
import os
import shlex
import sys
import time
from functools import partial
from pathlib import Path

from packages import JUDGED, OUT, fresh, kept, shell

RELEASE = "47e6fae"
# What makes the sources, where the program goes, its sources, and its flags.
PROJECTS = {
    "zlib": ("./configure --static", "minigzip", ["*.c", "test/minigzip.c"], "-I. -DHAVE_HIDDEN"),
    "lua": ("rm src/luac.c", "src/lua", ["src/*.c"], "-std=gnu99 -DLUA_COMPAT_5_3 -DLUA_USE_LINUX"),
    "sqlite": (
        "./configure --disable-tcl && make sqlite3.c shell.c",
        *("sqlite3", ["sqlite3.c", "shell.c"], "-I. -DNDEBUG"),
    ),
}


def released() -> str:
    """The command, from that commit's tree."""
    if not (tree := OUT / "release" / "phasewright").exists():
        tree.mkdir(parents=True)
        shell(
            f"git archive {RELEASE} | tar x -C {shlex.quote(str(tree))}", Path(__file__).parents[2]
        )
    steps = f"import sys; sys.path.insert(0, {str(tree.parent)!r})"
    steps += "; import phasewright.studies.cli as c; assert 'release' in c.__file__; c.main()"
    return shlex.join([sys.executable, "-c", steps])


def rate(name: str) -> dict[str, float]:
    prepare, executable, sources, flags = PROJECTS[name]
    shell(prepare, folder := fresh(JUDGED[name], OUT / name / "release"))
    keys = {"executable": executable, "sources": sources, "cflags": flags, "run": JUDGED[name].run}
    keys["inputs"] = ["data", "mixed.lua", "mixed.sql"]
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    (folder / "phasewright.toml").write_text("".join(lines))
    command = f"{released()} tune phasewright.toml --time 5m --no-explain --json"
    began = time.monotonic()
    [result] = json.loads(shell(command, folder).stdout)["results"]
    return {"binaries": result["binaries"], "seconds": time.monotonic() - began}


def main() -> None:
    os.environ["CCACHE_DISABLE"] = "1"
    print(f"| Package | {RELEASE} | Now | Ratio |\n|---|---|---|---|")
    for name in PROJECTS:
        then = kept(OUT / "results" / "release" / f"{name}.json", partial(rate, name))
        now = json.loads((OUT / "results" / "default" / f"{name}.json").read_text())
        before, after = (60 * each["binaries"] / each["seconds"] for each in (then, now))
        print(f"| {name} | {before:.1f} | {after:.1f} | {after / before:.1f}x |")


if __name__ == "__main__":
    main()
