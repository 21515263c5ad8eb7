"""The commands that build one order: `eval` and `build`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..records.defaults import DEFAULT_STORAGE
from ..records.settings import Measurement, Order
from . import options as flags
from .output import print_json


@flags.taking(Order, Measurement)
def evaluate(
    programs: flags.Programs,
    passes: Annotated[
        str, Option(help="Phase names, a nested pipeline, legacy flags, or a level such as O3.")
    ],
    file: Annotated[
        str | None, Option(metavar="SOURCE", help="Only this gets it; the others, the best level.")
    ] = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Build one order, check it and measure it."""
    typed, others = flags.split_order(settings | {"passes": passes, "programs": programs})
    order, checked = Order.read(typed), Measurement.read(others)
    from ..execution.evaluation import evaluate_order
    from .screens import show_evaluation

    evaluation = evaluate_order(checked, order, file)
    if json:
        print_json(evaluation.to_json())
    else:
        show_evaluation(evaluation, checked.objectives[0])


def build(
    name: flags.StudyName,
    output: Annotated[Path, Option("--output", "-o", metavar="EXE", help="The file to write.")],
    program: flags.Program = None,
    pick: flags.Pick = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    risky: flags.RiskyWinner = False,
    json: flags.Json = False,
) -> None:
    """Rebuild a study's winner, and check it."""
    from ..delivery import executable
    from ..records.results import Verdict

    built = executable.build(
        name, output, program=program, pick=pick, storage=storage, llvm=llvm, risky=risky
    )
    if json:
        print_json(built.to_json())
        return
    from ...evaluator.targets.target import is_a_board

    what = {
        Verdict.IMPROVED: "the winner",
        Verdict.NO_IMPROVEMENT: f"{built.baseline.flag}, which nothing beat",
        None: "the best so far",
    }[built.verdict]
    what = f"point {built.point} of the front" if built.point else what
    checked = (
        " and checked on the boards" if is_a_board(built.board) else ", and its output is right"
    )
    print(f"Wrote {output}: {what}. Its code is what was measured{checked}.")
