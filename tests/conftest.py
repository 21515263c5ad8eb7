import pytest

from phasewright.evaluator.llvm.toolchain import find_toolchain


@pytest.fixture(scope="session")
def toolchain():
    return find_toolchain("22")


@pytest.fixture(scope="session")
def clang(toolchain):
    return toolchain.clang
