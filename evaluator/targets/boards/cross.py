"""Compile for a board: its triple, its processor, a sysroot and a linker."""

import platform
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...llvm.installer import install_packages
from ...llvm.toolchain import Toolchain
from ..counters import CORES
from ..target import Device
from .facts import version_of

# That of Pi OS from 2019. A board with an older C library, or another, gets static programs.
GLIBC = 2, 28
_WITHOUT_CRYPTO = "cortex-a53", "cortex-a72"  # as they are in a Pi 3 and a Pi 4
_CONDA = {"aarch64": "linux-aarch64", "x86_64": "linux-64"}
# The triple, and the Debian package that has its C library.
_DEBIAN = {
    "armhf": ("arm-linux-gnueabihf", "crossbuild-essential-armhf"),
    "aarch64": ("aarch64-linux-gnu", "crossbuild-essential-arm64"),
    "x86_64": ("x86_64-linux-gnu", "crossbuild-essential-amd64"),
    "i686": ("i686-linux-gnu", "crossbuild-essential-i386"),
    "riscv64": ("riscv64-linux-gnu", "crossbuild-essential-riscv64"),
}


def cross_toolchain(host: Toolchain, device: Device, sysroot: str | None = None) -> Toolchain:
    cpu = (
        [f"-mcpu={device.cpu}{'+nocrypto' * (device.cpu in _WITHOUT_CRYPTO)}"]
        if device.part in CORES
        else []
    )
    glibc, ours = device.glibc, version_of(platform.libc_ver()[1])
    if not sysroot and device.userland == platform.machine() and glibc >= ours:
        return replace(host, flags=tuple(cpu))
    if sysroot or device.userland not in _CONDA:
        triple, flags = _users(device, sysroot)
        static = not glibc or not sysroot  # Debian's cross libraries may be newer than the board's
    else:
        triple, prefix = f"{device.userland}-conda-linux-gnu", conda_sysroot(device.userland)
        flags, static = (
            [f"--sysroot={prefix / triple}/sysroot", *_gcc(prefix, triple)],
            glibc < GLIBC,
        )
    linker = install_packages("lld", "LLVM's linker", ["lld"]) / "bin" / "ld.lld"
    own = ["-static"] if static else ["-static-libgcc", "-static-libstdc++", "-Qunused-arguments"]
    link = f"--ld-path={linker}", *own
    own_config = ["--no-default-config"] * (host.major >= 16)
    return replace(
        host,
        triple=triple,
        flags=(*own_config, f"--target={triple}", *flags, *cpu),
        link_flags=link,
    )


def conda_sysroot(userland: str) -> Path:
    subdir = _CONDA[userland]
    specs = ["sysroot_{} {}.{}.*".format(subdir, *GLIBC), f"libgcc-devel_{subdir}"]
    specs.append(f"libstdcxx-devel_{subdir}")
    return install_packages(f"sysroot-{userland}", f"the libraries for {userland}", specs)


def _users(device: Device, sysroot: str | None) -> tuple[str, list[str]]:
    triple, package = _DEBIAN[device.userland]
    root = Path(sysroot or "/")
    if not (gcc := _gcc(root / "usr", triple)):
        lack = (
            f"{sysroot} has no libgcc for {triple}"
            if sysroot
            else f"conda-forge has no C library for {device.userland}"
        )
        raise InputError(
            f"{lack}. On Debian or Ubuntu, install the package {package}. Or give --sysroot a copy "
            "of the board's /usr and /lib, with libc6-dev and gcc installed."
        )
    return triple, [f"--sysroot={root}", *gcc]


def _gcc(prefix: Path, triple: str) -> list[str]:
    """Where the start-up files and libgcc are."""
    found = sorted(prefix.glob(f"lib/gcc*/{triple}/*/crtbegin.o"))
    return [f"--gcc-toolchain={prefix}"] if found else []
