"""Five minutes of tuning for size, against the smallest standard build that a referee makes.

    python benchmarks/real/smallest.py cortex-m4|rv32imac|x86-64 [NAME...] [--twice]

The referee runs each project's own build with GCC -Os and with clang -Oz, with and without LTO, and
measures those and what `apply` builds with binutils' `size`. With `--twice` the study is run again,
and the images are compared. `--save-restore` gives RV32's rivals that flag, which the search may
turn on too. A stopped run carries on.
"""

import argparse
import json
import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from embedded import CHIPS, LIBRARIES, fresh_image
from packages import JUDGED, OUT, PHASEWRIGHT, fresh, kept, shell
from rivals import stand_ins

from phasewright.evaluator.llvm.installer import install_packages
from phasewright.evaluator.llvm.toolchain import find_toolchain

HOST = "x86-64"
RIVALS = "gcc-Os", "gcc-Os+lto", "Oz", "Oz+lto"
_QEMU = {
    "cortex-m4": "qemu-system-arm -M mps2-an386",
    "rv32imac": "qemu-system-riscv32 -M virt -bios none",
}


class Subject(NamedTuple):
    """`rival` builds a fresh folder in one of the `RIVALS` ways."""

    fresh: Callable[[Path], Path]
    build: str
    run: str
    settings: str
    rival: Callable[[str, Path], object]


def library(name: str, target: str, flags: str) -> Subject:
    """Its rivals get the `flags`."""
    run = f"{_QEMU[target]} -display none -semihosting-config enable=on,arg= -kernel test.elf 2>&1"
    settings = "--objective flash --self-checking"
    fresh_one, rival = partial(fresh_image, name, target), partial(_firmware_rival, target, flags)
    return Subject(fresh_one, "make -j2", f"{run} </dev/null", settings, rival)


def package(name: str) -> Subject:
    own = JUDGED[name]

    def rival(kind: str, folder: Path) -> None:
        shell(f"export PATH={stand_ins(kind, '', folder)}; {own.build}", folder)

    settings = f"--objective size --run {shlex.quote(own.run)}"
    return Subject(partial(fresh, own), own.build, own.run, settings, rival)


def _firmware_rival(target: str, flags: str, kind: str, folder: Path) -> None:
    chip, lto = CHIPS[target], " -flto" * ("lto" in kind)
    if kind.startswith("gcc"):
        shell(f"make LEVEL='-Os{lto} {flags}'", folder)
        return
    clang = f"{find_toolchain().clang} --target={chip.triple} -fomit-frame-pointer"
    clang += f" -isystem /usr/lib/picolibc/{chip.prefix}/include -ftls-model=local-exec"
    clang += " -fshort-enums -mfloat-abi=soft" * chip.triple.startswith("arm")
    make = f"make CC='{clang}{lto} {flags}' LEVEL=-Oz"
    if not lto:
        shell(make, folder)
        return
    # lld does the LTO. GNU ld, which makes smaller images of these, then links its object.
    lld = install_packages("lld", "LLVM's linker", ["lld"]) / "bin" / "ld.lld"
    joining = f"{lld} -e main --unresolved-symbols=ignore-all --lto-obj-path=joined.o"
    shell(f"{make} LD=true && {joining} $(find . -name '*.o') -o /dev/null", folder)
    shell("make SOURCES=joined.c", folder)


def weighed(folder: Path, binaries: list[str]) -> dict[str, int]:
    """`flash` is text and data, and `code` the sections of instructions."""
    rows = shell(shlex.join(["size", *binaries]), folder).stdout.splitlines()[1:]
    sections = shell(shlex.join(["size", "-G", *binaries]), folder).stdout.splitlines()[1:]
    return {
        "flash": sum(int(cell) for row in rows for cell in row.split()[:2]),
        "code": sum(int(row.split()[0]) for row in sections),
    }


def tuned(subject: Subject, folder: Path) -> dict[str, Any]:
    words = f"--build {shlex.quote(subject.build)} {subject.settings} --time 5m --name s --json"
    began = time.perf_counter()
    [result] = json.loads(shell(f"{PHASEWRIGHT} tune {words}", subject.fresh(folder)).stdout)[
        "results"
    ]
    seconds = time.perf_counter() - began
    shell(f"{PHASEWRIGHT} export s -o s.recipe.json", folder)
    apply = f"{PHASEWRIGHT} apply s.recipe.json --json -- sh -c {shlex.quote(subject.build)}"
    stale = json.loads(shell(apply, folder).stdout)["stale"]
    [binaries] = (each["binaries"] for each in result["footprints"].values())
    dump = (f"readelf -x .text -x .rodata -x .data {shlex.quote(each)}" for each in binaries)
    return {
        **{key: result[key] for key in ("trials", "stopped", "statuses", "baseline")},
        **weighed(folder, binaries),
        "claimed": result["metrics"][result["objective"]],
        "frames": [each["bytes"] for each in (result["breakdown"] or {}).get("frames", ())],
        "binaries": binaries,
        "stale": stale,
        "seconds": seconds,
        "output": shell(f"({subject.run}) | sha256sum", folder).stdout,
        "image": shell(f"({'; '.join(dump)}) | sha256sum", folder).stdout,
    }


def refereed(subject: Subject, top: Path, binaries: list[str]) -> dict[str, dict[str, Any]]:
    """All folders have paths of one length, since a build may write its own into a binary."""

    def one(kind: str) -> tuple[str, dict[str, Any]]:
        folder = subject.fresh(top / kind.ljust(12, "_"))
        shell(subject.build, folder) if kind == "own" else subject.rival(kind, folder)
        output = shell(f"({subject.run}) | sha256sum", folder).stdout
        found = weighed(folder, binaries) | {"output": output}
        shutil.rmtree(folder)
        return kind, found

    with ThreadPoolExecutor(2) as pool:
        return dict(pool.map(one, ("own", *RIVALS)))


def rows(target: str, names: list[str], twice: bool, flags: str) -> Iterator[tuple[float, float]]:
    for name in names:
        subject = package(name) if target == HOST else library(name, target, flags)
        top, log = OUT / "smallest" / target / name, OUT / "results" / "smallest" / target
        ours = kept(log / f"{name}.json", partial(tuned, subject, top / "tuned_______"))
        rivals = kept(
            log / f"{name}-rivals{flags}.json", partial(refereed, subject, top, ours["binaries"])
        )
        best = min(rivals, key=lambda kind: rivals[kind]["flash"])
        ratios = [ours[k] / min(each[k] for each in rivals.values()) for k in ("flash", "code")]
        is_right = ours["output"] == rivals["own"]["output"] and not ours["stale"]
        is_right &= ours["claimed"] == ours["flash"]
        cells = name, f"{rivals['own']['flash']:,}", best, f"{rivals[best]['flash']:,}"
        cells += f"{ours['flash']:,}", *(f"{each - 1:+.1%}" for each in ratios)
        cells += " to ".join(map(str, ours["frames"])), f"{ours['trials']} ({ours['stopped']})"
        cells += f"{ours['seconds'] / 60:.1f}", "yes" if is_right else "NO"
        if twice:
            again = kept(log / f"{name}-again.json", partial(tuned, subject, top / "again_______"))
            cells += ("the same" if again["image"] == ours["image"] else "DIFFERS",)
        print(f"| {' | '.join(cells)} |", flush=True)
        yield ratios[0], ratios[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=[*CHIPS, HOST])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--twice", action="store_true")
    parser.add_argument("--save-restore", action="store_const", const="-msave-restore", default="")
    given = parser.parse_args()
    os.environ["CCACHE_DISABLE"] = "1"
    names = given.names or list(JUDGED if given.target == HOST else LIBRARIES)
    print(
        "| Project | Own | Smallest rival | Its bytes | Tuned | Change | In code | Largest frame |",
        end="",
    )
    print(" Trials | Minutes | Right and as claimed |")
    ratios = rows(given.target, names, given.twice, given.save_restore)
    flash, code = map(geometric_mean, zip(*ratios, strict=True))
    print(f"By geometric mean: {flash - 1:+.1%}, and {code - 1:+.1%} in code.")


if __name__ == "__main__":
    main()
