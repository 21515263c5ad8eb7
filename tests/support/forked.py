"""The command, in a fork of a process that has done its imports. That halves the tests' time."""

import gc
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import optuna
import scipy.special  # noqa: F401
import sqlalchemy.dialects.postgresql  # noqa: F401
from optuna.storages._rdb.storage import _VersionManager

from phasewright import studies
from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.studies.cli import app, findings, live, main, screens  # noqa: F401

assert all(getattr(studies, name) for name in studies.__all__)
assert load_catalogue(find_toolchain("22")).knobs
# Optuna would load all its migrations for each storage that is opened, to learn this one name.
newest = optuna.storages.RDBStorage("sqlite://").get_head_version()
_VersionManager.get_head_version = lambda _: newest
for objective in ("time", "size"):
    studies.describe_model(objective)
gc.freeze()


def command(words, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.setpgid(0, 0)
    for number, pipe in enumerate(outputs, 1):
        os.dup2(pipe.fileno(), number)
        pipe.close()
    sys.argv = ["phasewright", *words]
    main()


class Forked:
    """The part of `subprocess.Popen` that the tests use."""

    def __init__(self, context, words, folder, environment):
        ours, theirs = zip(*(context.Pipe(duplex=False) for _ in range(2)), strict=True)
        self._process = context.Process(target=command, args=(words, folder, environment, theirs))
        self._process.start()
        self.stdout, self.stderr = (os.fdopen(os.dup(pipe.fileno())) for pipe in ours)
        for pipe in (*ours, *theirs):
            pipe.close()
        self.pid, self.kill, self.returncode = self._process.pid, self._process.kill, None

    def communicate(self):
        with ThreadPoolExecutor(2) as pool:
            said = list(pool.map(lambda stream: stream.read(), (self.stdout, self.stderr)))
        self._process.join()
        self.returncode = self._process.exitcode
        return said
