import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples" / "projects"


@pytest.fixture
def shell(cli):
    def run(command, **more):
        done = subprocess.run(
            command, shell=True, cwd=cli.folder, env=cli.env | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def example(cli, shell, tmp_path):
    """Moves the command into a copy of an example project, whose path is awkward."""

    def enter(name):
        cli.folder = shutil.copytree(EXAMPLES / name, tmp_path / "mon projét" / name)
        if (cli.folder / "CMakeLists.txt").exists():
            shell("cmake -B build -DCMAKE_BUILD_TYPE=Release")
        return cli.folder

    return enter
