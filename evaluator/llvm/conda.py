"""Fetch conda-forge packages, with a progress bar."""

import asyncio
import platform
from pathlib import Path

import rattler
from rattler.install import InstallerReporter
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from ..errors import MachineError

_SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
LLVM_ADVICE = (
    " It takes about 1.3 GB. Or install clang, opt and llc yourself, and name their folder with "
    "--llvm."
)


def fetch(title: str, specs: list[str], prefix: Path, downloads: Path, advice: str) -> None:
    try:
        asyncio.run(_fetch(title, specs, prefix, downloads))
    except Exception as error:  # rattler's errors share no base class
        raise MachineError(
            f"could not install {title} from conda-forge: {error}\n"
            f"Check the network and the disk, and try again.{advice}"
        ) from error


def llvm_specs(version: int | str) -> list[str]:
    subdir, (library, glibc) = _SUBDIRS.get(platform.machine()), platform.libc_ver()
    if not subdir or library != "glibc":
        system = "Linux without glibc" if subdir else platform.machine()
        raise MachineError(
            f"conda-forge has no LLVM for {system}. "
            "Install clang, opt and llc, and name their folder with --llvm."
        )
    return [
        f"clang {version}.*",
        f"llvm-tools {version}.*",
        f"binutils_impl_{subdir}",
        f"libgcc-devel_{subdir}",
        # A sysroot newer than this machine's C library would link programs that cannot start.
        f"sysroot_{subdir} <={glibc}",
    ]


async def _fetch(title: str, specs: list[str], prefix: Path, downloads: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    columns = (title, BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True)) as bar:
        reporter = _Reporter()  # type: ignore[abstract]  # the other callbacks are optional
        reporter.watch(bar, {record.name.normalized: record.size or 0 for record in records})
        await rattler.install(
            records, prefix, cache_dir=downloads, show_progress=False, reporter=reporter
        )


class _Reporter(InstallerReporter):
    """A callback that starts something returns the token for those that follow it."""

    def watch(self, bar: Progress, sizes: dict[str, int]) -> None:
        self._names = list(sizes)
        self._sizes = list(sizes.values())
        self._done = [0] * len(sizes)
        self._bar = bar
        self._task = bar.add_task("", total=sum(self._sizes))

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return self._names.index(package_name)

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._advance(download_idx, progress)

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self._advance(cache_entry, self._sizes[cache_entry])

    def _advance(self, package: int, size: int) -> None:
        self._done[package] = size
        self._bar.update(self._task, completed=sum(self._done))
