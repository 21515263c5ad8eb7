"""What a linker script or start-up code decides, and no run would show to be lost."""

import pytest

GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -ffunction-sections -fdata-sections"
LINK = f"{GCC} -nostdlib -Wl,--gc-sections -T app.ld -o app.elf"
SCRIPT = """ENTRY(main)
SECTIONS {
  .vectors 0x08000000 : { KEEP(*(.vectors)) }
  .fast 0x20008000 : { *(.text.flash_write) }
  .dma 0x20010000 (NOLOAD) : { *(.bss.dma_*) }
  .text 0x08000100 : { *(.text*) *(.rodata*) }
  .bss 0x20000000 : { *(.data*) *(.bss*) }
}"""
START = """.syntax unified
.thumb
.section .vectors, "a"
.word on_uart, main
.text
.thumb_func
unhandled: b unhandled
.weak on_uart
.thumb_set on_uart, unhandled
.global board_init
.thumb_func
board_init: bx lr
"""
MAIN = """volatile int count;
int twice(int), flash_write(int), fill(void);
__attribute__((weak)) void board_init(void) {}
void on_uart(void) { count++; }
int main(void) { board_init(); for (;;) count = flash_write(twice(3)) + fill(); }
"""


@pytest.fixture
def applied(cli, write, tuned, symbols, shell):
    write(app_ld=SCRIPT, start_s=START, main_c=MAIN, twice_c="int twice(int n) { return 2 * n; }")
    write(flash_c="int flash_write(int n) { return *(volatile int *)0x40000000 = n; }")
    write(dma_c="static volatile int a, dma_buffer, b; int fill() { return a + b + dma_buffer; }")

    def build(command):
        result = tuned("--build", command, "--objective=flash", "--check=true", "--name=s")
        assert "lto" in result["assignment"]["standard"]
        cli("export", "s", "-o", "s.recipe.json")
        assert cli.json("verify", "s.recipe.json")["finding"] == "holds"
        cli("build", "s", "-o", "checked.elf")
        assert "stale" not in cli("apply", "s.recipe.json", "--", "sh", "-c", command).stderr
        assert symbols("app.elf") == symbols("checked.elf")
        return symbols("app.elf"), shell("arm-none-eabi-objdump -d app.elf").stdout

    return build


@pytest.mark.parametrize("in_one_step", [False, True])
@pytest.mark.parametrize(
    "files", ["start.s main.c", "main.c start.s", "main.c -x assembler start.s -x none"]
)
def test_weak_defaults_lose_and_named_sections_stay(applied, files, in_one_step):
    files += " twice.c flash.c dma.c"
    objects = " ".join(f"{word[:-2]}.o" for word in files.split() if "." in word)
    now, code = applied(
        f"{LINK} {files}" if in_one_step else f"{GCC} -c {files} && {LINK} {objects}"
    )
    assert "twice" not in now
    assert now["on_uart"] & ~1 != now["unhandled"] & ~1
    assert " <board_init>\n" in code
    assert (now["flash_write"] & ~1, now["dma_buffer"]) == (0x20008000, 0x20010000)


def test_a_file_that_the_linker_drops_whole_is_joined_and_keeps_nothing_alive(applied, write):
    write(unused_c="int twice(int); int never(int n) { return twice(n) + 1; }")
    now, _ = applied(f"{LINK} start.s main.c twice.c flash.c dma.c unused.c")
    assert not {"twice", "never"} & now.keys()


def test_the_search_leaves_always_inline_functions_inline(cli, write, tuned, shell):
    steps = "".join(f"port = port / {k} + n;" for k in range(3, 40))
    forced = f"static inline __attribute__((always_inline)) void pulse(int n) {{ {steps} }}"
    main = "int main(void) { for (;;) { pulse(port); pulse(port * 3); pulse(port - 7); } }"
    write(app_ld=SCRIPT, main_c=f"volatile int port; {forced} {main}")
    tuned("--build", f"{LINK} main.c", "--objective=flash", "--check=true", "--name=s", trials=16)
    cli("build", "s", "-o", "checked.elf")
    code = shell("arm-none-eabi-objdump -d checked.elf").stdout
    assert "<main>" in code
    assert "<pulse>" not in code
