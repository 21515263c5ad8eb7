import gc
import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.project.program import Workload
from phasewright.evaluator.targets.boards.emulation import Emulation

from forked import Forked
from places import CASES
from trying import program_of

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# Tuned programs inherit this, and one case needs the usual 8 MB to overflow.
resource.setrlimit(resource.RLIMIT_STACK, (8 * 2**20, resource.getrlimit(resource.RLIMIT_STACK)[1]))

COMMAND = Path(sys.executable).with_name("phasewright")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["pytest", "forked"])
# For the processes that the tests start. The server of forks does not inherit sys.path.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(__file__).parent / "support"), os.environ.get("PYTHONPATH")])
)
os.environ["PYTHONPYCACHEPREFIX"] = str(Path(__file__).parent.parent / ".pytest_cache" / "pycache")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_itemcollected(item):
    """Studies, boards and older LLVMs take seconds each, so `make quick` has only a few."""
    dear = {"cli", "here", "storages", "lab", "on_target", "each_bench", "tree"}
    if dear.intersection(item.fixturenames) and not item.get_closest_marker("quick"):
        item.add_marker("slow")


def pytest_collection_finish():
    """Or the collector keeps walking through all that the imports made."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def benches():
    """A workbench for each LLVM version asked for. A missing LLVM is installed."""
    made = {}
    with ExitStack() as stack:

        def bench_for(major):
            if major not in made:
                made[major] = stack.enter_context(Workbench(find_toolchain(str(major))))
            return made[major]

        yield bench_for


@pytest.fixture(scope="session")
def bench(benches):
    return benches(22)


@pytest.fixture(params=[14, 19, 22], ids="llvm{}".format)
def each_bench(request, benches):
    return benches(request.param)


@pytest.fixture(scope="session")
def toolchain(bench):
    return bench.toolchain


@pytest.fixture(scope="session")
def clang(toolchain):
    return toolchain.clang


@pytest.fixture(scope="session")
def catalogue(toolchain):
    return load_catalogue(toolchain)


@pytest.fixture(scope="session")
def case():
    """A program from tests/cases."""
    return lambda name, **more: program_of(name, (CASES / f"{name}.c",), **more)


@pytest.fixture
def program(tmp_path):
    """A program whose main function has the given body."""

    def write(body, name="prog", top="", **more):
        headers = ("signal", "stdio", "stdlib", "string", "time", "unistd")
        includes = "".join(f"#include <{header}.h>\n" for header in headers)
        source = tmp_path / f"{name}.c"
        source.write_text(f"{includes}{top}\nint main(int argc, char **argv) {{ {body} }}\n")
        running = {key: more.pop(key) for key in list(more) if key in Workload.__slots__}
        return program_of(
            name, (source,), folder=tmp_path, workloads=(Workload(**running),), **more
        )

    return write


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=120):
        deadline = (asked := time.monotonic()) + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(max(0.02, 3 * (time.monotonic() - asked)))  # or asking takes a whole core
            asked = time.monotonic()
        return value

    return wait


class Lab(Emulation):
    """Boards that can be switched off, and looked into."""

    def processes(self, name):
        """What runs on it. Each has the board's own folder as its TMPDIR."""
        own = str(self.boards[name].root / "tmp")
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("TMPDIR") == own]

    def leftovers(self, name):
        return [*self.processes(name), *(self.boards[name].root / "tmp").iterdir()]

    def pull_the_plug(self, name):
        board = self.boards[name]
        everything = [
            *psutil.Process(board.process.pid).children(recursive=True),
            *self.processes(name),
        ]
        # All stop first. A runner that saw its connection close would begin to clean up, and could
        # die with the governor's file empty, which a real sysfs never is.
        self.signal(everything, signal.SIGSTOP)
        board.process.kill()
        board.process.wait()
        self.signal(everything, signal.SIGKILL)

    @staticmethod
    def signal(processes, number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def flags(self, *names):
        return "--ssh-config", self.config, *(f"--board={name}" for name in names or self.boards)


@pytest.fixture
def lab(tmp_path_factory):
    with closing(Lab(tmp_path_factory.mktemp("lab"))) as lab:
        yield lab


class Cli:
    """The installed command, run in a folder of its own with a TMPDIR of its own."""

    def __init__(self, folder, scratch):
        self.folder = folder
        self.scratch = scratch
        self.wrapper = []
        self.started = []
        self.env = os.environ | {"TMPDIR": str(scratch)}

    def start(self, *words, stdin=subprocess.DEVNULL, **env):
        process = subprocess.Popen(
            [*self.wrapper, COMMAND, *map(str, words)],
            cwd=self.folder,
            env=self.env | env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        )
        self.started.append(process)
        return process

    def __call__(self, *words, status=0, **env):
        anew = self.wrapper or self.env["PYTHONPATH"] != os.environ["PYTHONPATH"]
        process = (self.start if anew else self.fork)(*words, **env)
        stdout, stderr, code = *process.communicate(), process.returncode
        assert code == status, stdout + stderr
        assert "Traceback" not in stderr
        assert self.leftovers() == []
        return subprocess.CompletedProcess(words, status, stdout, stderr)

    def fork(self, *words, **env):
        """As `start`, without the seconds that a new Python takes."""
        return Forked(FORKS, list(map(str, words)), self.folder, self.env | env)

    def json(self, *words, **more):
        return json.loads(self(*words, "--json", **more).stdout)

    def shell(self, commands):
        subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=self.folder, check=True)

    def processes(self):
        """Every process that the command started inherits its TMPDIR, or a folder in it."""
        found = psutil.process_iter(["environ"])
        return [
            p for p in found if str(self.scratch) in (p.info["environ"] or {}).get("TMPDIR", "")
        ]

    def leftovers(self):
        return [*self.scratch.iterdir(), *self.processes()]


@pytest.fixture
def cli(tmp_path, tmp_path_factory, toolchain):
    scratch = tmp_path_factory.mktemp("cli") / "scratch"
    scratch.mkdir()
    yield (cli := Cli(tmp_path, scratch))
    for process in cli.started:  # or a test that failed would leave an endless study running
        process.kill()
        process.wait()
