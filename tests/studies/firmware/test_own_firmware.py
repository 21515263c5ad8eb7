"""What a project's own cross build keeps, and how its image is checked."""

import json

import pytest

GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -ffunction-sections"
WITH_PICOLIBC = "--specs=picolibc.specs --oslib=semihost --crt0=semihost"
AT = "-Wl,--defsym=__flash={},--defsym=__ram={}"
LINK = f"{WITH_PICOLIBC} {AT.format(0, 0x20000000)}"
QEMU = "qemu-system-arm -M mps2-an386 -display none -semihosting -kernel"
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }'
# It would only ever stop on its hardware.
SILENT = "int main(void) { for (;;) *(volatile int *)0x40000000 ^= 1; }"
SHARED = """#include <stdint.h>
enum mode { SLOW, FAST };
struct state { enum mode mode; char name; int_fast8_t count; float gain; };
int judge(struct state *state, float by);
"""


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.mark.parametrize("flags", ["", "-mfloat-abi=hard", "-mfloat-abi=softfp -ffreestanding"])
def test_the_abi_is_that_of_a_library_that_gcc_built(write, shell, tuned, flags):
    write(
        shared_h=SHARED,
        closed_c='#include "shared.h"\nint judge(struct state *s, float by) {'
        " return s->mode == FAST && s->name == 'x' && s->count == 300 && s->gain * by == 3; }",
        main_c="#include \"shared.h\"\nint main(void) { struct state s = {FAST, 'x', 300, 1.5f};"
        " return !judge(&s, 2) || !_Generic((int32_t)INT32_C(1), long: 1, default: 0); }",
    )
    shell(f"{GCC} {flags} -c closed.c && rm closed.c")
    build = f"{GCC} {flags} {LINK} main.c closed.o -o app.elf"
    result = tuned("--build", build, "--objective", "flash", "--self-checking")
    assert {each["status"] for each in result["baselines"].values()} <= {"ok", "skipped"}
    assert result["baselines"]["Oz+lto"]["status"] == "ok"
    assert [list(each["untuned"]) for each in result["footprints"].values()] == [["closed.o"]]


def test_a_file_that_the_script_names_stays_where_it_is_put(cli, logger, tuned, symbols, image):
    edit(logger / "sections.ld", "*(.text .text.*)", "*(EXCLUDE_FILE(*filter.o) .text*)")
    edit(logger / "sections.ld", "*(.in_ram)", "*(.in_ram) *filter.o(.text*)")
    # Only the included script uses this one, and nothing would miss it.
    edit(logger / "sections.ld", "ENTRY(reset)", "ENTRY(reset)\nEXTERN(for_the_loader)")
    edit(logger / "console.c", "void stop(", "int for_the_loader(void) { return 7; }\nvoid stop(")
    # As STM32CubeMX has it.
    edit(logger / "Makefile", "-c $<", "-Wa,-a,-ad,-alms=$@.lst -c $<")
    result = tuned("--build", "make", "--objective", "flash", "--name", "s", trials=6)
    assert "lto" in result["assignment"]["standard"]
    cli("export", "s", "-o", "s.recipe.json")
    applied = json.loads(cli("apply", "--json", "s.recipe.json", "--", "make", "-j2").stdout)
    assert (applied["tuned"], applied["stale"], applied["unused"]) == (6, [], {})
    found = symbols("build/arm/logger.elf")
    assert found["filter_add"] >= 0x20000000 > found["for_the_loader"]
    cli("build", "s", "-o", "checked.elf")
    assert image("checked.elf") == image("build/arm/logger.elf")


def test_start_up_code_that_is_linked_first_stays_first(cli, write, tuned, symbols):
    write(
        start_S=".globl _start\n_start: li sp, 0x80100000\ncall main\nli t0, 0x100000\n"
        "slli a0, a0, 16\nli t1, 0x3333\nor a0, a0, t1\nsw a0, 0(t0)\n",
        main_c="int twice(int);\nint main(void) { *(volatile char *)0x10000000 = twice(33); }",
        twice_c="int twice(int n) { return 2 * n; }",
        link_ld="SECTIONS { . = 0x80000000; .text : { *(.text*) } }",
    )
    gcc = "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -Os"
    build = f"{gcc} -c start.S main.c twice.c && {gcc} -nostdlib -T link.ld start.o main.o twice.o"
    result = tuned("--build", build, "--objective", "flash", "--name", "s")
    assert (result["board"]["cpu"], result["baseline"]) == ("rv32imc", "Oz+lto")
    cli("export", "s", "-o", "s.recipe.json")
    cli("apply", "s.recipe.json", "--", "sh", "-c", build)
    found = symbols("a.out")
    assert (found["_start"], "twice" in found) == (0x80000000, False)


def test_an_image_for_an_stm32_finds_a_board(write, tuned):
    write(a_c=HELLO)
    build = f"{GCC} {WITH_PICOLIBC} {AT.format(0x08000000, 0x20000000)} a.c -o app.elf"
    result = tuned("--build", build, "--objective", "flash,instructions")
    assert result["own"]["metrics"]["instructions"] > 100
    assert (result["board"]["cpu"], result["emulated"]) == ("cortex-m4", True)


def test_firmware_that_needs_its_hardware_is_refused_without_a_check(cli, write, tuned):
    write(a_c=SILENT, flash_sh="grep -q ELF app.elf && echo $$")
    build = "--build", f"{GCC} --specs=nosys.specs a.c -o app.elf", "--objective", "flash"
    assert "Give --run or --check" in cli("tune", *build, status=2).stderr
    said = cli("tune", *build, "--check", "test -e flash.sh", status=2).stderr
    assert "'test -e flash.sh' does not run the candidate" in said
    result = tuned(*build, "--check", "sh flash.sh")
    assert (result["board"]["cpu"], result["emulated"]) == ("cortex-m4", False)


def test_the_users_own_command_runs_the_image_and_catches_a_wrong_one(cli, write, tuned):
    wrong_by_clang = "#if __clang__ && !__OPTIMIZE_SIZE__\n#define puts(s) 0\n#endif\n"
    write(a_c=HELLO.replace("int main", f"{wrong_by_clang}int main"))
    build = f"{GCC} {LINK} a.c -o app.elf && arm-none-eabi-objcopy -O binary app.elf app.bin"
    given = "--build", build, "--objective", "flash", "--run-timeout", "3s"
    assert "objcopy" in cli("tune", *given, "--run", f"{QEMU} app.bin 2>&1", status=2).stderr
    result = tuned(*given, "--run", f"{QEMU} app.elf 2>/dev/stdout | grep hello")
    statuses = {level: each["status"] for level, each in result["baselines"].items()}
    assert (statuses["O2"], statuses["Oz"], result["emulated"]) == ("wrong-output", "ok", False)


def test_one_of_several_images_is_named_with_its_arguments(cli, write, tuned):
    write(a_c="#include <stdio.h>\nint main(int n, char **w) { return puts(w[n - 1]) < 0; }")
    build = "--build", f"{GCC} {LINK} a.c -o a.elf && {GCC} {LINK} -DB a.c -o b.elf"
    given = *build, "--objective", "flash"
    assert "several images: a.elf, b.elf" in cli("tune", *given, status=2).stderr
    assert "no shell can start" in cli("tune", *given, "--run", "./b.elf <a.c", status=2).stderr
    said = cli("tune", *given, "--run", "b.elf x", "--target", "cortex-m3", status=2).stderr
    assert "for cortex-m4, not cortex-m3" in said
    result = tuned(*given, "--run", "./b.elf word", "--check", "grep -x word")
    assert [each["binaries"] for each in result["footprints"].values()] == [["b.elf"]]


def test_a_build_for_this_machine_still_needs_a_run(cli, write):
    write(a_c=HELLO)
    said = cli("tune", "--build", "cc a.c", "--objective", "flash", status=2).stderr
    assert "makes no firmware" in said


def test_cmake_with_a_toolchain_file_is_tuned_and_resumed(cli, write, tuned):
    write(
        a_c=HELLO,
        arm_cmake="set(CMAKE_SYSTEM_NAME Generic)\nset(CMAKE_C_COMPILER arm-none-eabi-gcc)\n"
        f'set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m0plus -mthumb {LINK}")\n',
        CMakeLists_txt="cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_executable(a a.c)",
    )
    build = "cmake -B b --toolchain arm.cmake -DCMAKE_BUILD_TYPE=MinSizeRel && cmake --build b"
    result = tuned("--build", build, "--objective", "flash", "--name", "s")
    assert result["board"]["cpu"] == "cortex-m0plus"
    assert result["baselines"]["Oz+lto"]["status"] == "ok"
    assert cli.json("resume", "s", "--trials", 4)["trials"] == 4


def test_the_count_of_instructions_repeats_with_a_timer_running(tuned, logger):
    words = "--build", "make ARCH=arm", "--objective", "instructions"
    first, second = (tuned(*words)["own"]["metrics"]["instructions"] for _ in range(2))
    assert first == second > 0


def test_the_file_for_make_reaches_a_compiler_that_is_not_in_cc(cli, tuned, logger, shell, image):
    tuned("--build", "make ARCH=riscv", "--objective", "flash", "--name", "s")
    cli("export", "s", "-o", "tuned.mk")
    cli("build", "s", "-o", "checked.elf")
    shell("make -f Makefile -f tuned.mk ARCH=riscv")
    assert image("build/riscv/logger.elf") == image("checked.elf")


def test_an_older_llvm_takes_the_extensions_that_gcc_names(tuned, logger):
    result = tuned("--build", "make ARCH=riscv", "--objective", "flash", "--llvm", 14)
    assert result["baselines"]["Oz"]["status"] == "ok"
