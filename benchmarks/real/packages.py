"""Unmodified Debian source packages, with their own build commands and a workload for each.

`JUDGED` are those that figures are reported for. The shipped model is trained on `TRAINING` alone.
A run reads the file `data`. Tuning sees one text there, and the referee another.
"""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

OUT = Path(__file__).parents[1] / "out" / "real"
PHASEWRIGHT = shlex.quote(str(Path(sys.executable).with_name("phasewright")))
SEEN, UNSEEN = "gzip", "xz-utils"  # the packages whose C sources are the two texts
_DATA_BYTES = 1_500_000
_CONFIGURE = "./configure && make -j2"
_CMAKE = "cmake -B build -DCMAKE_BUILD_TYPE=Release {} && cmake --build build -j2 --target {}"


class Package(NamedTuple):
    debian: str
    build: str
    run: str
    tests: str = ""


JUDGED = {
    "lua": Package("lua5.4", "make -j2", "src/lua mixed.lua data", "make test"),
    "sqlite": Package(
        "sqlite3",
        "./configure --disable-tcl --disable-readline && make sqlite3",
        "./sqlite3 :memory: <mixed.sql",
    ),
    "zlib": Package(
        "zlib",
        "./configure --static && make -j2",
        "./minigzip <data >packed && ./minigzip -d <packed",
        "make test",
    ),
    "lz4": Package(
        "lz4", "make -j2 lz4", "./lz4 -9 <data >packed && ./lz4 -d <packed", "make check"
    ),
    "bzip2": Package(
        "bzip2", "make -j2 bzip2", "./bzip2 <data >packed && ./bzip2 -d <packed", "make test"
    ),
    "xz": Package(
        "xz-utils",
        "./configure --disable-shared && make -j2",
        "src/xz/xz -2 <data >packed && src/xz/xz -d <packed",
        "make check",
    ),
    "gzip": Package(
        "gzip", _CONFIGURE, "./gzip -n <data >packed && ./gzip -d <packed", "make check"
    ),
    "brotli": Package(
        "brotli",
        _CMAKE.format("", "brotli"),
        "build/brotli -q 7 <data >packed && build/brotli -d <packed",
        "ctest --test-dir build",
    ),
    "pcre2": Package(
        "pcre2",
        "./configure --disable-shared && make -j2",
        "./pcre2grep -c -f patterns.txt data",
        "make check",
    ),
    "astyle": Package(
        "astyle",
        "make -j2 -C build/gcc",
        "head -c 400000 data | build/gcc/bin/astyle --options=none --style=kr --pad-oper",
    ),
}

TRAINING = {
    "zopfli": Package(
        "zopfli", "make -j2 zopfli", "head -c 60000 data >part; ./zopfli --i5 -c part"
    ),
    "gsm": Package(
        "libgsm", "make -j2 bin/toast", "bin/toast -l <data >packed; bin/toast -dl <packed"
    ),
    "mawk": Package("mawk", _CONFIGURE, "./mawk -f words.awk data"),
    "mujs": Package("mujs", "make -j2 release HAVE_READLINE=no", "build/release/mujs mixed.js"),
    "duktape": Package("duktape", "make -f Makefile.cmdline", "./duk mixed.js"),
    "lzip": Package("lzip", _CONFIGURE, "head -c 400000 data | ./lzip >packed; ./lzip -d <packed"),
    "libdeflate": Package(
        "libdeflate", "make -j2 gzip", "./gzip -9 -c data >packed && ./gzip -dc packed"
    ),
    "bc": Package(
        "bc",
        "./configure && make -j2 -C lib && make -j2 -C bc",
        "echo 'scale=600; 4*a(1)' | bc/bc -l",
    ),
    "jpeg": Package(
        "libjpeg-turbo",
        _CMAKE.format("-DWITH_SIMD=0 -DENABLE_SHARED=0", "cjpeg-static"),
        "(echo P6 700 700 255; cat data) >picture; build/cjpeg-static -progressive picture",
    ),
    "flac": Package(
        "flac",
        _CMAKE.format(
            "-DWITH_OGG=0 -DWITH_ASM=0 -DINSTALL_MANPAGES=0 -DBUILD_CXXLIBS=0", "flacapp"
        ),
        "build/src/flac/flac -8sc --force-raw-format --endian=little --sign=signed --channels=2 "
        "--bps=16 --sample-rate=44100 data",
    ),
}
PACKAGES = JUDGED | TRAINING


def kept(file: Path, work: Callable[[], Any]) -> Any:
    """What the work gave, now or in an earlier run."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())


def shell(command: str, folder: Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, shell=True, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    if check and done.returncode:
        sys.exit(f"{command} failed in {folder}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def fresh(package: Package, folder: Path) -> Path:
    """Its sources, with the workloads and the text that tuning sees."""
    unpack(package.debian, folder)
    shutil.copytree(Path(__file__).with_name("workloads"), folder, dirs_exist_ok=True)
    give_text(SEEN, folder)
    return folder


def give_text(source: str, folder: Path) -> None:
    if not (text := OUT / f"{source}.txt").exists():
        unpack(source, sources := OUT / "text")
        joined = b"".join(map(Path.read_bytes, sorted(sources.rglob("*.[ch]"))))
        text.write_bytes(joined[:_DATA_BYTES])
    shutil.copy(text, folder / "data")


def unpack(source: str | Path, folder: Path) -> None:
    """A tarball, or the Debian source package of that name."""
    tarball = source if isinstance(source, Path) else _tarball(source)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shell(f"tar xf {shlex.quote(str(tarball))} --strip-components=1", folder)


def _tarball(name: str) -> Path:
    """From the Debian release that this machine installs from."""
    folder = OUT / "sources"

    def fetched() -> list[Path]:
        return [path for path in folder.glob(f"{name}_*.orig.tar.*") if path.suffix != ".asc"]

    if not fetched():
        (folder / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        form = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI)"
        listed = f"apt-get indextargets --format '{form} $(CODENAME) main' 'Label: Debian'"
        (folder / "sources.list").write_text(shell(listed, folder).stdout.splitlines()[0])
        places = "Etc::SourceList=$PWD/sources.list Etc::SourceParts=- State::Lists=$PWD/lists"
        apt = "apt-get " + " ".join(f"-o Dir::{each}" for each in (*places.split(), "Cache=$PWD"))
        shell(f"{apt} update && {apt} source --download-only --tar-only {name}", folder)
    return min(fetched())
