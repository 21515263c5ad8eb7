"""The `model` commands."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...evaluator.files import user_path
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.settings.urls import masked
from ..records.defaults import DEFAULT_MODEL, DEFAULT_STORAGE
from ..records.names import command_for
from ..records.settings import Measurement, Order, Space
from . import options as flags
from .output import counted, print_json, print_table
from .searches import watch

_RULES = {"prelude", "max_repeats", "avoid", "needs"}
_Model = Annotated[
    str, Argument(metavar="[MODEL]", help="A file, or time or size for one that is shipped.")
]


@flags.taking(Order, Measurement, but=("codegen", "objective"))
def features(
    programs: flags.Programs,
    passes: Annotated[str, Option(help="The order to apply first, as for eval.")] = "",
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Describe a program after an order, from its IR and from an instrumented run."""
    typed, others = flags.split_order(settings | {"passes": passes, "programs": programs})
    order, checked = Order.read(typed), Measurement.read(others)
    from ..execution.evaluation import features_after

    found = features_after(checked, order)
    if json:
        print_json({"features": found})
    else:
        rows = ((name, f"{value:,.{4 if value % 1 else 0}f}") for name, value in found.items())
        print_table(("feature", "value"), rows, numeric=("value",))


@flags.taking(Measurement, Space, but=Space.declared().keys() - _RULES)
def collect(
    programs: flags.Programs,
    genes: Annotated[
        list[str] | None,
        flags.option("paper, O3-parts, or your own.", metavar="NAME=PHASES", shown="paper"),
    ] = None,
    max_length: Annotated[int | None, flags.option("In genes.", shown="4")] = None,
    name: Annotated[
        str | None, flags.option("The study's.", shown="collect-PROGRAM-OBJECTIVE")
    ] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    jobs: flags.Jobs = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Measure every order of some genes, with features. Run it again to carry on."""
    from ..execution.launch import start_or_resume
    from ..learning.collection import collection

    own = {"programs": programs, "genes": genes, "max_length": max_length, "name": name}
    checked = collection(settings | own | {"storage": storage, "jobs": jobs})
    watch(storage, json, partial(start_or_resume, checked))
    if not json:
        print(f"To learn from it: {command_for('model train', str(checked.name), masked(storage))}")


@flags.taking(Placement)
def train(
    names: flags.StudyNames,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="As .json or .json.gz.")
    ] = Path(DEFAULT_MODEL),
    objective: Annotated[
        str | None, flags.option("Of a front's two.", metavar="NAME", shown="the first")
    ] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    jobs: flags.Jobs = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Learn from stored studies, trying each winner on each program. Run it again to carry on."""
    given = {"objective": objective, "llvm": llvm, "jobs": jobs, **settings}
    from ..learning import trainer
    from ..learning.description import Description
    from .live import LiveWatcher

    with closing(LiveWatcher(lambda _: None)) as watcher:
        model = trainer.train(names, user_path(str(output)), storage, given, watcher)
    if json:
        print_json({"output": str(output), **Description(model).to_json()})
        return
    served = ["similar"] * model.has("winners") + ["predict-dfs"] * model.has("trees")
    served += ["refine"] * model.has("effects")
    print(f"Wrote {output}, from {counted(len(model.lessons), 'program')}.")
    print(f"To use it: phasewright tune PROGRAM --strategy {served[0]} --model {output}")


def evaluate(
    model: _Model = "time",
    leave_out: Annotated[
        str, Option(metavar="family|program", help="What a program's predictor has not seen.")
    ] = "family",
    programs: Annotated[
        list[str] | None, Option("--program", metavar="NAMES", help="Predict only these.")
    ] = None,
    json: flags.Json = False,
) -> None:
    """Leave each program out in turn, and see how well its orders are predicted."""
    from ..learning.description import evaluate_model
    from .findings import show_findings

    found = evaluate_model(model, leave_out=leave_out, programs=programs or ())
    print_json(found.to_json()) if json else show_findings({}, found.tables(), found.sentences())


def show(
    model: _Model = "time",
    without: Annotated[
        list[str] | None,
        flags.option("As if it lacked these programs or families.", metavar="NAMES"),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Its learned graph, as for graph show."),
    ] = None,
    json: flags.Json = False,
) -> None:
    """Print what a model has learned."""
    from ..inputs.graph_files import save_graph
    from ..learning.description import describe_model
    from .findings import show_findings

    found = describe_model(model, without=without or ())
    if output and not found.graph.phases:
        raise SettingError(["output"], "this model has no winners, and so no graph")
    if output:
        save_graph(found.graph, output)
    if json:
        print_json(found.to_json())
    else:
        show_findings(found.facts(), found.tables(), [f"Wrote {output}."] * bool(output))
