"""Teach the shipped model for time what small changes do to the hot functions of real programs.

    python benchmarks/real/train.py [--time 150s]

Each program of `TRAINING` has every change tried alone, for as long as the time lasts. A stopped
run carries on from the studies that it has stored.
"""

import argparse
import os
import shlex
from pathlib import Path

from packages import OUT, PHASEWRIGHT, TRAINING, fresh, shell

from phasewright.studies.inputs import model_files
from phasewright.studies.inputs.model_files import load_model, save_model

HOME = OUT / "training"
STORAGE = shlex.quote(str(HOME / "studies.db"))


def study(name: str, time: str) -> None:
    package, folder = TRAINING[name], HOME / name
    if (done := folder / "done").exists():
        return
    words = "--build", package.build, "--run", package.run, "--time", time, "--scope", "function"
    words += "--strategy", "refine", "--set", "alone=true", "--samples", "3", "--model", "none"
    command = f"resume {name}" if (HOME / f"{name}.begun").exists() else None
    if not command:
        fresh(package, folder)
        (HOME / f"{name}.begun").touch()
    command = command or f"tune {shlex.join(words)} --name {name}"
    done.write_text(shell(f"{PHASEWRIGHT} {command} --storage {STORAGE}", folder).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="150s", help="for each program")
    time = parser.parse_args().time
    os.environ["CCACHE_DISABLE"] = "1"
    for name in TRAINING:
        study(name, time)
    names = " ".join(TRAINING)
    shell(f"{PHASEWRIGHT} model train {names} --storage {STORAGE} -o effects.json", HOME)
    shipped, learned = load_model("time"), load_model(str(HOME / "effects.json"))
    lessons = [*(each for each in shipped.lessons if not each.effects), *learned.lessons]
    save_model(
        shipped.model_copy(update={"lessons": lessons}),
        Path(model_files.__file__).with_name("time.json.gz"),
    )


if __name__ == "__main__":
    main()
