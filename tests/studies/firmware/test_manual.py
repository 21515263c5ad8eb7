"""docs/firmware.md, as it is written, for both architectures."""

import re
import shlex

import pytest

from places import ROOT

PAGE = (ROOT / "docs" / "firmware.md").read_text()
QEMU = {
    "arm": "qemu-system-arm -M mps2-an386",
    "riscv": "qemu-system-riscv32 -M virt -bios none",
}


@pytest.fixture(params=QEMU)
def arch(request):
    return request.param


@pytest.fixture
def follow(cli, shell, logger, arch):
    def section(heading, trials):
        text = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
        said = []
        for line in re.findall(r"(?m)^    ((?:phasewright|sed) .*)", text):
            first, *words = shlex.split(line := line.replace("ARCH=arm", f"ARCH={arch}"))
            budget = ["--trials", trials] * (words[0] == "tune")
            said.append((cli(*words, *budget) if first == "phasewright" else shell(line)).stdout)
        return said

    return section


def test_a_project_with_its_own_script_gets_a_smaller_image(
    cli, shell, follow, arch, image, symbols
):
    elf = f"build/{arch}/logger.elf"
    run = f"{QEMU[arch]} -display none -semihosting -kernel {elf} </dev/null"
    shell(f"make ARCH={arch}")

    def flash():
        return sum(map(int, shell(f"size {elf}").stdout.split()[6:8]))

    own, before, printed, placed = image(elf), flash(), shell(run).stderr, symbols(elf)

    tune, _, _, verify = follow("From your build to a smaller image", 40)

    [result] = cli.json("resume", "logger")["results"]
    after = flash()
    assert (before, after) == (result["own"]["metrics"]["flash"], result["metrics"]["flash"])
    assert after < result["baselines"][result["baseline"]]["metrics"]["flash"] < before
    assert shell(run).stderr == printed
    assert "the timer runs" in printed
    assert verify.startswith("holds")
    # The script's sections and the interrupt handler are where they were.
    now = symbols(elf)
    assert now["program_page"] == placed["program_page"] >= placed["data_start"]
    assert now.get("vectors", now["reset"]) == own[0][0]
    assert {"on_tick", "on_trap"} & now.keys()
    # `apply` gives the image that was checked.
    cli("build", "logger", "-o", "checked.elf")
    assert image("checked.elf") == image(elf)
    sizes = result["breakdown"]["symbols"]
    assert [sum(side) for side in zip(*sizes.values(), strict=True)] == [before, after]
    assert re.search(rf"\(in all\) +{before:,} +{after:,}", tune)
    assert "The largest stack frame was" in tune


def test_a_wrong_binary_is_caught(cli, follow):
    _, said = follow("When a binary is wrong", 4)
    assert re.search(r"-Oz\+LTO +run-timeout", said)
    [result] = cli.json("resume", "careless")["results"]
    assert "lto" not in result["assignment"]["standard"]
    assert result["statuses"]["ok"]
    assert "run-timeout" not in result["statuses"]
