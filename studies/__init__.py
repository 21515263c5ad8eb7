"""Run, resume and read studies.

Each name is imported when first used, so that the command line starts quickly. None may be that of
a module here, which would hide it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..evaluator.errors import (
    InputError as InputError,
    MachineError as MachineError,
    PhasewrightError as PhasewrightError,
    require_linux,
)

if TYPE_CHECKING:
    from .analysis.comparison import compare_studies as compare_studies
    from .analysis.frames import Study as Study, list_studies as list_studies, load as load
    from .analysis.summary import summary as summary
    from .api import (
        collect as collect,
        compare as compare,
        evaluate as evaluate,
        features as features,
        reduce as reduce,
        resume as resume,
        run as run,
        train_model as train_model,
        tune as tune,
    )
    from .delivery.application import apply as apply
    from .delivery.executable import build as build
    from .delivery.formats import export as export
    from .delivery.verification import verify as verify
    from .execution.watcher import Watcher as Watcher
    from .inputs.graph_counts import build_graph as build_graph, merge_graphs as merge_graphs
    from .inputs.graph_files import load_graph as load_graph, save_graph as save_graph
    from .inputs.new_project import init as init
    from .learning.description import (
        describe_model as describe_model,
        evaluate_model as evaluate_model,
    )
    from .report.page import write_report as write_report
    from .thesis.engine import propose_orders as propose_orders
    from .thesis.importer import import_results as import_results
else:
    _HOMES = {
        ".analysis.comparison": "compare_studies",
        ".analysis.frames": "Study list_studies load",
        ".analysis.summary": "summary",
        ".api": "collect compare evaluate features reduce resume run train_model tune",
        ".delivery.application": "apply",
        ".delivery.executable": "build",
        ".delivery.formats": "export",
        ".delivery.verification": "verify",
        ".execution.watcher": "Watcher",
        ".inputs.graph_counts": "build_graph merge_graphs",
        ".inputs.graph_files": "load_graph save_graph",
        ".inputs.new_project": "init",
        ".learning.description": "describe_model evaluate_model",
        ".report.page": "write_report",
        ".thesis.engine": "propose_orders",
        ".thesis.importer": "import_results",
    }
    __all__ = ["InputError", "MachineError", "PhasewrightError", *" ".join(_HOMES.values()).split()]

    def __getattr__(name: str) -> Any:
        for module in (module for module, names in _HOMES.items() if name in names.split()):
            require_linux()
            return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
