"""Run, resume and read studies.

Each name is imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..evaluator.errors import InputError, MachineError, PhasewrightError, require_linux

if TYPE_CHECKING:
    from .api import (
        build,
        collect,
        compare,
        compare_studies,
        describe_model,
        evaluate,
        evaluate_model,
        export,
        features,
        import_results,
        init,
        list_studies,
        load,
        reduce,
        resume,
        run,
        summary,
        train_model,
        tune,
        verify,
        write_report,
    )
    from .driving.progress import Watcher
    from .frames import Study
    from .graphing.building import build_graph, merge_graphs
    from .graphing.files import load_graph, save_graph
    from .thesis.engine import propose_orders
else:

    def __getattr__(name: str) -> Any:
        for module in _HOMES if name in __all__ else ():
            require_linux()
            if found := getattr(import_module(module, __name__), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


_HOMES = (".graphing.files", ".graphing.building", ".thesis.engine", ".api")

__all__ = [
    "InputError",
    "MachineError",
    "PhasewrightError",
    "Study",
    "Watcher",
    "build",
    "build_graph",
    "collect",
    "compare",
    "compare_studies",
    "describe_model",
    "evaluate",
    "evaluate_model",
    "export",
    "features",
    "import_results",
    "init",
    "list_studies",
    "load",
    "load_graph",
    "merge_graphs",
    "propose_orders",
    "reduce",
    "resume",
    "run",
    "save_graph",
    "summary",
    "train_model",
    "tune",
    "verify",
    "write_report",
]
