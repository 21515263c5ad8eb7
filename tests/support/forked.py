"""The command, in a fork of a process that has done its imports. That halves the tests' time."""

import os
import sys
import tempfile

import optuna
import sqlalchemy.dialects.postgresql  # noqa: F401

from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.studies.cli import app, main, screens  # noqa: F401
from phasewright.studies.driving import launching  # noqa: F401
from phasewright.studies.inputs import study_file  # noqa: F401

load_catalogue(find_toolchain("22"))
optuna.storages.RDBStorage("sqlite://").engine.dispose()


def command(words, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.argv = ["phasewright", *words]
    main()
