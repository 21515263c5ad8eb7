"""The builds to beat, made by each package's own build with other compilers on PATH.

They share only clang with Phasewright: LTO is lld's or GCC's, and so are the profiles.
"""

import os
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from packages import OUT, PACKAGES, fresh, shell

from phasewright.evaluator.llvm.installer import install_packages
from phasewright.evaluator.llvm.system import system_flags
from phasewright.evaluator.llvm.toolchain import find_toolchain

LEVELS = "O2", "O3", "Os"
STANDARDS = *LEVELS, *(lv + more for lv in LEVELS[:2] for more in ("+lto", "+pgo", "+lto+pgo"))
OWN, GCC = "own", "gcc+lto+pgo"


def build_rivals(name: str) -> None:
    """Two at a time, since much of a build keeps one core busy. Profiles are made first."""
    first = GCC, *(f"{level}+pgo" for level in LEVELS[:2])
    rival(name, OWN)  # which fetches what they share
    with ThreadPoolExecutor(2) as pool:
        for kinds in (first, STANDARDS):
            list(pool.map(partial(rival, name), kinds))


def rival(name: str, kind: str) -> Path:
    """Its folder. It is built once. All such folders have paths of one length."""
    package, folder = PACKAGES[name], OUT / name / kind.ljust(12, "_")
    if (done := folder / "built").exists():
        return folder
    counts = OUT / name / f"counts-{kind[:3]}"
    if "pgo" in kind and not (counts / "done").exists():
        path = stand_ins(kind, f"-fprofile-generate={counts}", folder)
        shell(f"export PATH={path}; {package.build}", fresh(package, folder))
        shutil.rmtree(counts, ignore_errors=True)  # of what the build itself ran
        shell(f"({package.run}) >/dev/null", folder)
        if kind != GCC:
            merge = find_toolchain().tool("llvm-profdata")
            shell(f"{merge} merge *.profraw -o default.profdata", counts)
        (counts / "done").touch()
    path = stand_ins(kind, f"-fprofile-use={counts}" * ("pgo" in kind), folder)
    shell(f"export PATH={path}; {package.build}", fresh(package, folder))
    done.touch()
    return folder


def stand_ins(kind: str, profile: str, folder: Path) -> str:
    """A PATH on which each compiler adds the flags of that kind."""
    shutil.rmtree(tools := folder.with_name(f"bin-{kind}"), ignore_errors=True)
    tools.mkdir(parents=True)
    llvm, lto = find_toolchain(), "lto" in kind
    lld = install_packages("lld", "LLVM's linker", ["lld"]) / "bin" / "ld.lld"
    lines = {}
    for name in () if kind == OWN else ("cc", "gcc", "c++", "g++"):
        if kind == GCC:  # at the package's own level
            lines[name] = f'{shutil.which(name)} "$@" -flto {profile} -w -Wno-coverage-mismatch'
            continue
        if kind.startswith("gcc-"):
            lines[name] = f'{shutil.which(name)} "$@" -{kind[4:6]} {"-flto" * lto} -w'
            continue
        clang = [str(llvm.clang), *["--driver-mode=g++"] * ("+" in name), *system_flags(llvm)]
        more = f"-{kind[:2]} {f'-flto -fuse-ld=lld --ld-path={lld}' * lto} {profile}"
        if profile:  # one profile serves the folders with and without LTO
            more += " -mllvm -static-func-full-module-prefix=false"
        lines[name] = f'{shlex.join(clang)} "$@" {more} -Wno-everything -Qunused-arguments'
    for name in ("ar", "ranlib", "nm") * lto:
        tool = f"gcc-{name}" if kind.startswith("gcc") else llvm.tool(f"llvm-{name}")
        lines[name] = lines[f"llvm-{name}"] = f'{tool} "$@"'  # CMake wants the second for clang
    for name, line in lines.items():
        (tools / name).write_text(
            f"#!/bin/sh\nPATH={shlex.quote(os.environ['PATH'])} exec {line}\n"
        )
        (tools / name).chmod(0o755)
    return shlex.quote(f"{tools}:{os.environ['PATH']}")
