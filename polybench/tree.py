"""Read a PolyBench/C 4.2.1 tree, and leave it as it is."""

from pathlib import Path

from ..evaluator.errors import InputError
from ..evaluator.project.graph import BuildGraph
from ..evaluator.project.program import Program
from .bundled import HARNESS, Dataset

_LIST = Path("utilities", "benchmark_list")


def find_tree(path: Path) -> Path | None:
    """The root of the tree that `path` is, or is in."""
    return next((root for root in (path, *path.parents) if (root / _LIST).is_file()), None)


def tree_kernels(root: Path) -> list[Path]:
    """The source of each kernel that the tree lists."""
    try:
        data = (root / _LIST).read_bytes()
    except OSError as error:
        raise InputError(f"{root / _LIST}: {error.strerror}") from None
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    kernels: dict[Path, None] = {}
    for number, line in enumerate(data.decode(encoding, errors="replace").splitlines(), 1):
        if entry := line.partition("#")[0].strip():
            source = root / entry.replace("\\", "/")
            if "\0" in entry or not source.is_file():
                raise InputError(f"{root / _LIST}, line {number}: no such file: {entry}")
            kernels[source] = None
    if not kernels:
        raise InputError(f"{root / _LIST} lists no kernels")
    return list(kernels)


def tree_program(root: Path, source: Path, dataset: Dataset = Dataset.SMALL) -> Program:
    """One kernel file, with our harness in place of the tree's utilities/polybench.c."""
    includes = (f"-I{root / 'utilities'}", f"-I{source.parent}")
    cflags = *includes, "-DPOLYBENCH_TIME", f"-D{dataset.upper()}_DATASET"
    graph = BuildGraph.of_sources(source.stem, [source], [HARNESS / "tree.c", HARNESS / "probe.c"])
    return Program(graph.with_flags(cflags, ["-Wl,--wrap=main,--wrap=free"]))
