"""Five packages with four build systems through tune --build, export and apply, for size.

    python benchmarks/real/sizes.py [PACKAGE...]

A stopped run carries on.
"""

import argparse
import json
import os
import shlex
import time
from functools import partial
from pathlib import Path
from typing import Any

from packages import OUT, PHASEWRIGHT, Package, fresh, kept, shell
from rivals import stand_ins

PACKAGES = {
    "lz4": Package("lz4", "make -j2", "./lz4 -9 -c data", "make check"),
    "gzip": Package("gzip", "./configure && make -j2", "./gzip -9 -c <data", "make check"),
    "xz": Package("xz-utils", "./configure && make -j2", "src/xz/xz -2 -c data", "make check"),
    "tinyxml2": Package(
        "tinyxml2",
        "meson setup build --buildtype=release && ninja -C build -j2",
        "build/xmltest",
        "meson test -C build",
    ),
    "brotli": Package(
        "brotli",
        "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j2",
        "build/brotli -q 7 -c data",
        "ctest --test-dir build",
    ),
}


def loaded_bytes(folder: Path, binaries: list[str]) -> int:
    """Text and data, by binutils."""
    rows = shell(shlex.join(["size", *binaries]), folder).stdout.splitlines()[1:]
    return sum(int(cell) for row in rows for cell in row.split()[:2])


def timed(command: str, folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    said = shell(command, folder).stdout
    return time.perf_counter() - start, said


def measured(name: str, trials: int) -> dict[str, Any]:
    package, top = PACKAGES[name], OUT / "sizes" / name
    # Their names are equally long, since a build may write its folder into a binary.
    tuned, own, other = (fresh(package, top / each) for each in ("tuned", "plain", "other"))
    words = "--build", package.build, "--run", package.run, "--ignore", "milli-seconds"
    flags = f"--objective size --trials {trials} --no-lto --scope hot --name s --json"
    seconds, study = timed(f"{PHASEWRIGHT} tune {shlex.join(words)} {flags}", tuned)
    [result] = json.loads(study)["results"]
    shell(f"{PHASEWRIGHT} export s -o s.recipe.json", tuned)
    apply, level = f"{PHASEWRIGHT} apply s.recipe.json --json -- sh -c", result["baseline"]
    applying, applied = timed(f"{apply} {shlex.quote(package.build)}", tuned)
    by_clang, _ = timed(f"export PATH={stand_ins(level, '', other)}; {package.build}", other)
    shell(package.build, own)
    [footprint] = result["footprints"].values()
    before, after = (loaded_bytes(folder, footprint["binaries"]) for folder in (own, tuned))
    gains = result["speedup"], result["own"]["speedup"], before / after, applying / by_clang
    failed = shell(f"{apply} {shlex.quote(package.tests)}", tuned, check=False).returncode
    return {"level": level, "gains": gains, "failed": failed, "seconds": seconds} | json.loads(
        applied
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(PACKAGES))
    parser.add_argument("--trials", type=int, default=60)
    given = parser.parse_args()
    os.environ["CCACHE_DISABLE"] = "1"  # Meson uses it unasked
    print("| Package | Level | Search | Claimed | Referee | `apply` | Files | Tests | Minutes |")
    print("|---" * 9 + "|")
    for name in given.packages:
        file = OUT / "results" / "sizes" / f"{name}-{given.trials}.json"
        row = kept(file, partial(measured, name, given.trials))
        files = f"{row['tuned']} of {row['files']}, {len(row['stale'])} stale"
        cells = name, row["level"], *(f"{each:.3f}x" for each in row["gains"]), files
        cells += "FAIL" if row["failed"] else "pass", f"{row['seconds'] / 60:.1f}"
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
