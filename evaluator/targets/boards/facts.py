"""What a board is, and the state that it is in."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError, MachineError
from ..counters import CORES, arm_core
from ..target import Device
from .remote import Remote

_USERLANDS = {"40": "armhf", "62": "x86_64", "183": "aarch64", "3": "i686", "243": "riscv64"}
# The low bits of `vcgencmd get_throttled`. The same bits 16 higher say "since it started".
THROTTLING = {1: "under-voltage", 2: "frequency capped", 4: "throttled", 8: "too hot"}


@dataclass(frozen=True, slots=True)
class BoardFacts:
    """`throttled` is None where the firmware cannot say."""

    device: Device
    cores: int
    megabytes: int | None
    governors: tuple[str, ...]
    governor_files: tuple[str, ...]
    may_set_governor: bool
    celsius: float | None
    throttled: int | None
    has_vcgencmd: bool
    paranoid: int | None


def probe(remote: Remote) -> BoardFacts:
    return read_facts(remote.call("exec sh", Path(__file__).with_name("probe.sh").read_bytes()))


def read_facts(text: str) -> BoardFacts:
    """Whatever else the login printed is passed over."""
    found: dict[str, list[str]] = {}
    for name, value in re.findall(r"^fact (\w+) (.*)$", text, re.MULTILINE):
        found.setdefault(name, []).append(value.strip())
    if "end" not in found:
        raise MachineError("its login runs no shell commands")

    def one(name: str) -> str:
        return found.get(name, [""])[0]

    def number(name: str) -> int | None:
        return int(one(name)) if re.fullmatch(r"-?\d+", one(name)) else None

    if one("elf_machine") not in _USERLANDS:
        raise InputError("it is not a Linux machine of a known architecture")
    cpuinfo = "\n".join(found.get("cpuinfo", ()))
    part, named = arm_core(cpuinfo), re.search(r"model name\s*: (.*)", cpuinfo)
    cpu = CORES.get(part) or (named[1] if named else "unknown processor")
    model = re.sub(r" Rev [\d.]+$", "", one("model")) or cpu
    system = version_of(one("libc")), one("kernel")
    millidegrees = number("temperature")
    return BoardFacts(
        Device(model, cpu, part, _USERLANDS[one("elf_machine")], bool(one("emulator")), *system),
        number("cores") or 1,
        (number("kilobytes") or 0) // 1024 or None,
        tuple(dict.fromkeys(found.get("governor", ()))),
        tuple(found.get("governor_file", ())),
        "locked" not in found,
        None if millidegrees is None else millidegrees / 1000,
        read_throttled(one("throttled")),
        bool(one("vcgencmd")),
        number("paranoid"),
    )


def version_of(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def read_throttled(text: str) -> int | None:
    match = re.search(r"throttled=(0x[0-9a-fA-F]+)", text)
    return int(match[1], 16) if match else None


def throttling(bits: int) -> str:
    return ", ".join(words for bit, words in THROTTLING.items() if bits & bit)
