"""The commands that build and run programs."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...evaluator.program import Limits
from ...graphs import Level
from ...polybench import Dataset
from ..settings import DEFAULT_TRIALS, Inputs, Settings
from . import options as flags
from .options import DEFAULT_STORAGE, llvm_option, one_objective, seconds, words
from .output import INTERRUPTED, print_json

_LIMITS, _SETTINGS = Limits(), Settings()


def tune(
    programs: flags.Programs,
    strategy: Annotated[str, Option(metavar="NAME", help="How to search.")] = _SETTINGS.strategy,
    objective: flags.Objectives = None,
    trials: Annotated[
        int | None,
        Option(min=1, help="Trials for each program.", show_default=f"{DEFAULT_TRIALS}"),
    ] = None,
    time: Annotated[
        str | None, Option("--time", metavar="TIME", help="Search time for each, as in 10m.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.")] = _SETTINGS.seed,
    name: Annotated[
        str | None, Option(help="The study's name.", show_default="the program's")
    ] = None,
    storage: flags.StorageLocation = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Compiles at once.", show_default="all cores")
    ] = None,
    batch: Annotated[
        int, Option(min=1, max=10_000, help="Candidates proposed at once.")
    ] = _SETTINGS.batch,
    risky: Annotated[
        bool, Option("--risky", help="Also use phases that are known to miscompile.")
    ] = False,
    dataset: flags.DatasetSize = Dataset.SMALL,
    cflags: flags.Cflags = "",
    ldflags: flags.Ldflags = "",
    args: flags.Args = "",
    stdin: flags.Stdin = None,
    exit_status: flags.ExitStatus = 0,
    strip_optnone: flags.StripOptnone = False,
    compile_timeout: flags.CompileTimeout = None,
    compile_memory: flags.CompileMemory = None,
    run_timeout: flags.RunTimeout = None,
    run_memory: flags.RunMemory = _LIMITS.run_memory,
    output_limit: flags.OutputLimit = _LIMITS.output,
    json: flags.Json = False,
) -> None:
    """Search for an order that beats the best standard level, and prove it."""
    from ..storage import Storage
    from ..tune import tune
    from .live import LiveWatcher
    from .screens import show_result, show_study

    inputs = _inputs(programs, dataset, cflags, ldflags, args, stdin, exit_status, strip_optnone)
    settings = Settings(
        strategy=strategy,
        objective=one_objective(objective),
        trials=trials or (None if time else DEFAULT_TRIALS),
        seconds=seconds(time, "--time"),
        seed=seed,
        batch=batch,
        risky=risky,
        limits=_limits(compile_timeout, compile_memory, run_timeout, run_memory, output_limit),
    )
    watcher = LiveWatcher((lambda _: None) if json else show_result)
    with closing(Storage(storage)) as store, closing(watcher):
        study = tune(inputs, settings, store, name=name, llvm=llvm, jobs=jobs, watcher=watcher)
    if json:
        print_json(study.to_json())
    else:
        show_study(study, store.shown, len(watcher.programs))
    if study.interrupted:
        raise Exit(INTERRUPTED)


def evaluate(
    programs: flags.Programs,
    passes: Annotated[
        str, Option(help="Phase names, a nested pipeline, legacy flags, or a level such as O3.")
    ],
    frontend: Annotated[
        Level | None,
        Option(case_sensitive=False, help="The level that clang emits IR at.", show_default="O3"),
    ] = None,
    codegen: Annotated[
        int | None, Option(min=0, max=3, help="llc's level.", show_default="3")
    ] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An option for opt and llc.")
    ] = None,
    objective: flags.Objectives = None,
    llvm: flags.Llvm = None,
    dataset: flags.DatasetSize = Dataset.SMALL,
    cflags: flags.Cflags = "",
    ldflags: flags.Ldflags = "",
    args: flags.Args = "",
    stdin: flags.Stdin = None,
    exit_status: flags.ExitStatus = 0,
    strip_optnone: flags.StripOptnone = False,
    compile_timeout: flags.CompileTimeout = None,
    compile_memory: flags.CompileMemory = None,
    run_timeout: flags.RunTimeout = None,
    run_memory: flags.RunMemory = _LIMITS.run_memory,
    output_limit: flags.OutputLimit = _LIMITS.output,
    json: flags.Json = False,
) -> None:
    """Build one order, check it and measure it."""
    from ..single import Order, evaluate_order
    from .screens import show_evaluation

    inputs = _inputs(programs, dataset, cflags, ldflags, args, stdin, exit_status, strip_optnone)
    order = Order(passes, frontend, codegen, [llvm_option(text) for text in option or ()])
    limits = _limits(compile_timeout, compile_memory, run_timeout, run_memory, output_limit)
    evaluation = evaluate_order(inputs, order, one_objective(objective), limits, llvm)
    if json:
        print_json(evaluation.to_json())
    else:
        show_evaluation(evaluation, one_objective(objective))


def build(
    name: Annotated[str, Argument(metavar="NAME", help="A study.")],
    output: Annotated[Path, Option("--output", "-o", metavar="EXE", help="The file to write.")],
    program: Annotated[
        str | None, Option(metavar="NAME", help="Which one, in a study of several.")
    ] = None,
    storage: flags.StorageLocation = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
) -> None:
    """Rebuild a study's winner, and check it."""
    from ..rebuild import rebuild
    from ..results import Verdict
    from ..storage import Storage

    with closing(Storage(storage)) as store:
        built = rebuild(store, name, output, program, llvm)
    if json:
        print_json(built.to_json())
        return
    what = {
        Verdict.IMPROVED: "the winner",
        Verdict.NO_IMPROVEMENT: f"{built.baseline.flag}, which nothing beat",
        None: "the best so far",
    }[built.verdict]
    print(f"Wrote {output}: {what}. Its code is what was measured, and its output is right.")


def _inputs(
    programs: list[str],
    dataset: Dataset,
    cflags: str,
    ldflags: str,
    args: str,
    stdin: str | None,
    exit_status: int,
    strip_optnone: bool,
) -> Inputs:
    split = words(cflags, "--cflags"), words(ldflags, "--ldflags"), words(args, "--args")
    return Inputs(tuple(programs), dataset, *split, stdin, exit_status, strip_optnone)


def _limits(
    compile_timeout: str | None,
    compile_memory: int | None,
    run_timeout: str | None,
    run_memory: int,
    output: int,
) -> Limits:
    compiling = seconds(compile_timeout, "--compile-timeout"), compile_memory
    return Limits(*compiling, seconds(run_timeout, "--run-timeout"), run_memory, output)
