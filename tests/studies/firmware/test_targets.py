"""Loose sources with --target."""

import os
import shutil

import pytest

from phasewright.evaluator.chips import CHIPS

CRC = """
unsigned crc(const char *data, unsigned count) {
  unsigned value = ~0u;
  while (count--) {
    value ^= *data++;
    for (int bit = 0; bit < 8; bit++) value = value >> 1 ^ (0xEDB88320u & -(value & 1));
  }
  return ~value;
}
const char never_used[5000] = "x";
const char *volatile text = "123456789";
int main(void) { return crc(text, 9) != 0xCBF43926u; }
"""
HOSTED = r"""
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
static int made;
volatile float half = 0.5f;
__attribute__((constructor)) static void make(void) { made = half * 14; }
int main(int argc, char **argv) {
  char *line = malloc(40);
  FILE *file = fopen("data.txt", "r");
  strtol("99999999999999999999", NULL, 10);
  printf("%d %s %c %d ", made, argv[argc - 1], getchar(), errno == ERANGE);
  printf("%s", fgets(line, 40, file));
  return 3;
}
"""
# Without sroa, the variable is no constant to the compiler.
FRAGILE = """
#include <stdio.h>
int main(int argc, char **argv) {
  int k = argc; k = 1;
  if (!__builtin_constant_p(k)) { %s; }
  puts("right");
}
"""
ONE_OF_EACH = "cortex-m4", "rv32imac"


@pytest.mark.parametrize("target", CHIPS)
def test_each_target_runs_a_program_with_its_library(write, tuned, target):
    write(a_c=HOSTED, data_txt="from a file\n", in_txt="Z")
    check = "--check", "grep -qx '7 two Z 1 from a file'"
    given = "--args", "one two", "--stdin", "in.txt", "--exit-status", 3, "--no-lto"
    result = tuned("a.c", "--target", target, *given, *check, "--no-explain", trials=1)
    assert (result["objective"], result["emulated"]) == ("flash", True)
    assert result["board"]["cpu"] == target
    assert {each["status"] for each in result["baselines"].values()} == {"ok"}


@pytest.mark.parametrize(
    "flags",
    [("--ldflags", "--specs=nano.specs"), ("--cflags", "-mfloat-abi=hard")],
    ids=["newlib", "hard-float"],
)
def test_another_library_or_float_abi_can_be_chosen(write, tuned, flags):
    write(a_c=HOSTED, data_txt="from a file\n", in_txt="Z")
    given = (
        "--stdin",
        "in.txt",
        "--exit-status",
        3,
        "--check",
        "grep -qx '7 firmware Z 1 from a file'",
    )
    result = tuned("a.c", "--target", "cortex-m4", *given, *flags)
    assert result["baselines"]["Oz+lto"]["status"] == "ok"
    assert flags[1] in result["replay"][-1]


@pytest.mark.parametrize("target", ONE_OF_EACH)
def test_flash_is_what_is_linked_without_our_start_up(cli, write, tuned, target, image):
    write(crc_c=CRC)
    assert "--self-checking" in cli("tune", "crc.c", "--target", target, status=2).stderr
    result = tuned("crc.c", "--target", target, "--self-checking", "--name", "s", trials=30)
    plain = result["baselines"]["Oz"]["metrics"]
    assert plain["flash"] < 200 < 5000 < plain["size"]
    assert plain["ram"] == 4
    cli("build", "s", "-o", "first")
    assert sum(len(data) for _, data in image("first")) > result["metrics"]["flash"] + 200
    # The same study gives the same file, and so does its export.
    tuned("crc.c", "--target", target, "--self-checking", "--name", "t", "--jobs", 1, trials=30)
    cli("build", "t", "-o", "second")
    cli("export", "s", "-o", "build.sh")
    cli.shell(["sh build.sh third"])
    assert image("first") == image("second") == image("third")
    cli("export", "s", "-o", "s.recipe.json")
    assert cli.json("verify", "s.recipe.json")["finding"] == "holds"
    assert "the target was" in cli("resume", "s", "--target", "cortex-m3", status=2).stderr


def test_flash_has_the_library_routines_that_the_code_pulls_in(write, tuned):
    write(a_c="volatile unsigned a = 9, b = 3; int main(void) { return a / b != 3; }")
    with_divider, without = (
        tuned("a.c", "--target", target, "--self-checking")["metrics"]
        for target in ("cortex-m3", "Cortex-M0+")
    )
    assert without["flash"] > with_divider["flash"] + 100 > without["text"]


@pytest.mark.parametrize("target", [*ONE_OF_EACH, "cortex-m0plus"])
@pytest.mark.parametrize(
    ("deed", "status"),
    [
        ('puts("wrong")', "wrong-output"),
        ("__builtin_trap()", "run-crash"),
        ("for (;;) {}", "run-timeout"),
    ],
)
def test_a_wrong_output_a_fault_or_a_hang_is_that_trials_failure(cli, write, target, deed, status):
    write(a_c=FRAGILE % deed)
    words = "--target", target, "--passes", "lower-constant-intrinsics", "--run-timeout", "1s"
    assert cli.json("eval", "a.c", *words)["status"] == status


@pytest.mark.parametrize("target", [*ONE_OF_EACH, "cortex-a53"])
def test_instructions_are_counted_exactly(cli, write, target):
    def counted(more):
        write(a_c=f'int main(void) {{ __asm__ volatile(".rept {more}\\nnop\\n.endr"); }}')
        words = "--target", target, "--objective", "instructions", "--self-checking"
        return cli.json("eval", "a.c", *words, "--passes", "O2")["metrics"]["instructions"]

    assert counted(137) - counted(100) == 37


def test_a_count_is_labelled_and_is_never_a_time(cli, write):
    write(crc_c=CRC)
    words = "tune", "crc.c", "--target", "cortex-m4", "--self-checking", "--trials", 12
    said = cli(*words, "--objective", "instructions", "--name", "s").stdout
    assert "instructions (emulated)" in said
    assert "time" not in said.partition("To rebuild")[0]
    assert "is not a time" in cli("summary", "s").stdout
    assert "no time that means anything" in cli(*words, "--objective", "time", status=2).stderr


@pytest.mark.parametrize("other", ["instructions", "stack-frame", "ram"])
def test_flash_makes_a_front_with_another_metric(cli, write, tuned, other):
    write(crc_c=CRC)
    words = "--target", "cortex-m4", "--self-checking", "--objective", f"flash,{other}"
    result = tuned("crc.c", *words, "--name", "s", trials=8)
    points = [(each["metrics"]["flash"], each["metrics"][other]) for each in result["front"]]
    assert len(points) > (other != "ram")
    assert points == sorted(points, key=lambda each: each[1]) == sorted(points, reverse=True)
    assert points[-1][0] == result["metrics"]["flash"]
    cli("report", "s")


def test_a_program_that_needs_no_ram_can_have_that_as_its_objective(cli, write, tuned):
    write(a_c="int kept = 3; int main(int argc, char **argv) { return argc * kept != 3; }")
    words = "--target", "rv32imc", "--self-checking", "--objective", "ram", "--name", "s"
    result = tuned("a.c", *words)
    assert (result["metrics"]["ram"], result["baselines"]["Oz"]["metrics"]["ram"]) == (0, 4)
    assert "ram" in cli("summary", "s").stdout
    cli("report", "s")


def test_flash_and_ram_are_measured_on_this_machine_too(cli, write, tuned, shell):
    write(crc_c=CRC)
    result = tuned("crc.c", "--objective", "flash", "--self-checking", "--name", "s")
    cli("build", "s", "-o", "crc")
    text, data, bss = map(int, shell("size crc").stdout.split()[6:9])
    assert (result["metrics"]["flash"], result["metrics"]["ram"]) == (text + data, data + bss)
    assert not result["emulated"]


def test_what_a_target_lacks_is_named_with_its_packages(cli, write, tmp_path):
    write(crc_c=CRC)
    (tools := tmp_path / "bin").mkdir()
    for folder in os.get_exec_path():
        for name in os.listdir(folder) if os.path.isdir(folder) else ():  # noqa: PTH112, PTH208
            if not (name.startswith(("riscv", "qemu-system-arm")) or (tools / name).is_symlink()):
                (tools / name).symlink_to(f"{folder}/{name}")
    assert shutil.which("arm-none-eabi-gcc", path=tools)
    cli.env["PATH"] = str(tools)
    lacks = {each["target"]: each["lacks"] for each in cli.json("list", "targets")["targets"]}
    assert lacks["cortex-m4"] == ["qemu-system-arm"]
    assert lacks["rv32imc"] == ["riscv64-unknown-elf-gcc", "a C library"]
    assert lacks["cortex-a53"] == []
    assert "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf" in cli("doctor").stdout
    for target, package in (
        ("rv32imc", "gcc-riscv64-unknown-elf"),
        ("cortex-m4", "qemu-system-arm"),
    ):
        said = cli("tune", "crc.c", "--target", target, "--self-checking", status=2).stderr
        assert f"install {package}" in said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["crc.c", "--target", "cortex-m5"], "Did you mean 'cortex-m"),
        (["crc.c", "--target", "cortex-m4", "--board", "pi"], "without a board"),
        (["crc.c", "--target", "cortex-m4", "--ldflags", "-Wl,-T,my.ld"], "--build"),
        (["crc.c", "--target", "cortex-m4", "--pgo"], "nowhere to write a profile"),
        (["crc.c", "--target", "cortex-m4", "--scope", "function"], "not cut out"),
        (["crc.c", "--target", "cortex-m4", "--args", "'a b'"], "one line"),
        (["gemm", "--target", "cortex-m4"], "needs Linux"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(cli, write, words, cause):
    write(crc_c=CRC)
    checked = ["--self-checking"] * ("crc.c" in words)
    assert cause in cli("tune", *words, *checked, status=2).stderr


@pytest.mark.parametrize("target", ["cortex-m4", "rv32imac"])
def test_cxx_that_needs_no_library_links_and_runs_its_constructors(write, tuned, target):
    write(a_cpp="volatile int n; struct S { S() { n = 7; } } s; int main() { return n != 7; }")
    assert tuned("a.cpp", "--target", target, "--self-checking")["statuses"]["ok"]


def test_a_link_that_fails_says_why(cli, write):
    write(a_c="int main(void) { return 0; }")
    words = "--target=cortex-m4", "--self-checking", "--ldflags=-lnowhere"
    assert "cannot find -lnowhere" in cli("tune", "a.c", *words, status=2).stderr
