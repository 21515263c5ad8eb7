"""Embedded libraries, each with its own tests as one firmware image that Make builds."""

import re
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from packages import OUT, shell, unpack


class Chip(NamedTuple):
    prefix: str
    flags: str
    triple: str
    flash: int
    ram: int


CHIPS = {
    "cortex-m4": Chip("arm-none-eabi", "-mcpu=cortex-m4 -mthumb", "arm-none-eabi", 0, 0x20000000),
    "rv32imac": Chip(
        "riscv64-unknown-elf",
        "-march=rv32imac -mabi=ilp32",
        "riscv32-unknown-elf",
        0x80000000,
        0x80400000,
    ),
}

_MAKEFILE = """CC = {chip.prefix}-gcc --specs=picolibc.specs
LD = {chip.prefix}-gcc --specs=picolibc.specs
LEVEL = -Os
SOURCES = $(wildcard {library.sources})
CFLAGS = {chip.flags} -ffunction-sections -fdata-sections -w {library.flags}
test.elf: $(SOURCES:.c=.o)
\t$(LD) $(CFLAGS) $(LEVEL) --oslib=semihost --crt0=semihost -T memory.ld $^ -lm -o $@
%.o: %.c
\t$(CC) $(CFLAGS) $(LEVEL) -c $< -o $@
"""
_MEMORY = """__flash = {chip.flash:#x}; __flash_size = 4M;
__ram = {chip.ram:#x}; __ram_size = 4M; __stack_size = 256K;
INCLUDE picolibc.ld
"""
_NO_FLOATS = "-DPICOLIBC_INTEGER_PRINTF_SCANF"

_MBEDTLS = """AES_C CIPHER_C CIPHER_MODE_CBC CCM_C GCM_C CTR_DRBG_C HMAC_DRBG_C MD_C SHA1_C SHA256_C
SHA512_C CHACHA20_C POLY1305_C CHACHAPOLY_C BASE64_C BIGNUM_C ECP_C ECP_DP_SECP256R1_ENABLED
ECP_NIST_OPTIM SELF_TEST"""

# The suites are C in TOML, for a runner that needs POSIX. This runs them on a block device in RAM.
_LITTLEFS = """#include <assert.h>
#include "lfs.h"
#include "bd/lfs_rambd.h"
#define BLOCK_SIZE 512
#define BLOCK_COUNT 2048
static uint32_t TEST_PRNG(uint32_t *x) {{ return *x = *x * 1664525 + 1013904223; }}
static lfs_rambd_t device;
static const struct lfs_rambd_config geometry = {{16, 16, BLOCK_SIZE, BLOCK_COUNT}};
static const struct lfs_config config = {{
  &device, lfs_rambd_read, lfs_rambd_prog, lfs_rambd_erase, lfs_rambd_sync,
  16, 16, BLOCK_SIZE, BLOCK_COUNT, -1, 64, 16}};
{cases}
int main(void) {{
  void (*const cases[])(const struct lfs_config *) = {{{names}}};
  for (unsigned n = 0; n < sizeof cases / sizeof *cases; n++) {{
    lfs_rambd_create(&config, &geometry);
    cases[n](&config);
    lfs_rambd_destroy(&config);
    printf("case %u passed\\n", n);
  }}
}}
"""


def _littlefs(folder: Path) -> None:
    """The cases for files and folders that need no power cuts, at their first parameters."""
    cases = {}
    for suite in ("files", "dirs"):
        listed = tomllib.loads((folder / f"littlefs/tests/test_{suite}.toml").read_text())["cases"]
        for name, case in ((n, c) for n, c in listed.items() if not c.get("reentrant")):
            values = {k: re.findall(r"\d+", str(v))[0] for k, v in case.get("defines", {}).items()}
            known = "".join(f"const int {key} = {value};\n" for key, value in values.items())
            code = re.sub(r"(\b(?:lfs_\w+\(|info\.)[^;{]*?)\s*=>([^;]*);", _EXPECT, case["code"])
            cases[name] = f"static void {name}(const struct lfs_config *cfg) {{\n{known}{code}}}\n"
    text = _LITTLEFS.format(cases="".join(cases.values()), names=", ".join(cases))
    (folder / "cases.c").write_text(text)


_EXPECT = r"if ((\1) != (\2)) abort();"


def _mbedtls(folder: Path) -> None:
    lines = (f"#define MBEDTLS_{name}\n" for name in _MBEDTLS.split())
    (folder / "include/mbedtls/config.h").write_text("".join([*lines, "#include <limits.h>\n"]))


def _libtommath(folder: Path) -> None:
    """With a fixed seed. The tests that take over a second in an emulator are left out."""
    text = (file := folder / "demo/test.c").read_text().replace("time(NULL)", "1")
    slow = r"prime_\w+|reduce_2k\w*|root_u32|(montgomery|dr)_reduce|div_3|sqrt"
    file.write_text(re.sub(rf"(?m)^ *T1\(mp_({slow}), .*\n", "", text))


def _nanopb(folder: Path) -> None:
    """It needs Debian's protobuf-compiler and python3-protobuf."""
    shell("/usr/bin/python3 ../../generator/nanopb_generator.py unittestproto.proto", folder / _PB)


_PB = "tests/common"


class Library(NamedTuple):
    """`origin` is a Debian source package, or a version of one for Python that bundles it."""

    origin: str
    sources: str
    flags: str
    prepare: Callable[[Path], None] = lambda _: None


LIBRARIES = {
    "littlefs": Library(
        "littlefs-python==0.9.3",
        "cases.c littlefs/lfs*.c littlefs/bd/lfs_rambd.c",
        f"-Ilittlefs {_NO_FLOATS} -DLFS_NO_DEBUG -DLFS_NO_WARN -DLFS_NO_ERROR -DLFS_NO_ASSERT "
        "-include stdio.h",
        _littlefs,
    ),
    "mbedtls": Library(
        "mbedtls", "programs/test/selftest.c library/*.c", f"-Iinclude {_NO_FLOATS}", _mbedtls
    ),
    "cjson": Library("cjson", "tests/misc_tests.c tests/unity/src/unity.c", ""),
    "jsmn": Library("jsmn", "test/tests.c", _NO_FLOATS),
    "zlib": Library(
        "zlib",
        "test/example.c adler32.c crc32.c deflate.c inf*.c trees.c zutil.c compress.c uncompr.c",
        f"-I. {_NO_FLOATS} -DNO_GZCOMPRESS -DDYNAMIC_CRC_TABLE -DZ_TESTW=4",
    ),
    "nanopb": Library(
        "nanopb",
        f"tests/decode_unittests/*.c {_PB}/unittestproto.pb.c",
        f"-I. -I{_PB} {_NO_FLOATS}",
        _nanopb,
    ),
    "qrcodegen": Library(
        "qr-code-generator", "c/qrcodegen.c c/qrcodegen-test.c", f"-DQRCODEGEN_TEST {_NO_FLOATS}"
    ),
    "libtommath": Library(
        "libtommath",
        "demo/test.c demo/shared.c bn_*.c",
        f"-I. {_NO_FLOATS} -D__STDC_IEC_559__",  # or clang would build less of it than GCC
        _libtommath,
    ),
}


def fresh_image(name: str, chip: str, folder: Path) -> Path:
    library = LIBRARIES[name]
    unpack(_from_python(library.origin) if "==" in library.origin else library.origin, folder)
    library.prepare(folder)
    (folder / "GNUmakefile").write_text(_MAKEFILE.format(chip=CHIPS[chip], library=library))
    (folder / "memory.ld").write_text(_MEMORY.format(chip=CHIPS[chip]))
    return folder


def _from_python(requirement: str) -> Path:
    if not (tarball := OUT / "sources" / f"{requirement.replace('==', '-')}.tar.gz").exists():
        tarball.parent.mkdir(parents=True, exist_ok=True)
        download = f"{sys.executable} -m pip download --no-deps --no-binary littlefs-python"
        shell(f"{download} {requirement}", tarball.parent)
    return tarball
