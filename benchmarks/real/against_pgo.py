"""Five minutes of tuning on ten packages, against PGO with LTO, by an independent referee.

    python benchmarks/real/against_pgo.py [PACKAGE...] [--time 5m] [--out NAME] [--with FLAGS]

Each step leaves a file, so a stopped run carries on. `--with` adds flags to tune, for an ablation.
"""

import argparse
import json
import os
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import psutil
from packages import JUDGED, OUT, PACKAGES, PHASEWRIGHT, SEEN, UNSEEN, fresh, kept, shell
from rivals import GCC, LEVELS, OWN, STANDARDS, build_rivals, rival
from stopwatch import speedup, timings

Row = dict[str, Any]
TO_CHOOSE, TO_JUDGE, LATER_ROUNDS, LATER_TIMES = 15, 100, 100, 3


def tuned(name: str, folder: Path, flags: str) -> Row:
    """With nothing compiled before. The clock starts when the package's own build has ended."""
    package = PACKAGES[name]
    shell(f"{PHASEWRIGHT} cache clear compiled", fresh(package, folder), check=False)
    words = shlex.join(["--build", package.build, "--run", package.run, "--name", "s", "--json"])
    command = f"exec {PHASEWRIGHT} tune {words} {flags} >study.json 2>study.log"
    process, peak, began = psutil.Popen(command, shell=True, cwd=folder), 0, 0.0
    while process.poll() is None:
        if not began and "watching it run" in _text_of(folder / "study.log"):
            began = time.monotonic()
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(True))))
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            process.wait(1)
    seconds = time.monotonic() - began
    if process.returncode:
        raise SystemExit(_text_of(folder / "study.log"))
    [result] = json.loads((folder / "study.json").read_text())["results"]
    shell(f"{PHASEWRIGHT} export s -o s.recipe.json", folder)
    apply = f"{PHASEWRIGHT} apply s.recipe.json --json -- sh -c"
    applied = json.loads(shell(f"{apply} {shlex.quote(package.build)}", folder).stdout)
    keys = "own", "baseline", "speedup", "binaries", "changes", "shares", "confirmation"
    return {key: result[key] for key in keys} | {
        "search": result["seconds"],
        "seconds": seconds,
        "megabytes": peak / 2**20,
        "applied": applied,
    }


def _text_of(file: Path) -> str:
    return file.read_text() if file.exists() else ""


def best_rivals(name: str) -> dict[str, str]:
    """They are chosen on other runs than they are compared on."""
    build_rivals(name)
    kinds = [OWN, *STANDARDS]
    for rounds in (TO_CHOOSE, 3 * TO_CHOOSE):  # the second time, only the close ones
        times = timings(PACKAGES[name].run, {k: rival(name, k) for k in kinds}, UNSEEN, rounds)
        usual = {**times, "": list(map(median, zip(*times.values(), strict=True)))}
        kinds.sort(key=partial(speedup, usual, over=""), reverse=True)
        levels = [kind for kind in kinds if kind in LEVELS]
        kinds = list(dict.fromkeys([*kinds[:4], *levels[:2]]))
    return {"own": OWN, "level": levels[0], "standard": kinds[0], "gcc": GCC}


def judged(name: str, folder: Path) -> Row:
    kinds = kept(OUT / name / "rivals.json", partial(best_rivals, name))
    folders = {role: rival(name, kind) for role, kind in kinds.items()}
    times = timings(PACKAGES[name].run, folders | {"tuned": folder}, UNSEEN, TO_JUDGE)
    return {"kinds": kinds, "over": {role: speedup(times, "tuned", role) for role in kinds}}


def timed_later(name: str, folder: Path) -> float:
    """On the input that the interval speaks for."""
    folders = {"own": rival(name, OWN), "tuned": folder}
    return speedup(timings(PACKAGES[name].run, folders, SEEN, LATER_ROUNDS), "tuned", "own")


def passes_its_tests(name: str, folder: Path) -> bool:
    command = f"{PHASEWRIGHT} apply s.recipe.json -- {PACKAGES[name].tests} >tests.log 2>&1"
    return not shell(command, folder, check=False).returncode


def inside(row: Row) -> list[bool]:
    """Where nothing was claimed, there is no interval."""
    low, high = row["own"]["interval"]
    return [low <= each <= high for each in row["later"] if low < high]


def show(rows: Mapping[str, Row]) -> None:
    def cells(label: str, own: Sequence[Row], *more: str) -> str:
        over = (
            geometric_mean(r["over"][k] for r in own) for k in ("own", "level", "standard", "gcc")
        )
        rate = geometric_mean(60 * max(r["binaries"], 1) / r["seconds"] for r in own)
        outside = sum(1 - r["search"] / r["seconds"] for r in own) / len(own)
        hits = [each for row in own for each in inside(row)]
        figures = *(f"{each:.3f}x" for each in over), f"{rate:.0f}", f"{outside:.0%}"
        figures += f"{max(r['megabytes'] for r in own):,.0f}", f"{sum(hits)} of {len(hits)}"
        return f"| {' | '.join([label, *figures, *more])} |"

    headings = "Package", "Over own", "Over the level", "Over the best standard", "Over GCC's"
    headings += "Binaries a minute", "Outside the search", "MB", "Inside the interval"
    print(f"| {' | '.join(headings)} | Best standard | Start | Search | Seconds |")
    print("|---" * (len(headings) + 4) + "|")
    for name, row in rows.items():
        kinds = f"`{row['kinds']['standard']}`", f"`{row['baseline']}`"
        print(cells(name, [row], *kinds, f"{row['speedup']:.3f}x", f"{row['seconds']:.0f}"))
    print(cells("all", list(rows.values()), "", "", "", ""))
    for name, row in rows.items():
        if row["applied"]["stale"] or row["applied"]["unused"]:
            print(f"{name}: apply did not build what was measured: {row['applied']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(JUDGED))
    parser.add_argument("--time", default="5m")
    parser.add_argument("--out", default="default")
    parser.add_argument("--with", dest="flags", default="")
    given, rows = parser.parse_args(), {}
    os.environ["CCACHE_DISABLE"] = "1"
    folders = {name: OUT / name / given.out.ljust(12, "-") for name in given.packages}
    results = OUT / "results" / given.out
    for name, folder in folders.items():
        flags = f"--time {given.time} {given.flags}"
        rows[name] = kept(results / f"{name}.json", partial(tuned, name, folder, flags))
        rows[name] |= kept(results / f"{name}.judged.json", partial(judged, name, folder))
    for turn in range(LATER_TIMES):  # minutes apart, and in turn
        for name, folder in folders.items():
            later = kept(results / f"{name}.{turn}.json", partial(timed_later, name, folder))
            rows[name].setdefault("later", []).append(later)
    show(rows)
    for name in (name for name in folders if PACKAGES[name].tests):  # last, since they build
        passed = kept(
            results / f"{name}.tests.json", partial(passes_its_tests, name, folders[name])
        )
        print(f"{name} {'passes' if passed else 'FAILS'} its own tests under apply")


if __name__ == "__main__":
    main()
