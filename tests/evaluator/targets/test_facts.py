import pytest

from phasewright.evaluator.errors import InputError, MachineError
from phasewright.evaluator.metrics import COUNTERS
from phasewright.evaluator.targets.boards.cross import cross_toolchain
from phasewright.evaluator.targets.boards.facts import read_facts
from phasewright.evaluator.targets.counters import CORES, events_of


def pi(machine=183, part="0xd08", libc="glibc 2.36"):
    lines = [
        *("model Raspberry Pi 4 Model B Rev 1.5", f"elf_machine  {machine}", f"libc {libc}"),
        *(
            "cpuinfo CPU implementer\t: 0x41",
            f"cpuinfo CPU part\t: {part}",
            "temperature 51121",
            "kilobytes 931840",
        ),
        *("throttled throttled=0x50005", "governor ondemand", "governor ondemand", "end "),
    ]
    return read_facts("Welcome!\n" + "".join(f"fact {line}\n" for line in lines))


@pytest.mark.parametrize(("machine", "userland"), [(183, "aarch64"), (40, "armhf")])
@pytest.mark.parametrize("part", CORES)
def test_a_pi_is_recognised(machine, userland, part):
    facts = pi(machine, part)
    assert str(facts.device) == f"Raspberry Pi 4 Model B ({CORES[part]}, {userland})"
    assert (facts.device.glibc, facts.celsius, facts.throttled) == ((2, 36), 51.121, 0x50005)
    assert (facts.governors, facts.megabytes) == (("ondemand",), 910)


def test_a_login_that_is_no_shell_is_named():
    with pytest.raises(MachineError, match="runs no shell commands"):
        read_facts("This service allows sftp connections only.")


def test_every_pi_has_an_event_of_its_own_for_each_counter():
    for part in CORES:
        assert set(events_of(part)) == set(COUNTERS)
        assert len(set(events_of(part).values())) == len(COUNTERS)
    assert not {"loads", "interrupts"} & set(events_of("none"))


@pytest.mark.parametrize(
    ("libc", "static"), [("glibc 2.36", False), ("glibc 2.24", True), ("", True)]
)
def test_programs_are_static_only_where_the_c_library_is_too_old(toolchain, libc, static):
    facts = pi(libc=libc)
    cross = cross_toolchain(toolchain, facts.device)
    assert (cross.triple[:7], cross.flags[-1]) == ("aarch64", "-mcpu=cortex-a72+nocrypto")
    assert ("-static" in cross.link_flags) == static


def test_32_bits_need_a_sysroot_and_the_package_is_named(toolchain, tmp_path):
    facts = pi(machine=40)
    with pytest.raises(InputError, match="crossbuild-essential-armhf"):
        cross_toolchain(toolchain, facts.device, tmp_path)
    (gcc := tmp_path / "usr/lib/gcc/arm-linux-gnueabihf/12").mkdir(parents=True)
    (gcc / "crtbegin.o").touch()
    cross = cross_toolchain(toolchain, facts.device, tmp_path)
    assert {"--target=arm-linux-gnueabihf", f"--sysroot={tmp_path}"} <= set(cross.flags)
