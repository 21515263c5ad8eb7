"""The commands around a project of one's own: `init`, `apply`, `verify` and `reduce`."""

import os
import shlex
import shutil
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import SettingError
from ..records.defaults import DEFAULT_STORAGE
from ..records.settings import Measurement, Order
from . import options as flags
from .deliveries import show_application, show_verification
from .output import counted, print_json, wrapped_order

FAILED = 1


def init(
    folder: Annotated[str, Argument(help="The project's folder.")] = ".", json: flags.Json = False
) -> None:
    """Write a commented project file."""
    from ..inputs import new_project

    shown = os.path.relpath(new_project.init(folder))
    if json:
        print_json({"output": shown})
    else:
        print(f"Wrote {shown}. Set build and run in it, and then:")
        print(f"  phasewright tune {shlex.quote(shown)}")


def apply(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="From export.")],
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="Such as: -- make -j2")],
    llvm: flags.Llvm = None,
    risky: flags.RiskyWinner = False,
    json: flags.Json = False,
) -> None:
    """Run your own build with a recipe in force. The exit status is the command's."""
    from ..delivery import application

    is_text = len(command) == 1 and not shutil.which(command[0]) and " " in command[0]
    done = application.apply(
        recipe, command[0] if is_text else command, llvm=llvm, risky=risky, quiet_stdout=json
    )
    print_json(done.to_json()) if json else show_application(done)
    raise Exit(done.status)


@flags.taking(Placement)
def verify(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="From export --format recipe.")],
    timing: Annotated[bool, Option(help="Without, it checks only output and size.")] = True,
    llvm: flags.Llvm = None,
    jobs: flags.Jobs = None,
    risky: flags.RiskyWinner = False,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Check a recipe against today's sources and LLVM. The exit status is 1 if it fails."""
    from ..delivery import verification

    found = verification.verify(
        recipe, timing=timing, llvm=llvm, jobs=jobs, risky=risky, **settings
    )
    print_json(found.to_json()) if json else show_verification(found)
    if not found.holds:
        raise Exit(FAILED)


@flags.taking(Order, Measurement, but=["objective"])
def reduce(
    programs: Annotated[
        list[str], Argument(metavar="NAME|PROGRAM...", help="A study, or with --passes a program.")
    ],
    passes: Annotated[str | None, Option(help="The order that fails, as for eval.")] = None,
    trial: Annotated[int | None, flags.option("Of the study.", shown="its worst")] = None,
    program: flags.Program = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="For the report's files.")
    ] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Shrink an order that crashes LLVM or gives wrong output, for a bug report."""
    from ..delivery.reduction import reduce_order, reduce_trial

    order, settings = flags.split_order(settings | {"passes": passes})
    if passes is not None:
        given = Measurement.read({"programs": programs, "llvm": llvm, **settings})
        found = reduce_order(given, Order.read(order), output)
    else:
        placement = {key: settings.pop(key) for key in Placement.declared()}
        if len(programs) > 1 or any(order.values()) or any(settings.values()):
            raise SettingError(["passes"], "must be given, unless you name just a study")
        found = reduce_trial(
            programs[0], storage, trial, program, placement | {"llvm": llvm}, output
        )
    if json:
        print_json(found.to_json())
        return
    where = f" in {found.file}" if found.file else ""
    print(f"{found.program}: {found.status}{where}, with LLVM {found.llvm}")
    print(textwrap.indent(found.message, "  "))
    print(
        f"\n{counted(len(found.candidate.order), 'phase')} of {found.length_before} still do that:"
    )
    print(wrapped_order(found.candidate.order.to_json()))
    print(
        f"\nFor a bug report, {found.folder} has the files, and reproduce.sh with these commands:"
    )
    print(textwrap.indent("\n".join(found.commands), "  "))
    if not found.status.startswith("compile"):
        print("\nFirst rule out a fault of the program's own, with -fsanitize=address,undefined.")
