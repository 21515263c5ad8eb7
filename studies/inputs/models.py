"""The model that a study's strategy gets, fitted to its LLVM, and without what it may not know."""

import logging
from collections.abc import Sequence

from ...evaluator.llvm.catalogue import Catalogue
from ...evaluator.llvm.knobs import guarded, known_options
from ...evaluator.metrics import metric_named
from ...evaluator.project.program import Program
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import Phase
from ...polybench import kernel_table
from ...search.learning.model import Model, Part, Winner
from ..records.settings import Settings
from .model_files import load_model
from .strategies import OF_MODELS

log = logging.getLogger(__name__)

NO_MODEL = "none"


def family_of(program: str) -> str:
    """A kernel's column in the table of kernels. Any other program is its own family."""
    return kernel_table()[program]["family"] if program in kernel_table() else program


def model_for(settings: Settings, part: Part | None, catalogue: Catalogue) -> Model | None:
    """`part` is what the strategy learns from."""
    if settings.model == NO_MODEL:
        return None
    if not part:
        for key in (key for key in OF_MODELS if getattr(settings, key)):
            raise SettingError([key], "is for a strategy that uses a model, such as similar")
        return None
    for_size = settings.objectives[0].exact
    with about("model"):
        model = load_model(settings.model or ("size" if for_size else "time"), settings.folder)
    if metric_named(model.objective).exact != for_size:
        log.warning("The model was trained for %s, not %s", model.objective, settings.objectives[0])
    if model.llvm.partition(".")[0] != str(catalogue.toolchain.major):
        log.info("The model is from LLVM %s. Phases that this one lacks are left out.", model.llvm)
    return _translated(model.only(part), catalogue)


def with_genes_of(model: Model | None, settings: Settings) -> Settings:
    """A model of genes brings its space, as far as the user has not chosen one."""
    if not (model and model.has("trees")):
        return settings
    own = {
        "genes": settings.genes or {name: tuple(run) for name, run in model.genes.items() if run},
        "prelude": tuple(model.prelude) if settings.prelude is None else settings.prelude,
        "max_length": settings.max_length or model.max_length,
    }
    return settings.changed(**own)


def known_for(programs: Sequence[Program], model: Model, leave_out: str | None) -> Model:
    """By default a kernel gets nothing from its own family, and another program gets all."""
    if leave_out == "program":
        return model.without(programs=[each.name for each in programs])
    hidden = (e for e in programs if leave_out == "family" or (not leave_out and e.is_kernel))
    return model.without(families=[family_of(each.name) for each in hidden])


def usable_phases(phases: Sequence[str], catalogue: Catalogue) -> list[str]:
    """Those that this LLVM has, each with the parameters that it knows."""
    found = []
    for phase in map(Phase.parse, phases):
        if entry := catalogue.entries.get(phase.name):
            known = (p for p in phase.parameters if p.partition("=")[0] in entry.parameters)
            found.append(str(Phase(phase.name, tuple(known))))
    return found


def safe_options(winner: Winner) -> dict[str, str]:
    """A hint is for one program's call or loop."""
    return guarded({k: v for k, v in known_options(winner.options).items() if ":" not in k})


def _translated(model: Model, catalogue: Catalogue) -> Model:
    """A winner's phases need nothing here: the search space leaves out those that it lacks."""
    lessons = []
    for lesson in model.lessons:
        winners = [w.model_copy(update={"options": safe_options(w)}) for w in lesson.winners]
        lessons.append(lesson.model_copy(update={"winners": winners}))
    changes: dict[str, object] = {"lessons": lessons}
    if model.llvm != catalogue.toolchain.version:
        changes["genes"] = {
            name: usable_phases(run, catalogue) for name, run in model.genes.items()
        }
        changes["prelude"] = usable_phases(model.prelude, catalogue)
    return model.model_copy(update=changes)
