"""Unmodified packages through tune --build, export and apply, judged from outside.

python benchmarks/real_builds.py [PACKAGE...] [--objective time|size]

It fetches Debian's source packages with apt, and carries on where it stopped.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, NamedTuple

from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.intervals import median_interval

OUT = Path(__file__).parent / "out" / "real-builds"
COMMAND = shlex.quote(str(Path(sys.executable).with_name("phasewright")))
PAIRS, DATA_BYTES = 60, 1_500_000


class Package(NamedTuple):
    debian: str
    build: str
    run: str
    tests: str
    flags: str = ""


PACKAGES = {
    "lz4": Package("lz4", "make -j2", "./lz4 -9 -c data", "make check"),
    "gzip": Package("gzip", "./configure && make -j2", "./gzip -9 -c <data", "make check"),
    "xz": Package("xz-utils", "./configure && make -j2", "src/xz/xz -2 -c data", "make check"),
    "tinyxml2": Package(
        "tinyxml2",
        "meson setup build --buildtype=release && ninja -C build -j2",
        "build/xmltest",
        "meson test -C build",
        "--ignore milli-seconds",
    ),
    "brotli": Package(
        "brotli",
        "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j2",
        "build/brotli -q 7 -c data",
        "ctest --test-dir build",
    ),
}


def shell(command: str, folder: Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, shell=True, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    if check and done.returncode:
        sys.exit(f"{command} failed in {folder}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def seconds(command: str, folder: Path) -> float:
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(command, shell=True, cwd=folder, check=True, **quiet)
    return time.perf_counter() - start


def tarball(name: str) -> Path:
    """From the Debian release that this machine installs from."""
    folder = OUT / "sources"
    if not (found := sorted(folder.glob(f"{name}_*.orig.tar.?z"))):
        (folder / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        form = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI)"
        listed = f"apt-get indextargets --format '{form} $(CODENAME) main' 'Label: Debian'"
        (folder / "sources.list").write_text(shell(listed, folder).stdout.splitlines()[0])
        places = "Etc::SourceList=$PWD/sources.list Etc::SourceParts=- State::Lists=$PWD/lists"
        apt = "apt-get " + " ".join(f"-o Dir::{each}" for each in (*places.split(), "Cache=$PWD"))
        shell(f"{apt} update && {apt} source --download-only {name}", folder)
        found = sorted(folder.glob(f"{name}_*.orig.tar.?z"))
    return found[0]


def unpacked(name: str, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shell(f"tar xf {shlex.quote(str(tarball(name)))} --strip-components=1", folder)
    return folder


def fresh(package: Package, folder: Path) -> Path:
    """With gzip's sources as its data."""
    if not (data := OUT / "data").exists():
        sources = sorted(unpacked("gzip", OUT / "text").rglob("*.[ch]"))
        data.write_bytes(b"".join(map(Path.read_bytes, sources))[:DATA_BYTES])
    shutil.copy(data, unpacked(package.debian, folder))
    return folder


def loaded_bytes(folder: Path, binaries: list[str]) -> int:
    """Text and data, by binutils."""
    rows = shell(shlex.join(["size", *binaries]), folder).stdout.splitlines()[1:]
    return sum(int(cell) for row in rows for cell in row.split()[:2])


def timed_apart(run: str, own: Path, tuned: Path) -> list[float]:
    """The median speedup of pairs in a random order, and its interval."""
    coin, ratios = Random(0), []
    for _ in range(PAIRS):
        taken = {folder: seconds(run, folder) for folder in coin.sample([own, tuned], 2)}
        ratios.append(taken[own] / taken[tuned])
    return [median(ratios), *median_interval(ratios)]


def by_clang(package: Package, level: str, folder: Path) -> float:
    """Seconds for the build with clang at that level in the place of every compiler."""
    stand_ins, clang = folder.with_name("clang"), find_toolchain(None).clang
    stand_ins.mkdir(exist_ok=True)
    own = "--no-default-config --sysroot=/ --gcc-toolchain=/usr --target=$HOSTTYPE-linux-gnu"
    own = own.replace("$HOSTTYPE", os.uname().machine)
    for name in ("cc", "gcc", "c++", "g++"):
        mode = "--driver-mode=g++" * ("+" in name)
        (stand_ins / name).write_text(f'#!/bin/sh\nexec {clang} {mode} {own} "$@" -{level}\n')
        (stand_ins / name).chmod(0o755)
    return seconds(f"export PATH={stand_ins}:$PATH; {package.build}", fresh(package, folder))


def measured(name: str, objective: str, trials: int) -> dict[str, Any]:
    package, top = PACKAGES[name], OUT / f"{name}-{objective}"
    # Their names are equally long, since a build may write its folder into a binary.
    tuned, own, build = fresh(package, top / "tuned"), top / "plain", shlex.quote(package.build)
    start = time.perf_counter()
    tune = f"tune --build {build} --run {shlex.quote(package.run)} {package.flags} --name s --json"
    tune += " --no-lto --no-pgo --scope hot"
    study = shell(f"{COMMAND} {tune} --objective {objective} --trials {trials}", tuned)
    [result], minutes = json.loads(study.stdout)["results"], (time.perf_counter() - start) / 60
    shell(f"{COMMAND} export s -o s.recipe.json", tuned)
    apply, start = f"{COMMAND} apply s.recipe.json --json -- sh -c", time.perf_counter()
    applied = json.loads(shell(f"{apply} {build}", tuned).stdout)
    applying, level = time.perf_counter() - start, result["assignment"]["standard"]
    shell(package.build, fresh(package, own))
    [footprint] = result["footprints"].values()
    sizes = [loaded_bytes(folder, footprint["binaries"]) for folder in (own, tuned)]
    is_size = objective == "size"
    return {
        "minutes": minutes,
        "standard": level,
        "search": result["speedup"],
        "claimed": [result["own"]["speedup"], *result["own"]["interval"]],
        "referee": [sizes[0] / sizes[1]] if is_size else timed_apart(package.run, own, tuned),
        "applied": applied,
        "apply": None if level == "own" else applying / by_clang(package, level, top / "other"),
        "tests": not shell(f"{apply} {shlex.quote(package.tests)}", tuned, False).returncode,
    }


def show(rows: dict[str, dict[str, Any]]) -> None:
    def gain(values: list[float]) -> str:
        spread = len(set(values)) > 1
        return f"{values[0]:.3f}x" + (" ({:.3f} to {:.3f})".format(*values[1:]) if spread else "")

    print("| Package | Level | Search | Claimed | Referee | Files | `apply` | Tests | Minutes |")
    print("|---" * 9 + "|")
    for name, row in rows.items():
        files = "{tuned} of {files}".format(**row["applied"])
        files += f", {len(row['applied']['stale'])} stale" * bool(row["applied"]["stale"])
        cells = [name, row["standard"], gain([row["search"]]), gain(row["claimed"])]
        cells += gain(row["referee"]), files, f"{row['apply']:.2f}x" if row["apply"] else ""
        cells += "pass" if row["tests"] else "FAIL", f"{row['minutes']:.1f}"
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(PACKAGES))
    parser.add_argument("--objective", choices=("time", "size"), action="append")
    parser.add_argument("--trials", type=int, default=60)
    given, rows = parser.parse_args(), {}
    os.environ["CCACHE_DISABLE"] = "1"  # Meson uses it unasked
    OUT.mkdir(parents=True, exist_ok=True)
    for objective in given.objective or ("time", "size"):
        for name in given.packages:
            if not (file := OUT / f"{name}-{objective}-{given.trials}.json").exists():
                file.write_text(json.dumps(measured(name, objective, given.trials)))
            rows[f"{name}, {objective}"] = json.loads(file.read_text())
    show(rows)


if __name__ == "__main__":
    main()
