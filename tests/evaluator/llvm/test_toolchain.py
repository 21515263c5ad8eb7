import shutil
import signal
from pathlib import Path

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.llvm.toolchain import find_toolchain, survey


@pytest.fixture
def path(tmp_path, monkeypatch, benches):
    """Makes an empty folder the whole PATH, and links tools of real LLVMs into it."""
    toolchains = {major: benches(major).toolchain for major in (14, 19, 22)}
    monkeypatch.setenv("PATH", str(tmp_path))

    def link(major, *tools, suffix=""):
        for tool in tools or ("clang", "opt", "llc"):
            (tmp_path / f"{tool}{suffix}").symlink_to(getattr(toolchains[major], tool))

    return link


def test_the_newest_complete_install_on_path_wins(path, benches):
    path(14)
    path(19, suffix="-19")
    path(22, "opt", "llc", suffix="-22")
    found, passed_over = survey()
    assert found.major == 19
    assert found.library.is_file()
    assert all((found.bindir / tool).exists() for tool in ("clang", "opt", "llc"))
    assert ["has no clang-22" in reason for reason in passed_over] == [True]
    assert find_toolchain("14").major == 14


def test_mixed_versions_are_passed_over(path, tmp_path):
    path(14, "opt", "llc")
    path(19, "clang")
    assert "mixes versions" in survey()[1][0]
    with pytest.raises(InputError, match=r"clang 19\.\S+, opt 14"):
        find_toolchain(str(tmp_path))


def test_a_folder_may_be_the_prefix_or_its_bin(toolchain):
    assert find_toolchain(str(toolchain.bindir)) == toolchain
    assert find_toolchain(str(toolchain.bindir.parent)) == toolchain


@pytest.mark.parametrize(
    ("choice", "message"), [("13", "choose from 14 to 22"), ("/no/such", "is neither")]
)
def test_a_bad_choice_is_named(choice, message):
    with pytest.raises(InputError, match=message):
        find_toolchain(choice)


def test_doctor_says_what_is_missing(cli, tmp_path):
    bare = {"PATH": "", "PHASEWRIGHT_CACHE": str(tmp_path / "cache")}
    said = cli("doctor", "--no-install", status=1, **bare).stdout
    assert "missing" in said
    assert "conda-forge" in said
    assert cli.json("doctor", "--no-install", status=1, **bare)["llvm"] is None


def test_first_install_survives_a_kill_and_two_runs_at_once(cli, tmp_path, eventually):
    cache = tmp_path / "cache"
    bare = {"PATH": "", "PHASEWRIGHT_CACHE": str(cache)}
    try:
        killed = cli.start("doctor", **bare)
        eventually(lambda: any(cache.glob("llvm-22/*/*")) or killed.poll() is not None, 600)
        killed.kill()
        killed.communicate()
        assert killed.returncode == -signal.SIGKILL

        both = [cli.start("doctor", **bare) for _ in range(2)]
        said = [process.communicate() for process in both]
        assert [process.returncode for process in both] == [0, 0], said
        assert sum("Installing LLVM 22" in stderr for _, stderr in said) == 1
        assert any(" MB" in stderr for _, stderr in said)

        llvm = cli.json("doctor", **bare)["llvm"]
        assert llvm["version"].startswith("22.")
        assert Path(llvm["bindir"]) == cache / "llvm-22" / "bin"
    finally:
        shutil.rmtree(cache, ignore_errors=True)
