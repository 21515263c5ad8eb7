"""The `boards` commands."""

import shlex
import signal
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Exit, Option

from ...evaluator.host.checks import usable
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import SettingError
from . import options as flags
from .output import print_checks, print_json


def check(
    boards: Annotated[list[str], Argument(metavar="HOST...", help="As for ssh.")],
    ssh_config: Annotated[str | None, flags.flag_of(Placement, "ssh_config")] = None,
    sysroot: Annotated[str | None, flags.flag_of(Placement, "sysroot")] = None,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
) -> None:
    """Report on each board, and say how to mend what is amiss."""
    from ...evaluator.llvm.toolchain import find_toolchain
    from ...evaluator.targets.boards.discovery import remotes_of
    from ...evaluator.targets.boards.fitness import check_board

    placement = Placement.read(
        {"boards": boards, "ssh_config": ssh_config, "sysroot": sysroot}
    ).rooted()
    remotes, host, reports = remotes_of(placement), find_toolchain(llvm), []
    for remote in remotes:
        checks = list(check_board(remote, host, placement.sysroot))
        rows = list(map(asdict, checks))
        reports.append({"board": remote.name, "ok": usable(checks), "checks": rows})
        if not json:
            print(remote.name)
            print_checks(checks, "  ")
    if json:
        print_json({"boards": reports})
    raise Exit(0 if all(report["ok"] for report in reports) else 1)


def emulate(
    count: Annotated[int, Argument(metavar="N", min=1, max=64, help="How many boards.")],
    pi: Annotated[str, Option(metavar="3|4|5", help="Which Raspberry Pi.")] = "3",
    json: flags.Json = False,
) -> None:
    """Run emulated boards on this machine until Ctrl-C. Their timings mean nothing."""
    from ...evaluator.targets.boards.emulation import MODELS, Emulation

    if pi not in MODELS:
        raise SettingError(["pi"], f"takes {', '.join(MODELS)}, not '{pi}'")
    with (
        TemporaryDirectory(prefix="boards-") as folder,
        closing(Emulation(Path(folder))) as emulation,
    ):
        names = [f"emulated{number}" for number in range(1, count + 1)]
        for name in names:
            emulation.add(name, pi)
        config = shlex.join(["--ssh-config", str(emulation.config)])
        if json:
            print_json({"boards": names, "ssh_config": str(emulation.config), "emulated": True})
        else:
            print("These boards are emulated: their timings say nothing about a real one.")
            print("In another terminal, try:\n")
            print(f"  phasewright boards check {config} {names[0]}")
            print(
                f"  phasewright tune gemm --dataset mini {config} --board", " --board ".join(names)
            )
            print("\nCtrl-C ends them.")
        print(end="", flush=True)
        with suppress(KeyboardInterrupt):
            while True:
                signal.pause()
