import subprocess

import pytest
from elftools.elf.elffile import ELFFile


@pytest.fixture
def logger(example):
    return example("logger")


@pytest.fixture
def image(cli):
    """What is written to flash: the address and the bytes of each segment."""

    def read(name):
        with (cli.folder / name).open("rb") as file:
            loaded = ELFFile(file).iter_segments("PT_LOAD")
            return [(each["p_paddr"], each.data()) for each in loaded if each["p_filesz"]]

    return read


@pytest.fixture
def symbols(cli):
    """Each symbol's address, by binutils."""

    def read(name):
        rows = subprocess.check_output(["nm", "--defined-only", name], cwd=cli.folder, text=True)
        return {row.split()[2]: int(row.split()[0], 16) for row in rows.splitlines()}

    return read


@pytest.fixture
def write(cli):
    def files(**texts):
        for name, text in texts.items():
            (cli.folder / name.replace("_", ".")).write_text(text)

    return files


@pytest.fixture
def tuned(cli):
    return lambda *words, trials=2: cli.json("tune", *words, "--trials", trials)["results"][0]
