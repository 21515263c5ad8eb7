"""Have clang compile as a bare-metal compiler does: for its processor, its ABI and its library."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..host.tools import Tools
from ..outcome import Failure
from ..project.arguments import Role, read_arguments, words_of

_DECISIVE = (
    *("-m", "-fshort-", "-fno-short-", "-fexceptions", "-fno-exceptions", "-ffreestanding"),
    *("-nostdinc", "--sysroot", "--target", "-target", "--config", "-funwind", "-fasynchronous"),
    *("-fomit-frame", "-fno-omit-frame", "-ftls-model"),
)
# To GCC int32_t is a long, and int_fast8_t an int. Headers, structs and mangled names follow these.
_INTEGERS = re.compile(r"__U?INT(32_TYPE|_LEAST32_TYPE|_FAST(8|16)_(TYPE|MAX))__")
_SEARCHED = re.compile(r"<\.\.\.> search starts here:\n(.*?)^End of search", re.DOTALL | re.M)
_COMPILERS_OWN = re.compile(r"/(gcc/[^/]+|clang)/[^/]+/include(-fixed)?$")


class Likeness(NamedTuple):
    """`flags` are for clang. Unless it has a C library's `stdint.h`, it needs this one."""

    flags: tuple[str, ...]
    integers: Path | None


def deciding(flags: Sequence[str]) -> tuple[str, ...]:
    """Those that choose the processor, the ABI or the library."""
    given = (each for each in read_arguments(flags) if each.words[0] != "-mllvm")
    return words_of(a for a in given if a.role is Role.SPECS or a.words[0].startswith(_DECISIVE))


@lru_cache(maxsize=256)
def likeness(compiler: str, flags: tuple[str, ...], is_cxx: bool, folder: Path) -> Likeness:
    """To the compiler with these `deciding` flags, when it runs in that folder."""
    asking = "-E", "-dM", "-v", "-xc++" if is_cxx else "-xc", os.devnull
    try:
        said = Tools().run([compiler, *flags, *asking], folder=folder)
    except Failure as failure:
        raise InputError(f"{Path(compiler).name} refuses the flags: {failure}") from None
    macros = dict(re.findall(r"(?m)^#define (\w+) (.*)", os.fsdecode(said.stdout)))
    searched = "".join(_SEARCHED.findall(said.stderr)).splitlines()
    folders = [os.path.normpath(folder / each.strip()) for each in searched]
    own = [each for each in folders if _COMPILERS_OWN.search(each)]
    first = folders.index(own[0]) if own else len(folders)
    headers = (
        f"{'-isystem' if place < first else '-idirafter'}{each}"
        for place, each in enumerate(folders)
        if each not in own
    )
    if "__clang__" in macros:
        triple = "".join(re.findall(r"(?m)^Target: (\S+)", said.stderr))
        return Likeness((f"--target={triple}", "-nostdlibinc", *headers), None)
    chosen = dict(re.findall(r"'(-m(?:cpu|arch|abi)=)([^']*)'", said.stderr)[::-1])
    is_hosted = macros["__STDC_HOSTED__"] == "1" and own != folders
    return Likeness(
        (*_as_gcc(macros, chosen, flags), "-nostdlibinc", *headers),
        Path(own[0], "stdint.h") if own and not is_hosted else None,
    )


def _as_gcc(
    macros: Mapping[str, str], chosen: Mapping[str, str], flags: Sequence[str]
) -> Iterator[str]:
    """`chosen` has GCC's processor and ABI, which it may have by default."""

    def lacks(*parts: str) -> bool:
        return not any(part in flag for flag in flags for part in parts)

    if width := macros.get("__riscv_xlen"):
        yield f"--target=riscv{width}-unknown-elf"
        yield from (key + chosen[key] for key in ("-march=", "-mabi=") if lacks(key, "-mcpu="))
        yield "-fdebug-default-version=4"  # binutils before 2.41 crash on clang's DWARF 5
        yield from ["-msmall-data-limit=8"] * lacks("-msmall-data-limit")  # reached through gp
        yield from ["-mcmodel=medany"] * (width == "64" and "__riscv_cmodel_medany" in macros)
    else:
        floats = "soft" if "__SOFTFP__" in macros else "softfp"
        yield from ("--target=arm-none-eabi", "-meabi", "gnu")  # it calls memcpy by that name
        yield f"-mfloat-abi={'hard' if '__ARM_PCS_VFP' in macros else floats}"
        yield from (f"-mcpu={cpu}" for cpu in [chosen.get("-mcpu=")] if cpu and lacks("-mcpu="))
        yield from ["-fshort-enums"] * (macros.get("__ARM_SIZEOF_MINIMAL_ENUM") == "1")
        # Or each function would get an entry in .ARM.exidx, for which a script may have no place.
        if "__EXCEPTIONS" not in macros and lacks("-funwind", "-fasynchronous"):
            yield "-fdwarf-exceptions"
    yield from ["-fomit-frame-pointer"] * lacks("frame-pointer")
    yield from ["-ftls-model=local-exec"] * lacks("-ftls-model")
    yield "-Wno-macro-redefined"
    yield from (f"-D{name}={macros[name]}" for name in sorted(filter(_INTEGERS.fullmatch, macros)))


def older_architecture(flags: Sequence[str], major: int) -> list[str]:
    """Before LLVM 17, two of RISC-V's extensions were part of the base, and had no names."""
    last = [flag for flag in flags if flag.startswith("-march=rv")][-1:]
    return [re.sub("_?zicsr|_?zifencei", "", flag) for flag in last if major < 17]


def with_integers_of(header: Path) -> tuple[str, ...]:
    """Flags that put GCC's `stdint.h` in place of clang's, whose fast types are narrower."""
    suffixes = {"INT8": "", "INT16": "", "INT32": "L", "INT64": "LL", "INTMAX": "LL"}
    suffixes |= {f"U{name}": f"U{end}" if end else "" for name, end in suffixes.items()}
    constants = (f"-D__{name}_C(c)=c{'##' * bool(end)}{end}" for name, end in suffixes.items())
    return "-D__CLANG_STDINT_H", *constants, "-include", str(header)
