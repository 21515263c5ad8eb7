"""The commands that cut functions out of a module, hint at them, and put the objects together."""

from collections.abc import Sequence
from pathlib import Path

from ..host.tools import Command
from ..project.graph import Module
from .steps import Steps, program_lines, writing
from .toolchain import Toolchain

SYMBOL = r"[-a-zA-Z$._0-9]+"  # the names that IR writes without quotes
UNFORCED = "inline:*:*=unforced"  # the hint that leaves always_inline functions to the inliner
# Every call stays, for the order to decide on. A profile is matched before these count.
NO_INLINING = (
    *(
        f"-{name}-threshold=-1000000"
        for name in (
            *("inline", "inlinehint", "inlinecold"),
            *("hot-callsite", "locally-hot-callsite", "inline-cold-callsite"),
        )
    ),
    "-inline-enable-cost-benefit-analysis=false",
)
_CUT = 'STEM=$1; export STEM; shift; exec awk "$@"'
_HINT = (
    'HINTS=$1 opt=$2 given=$3 output=$4; export HINTS; shift 4; program=$(printf "%s\\n" "$@");'
    ' "$opt" -S -passes=instnamer "$given" | awk "$program" | "$opt" -o "$output"'
)
_TIDY = "-passes=globaldce,strip-dead-prototypes,strip-dead-debug-info"


def cutting(toolchain: Toolchain, module: Module, whole: Steps) -> Steps:
    """Its output lists the symbols to hide again, and the pieces are beside that."""
    stem = whole.output.with_name(f"{module.stem}.cut")
    program, wanted, text, hidden = (
        Path(f"{stem}.{end}") for end in ("awk", "txt", "ll", "locals")
    )
    commands: list[Command] = [
        writing(program, program_lines("cut.awk")),
        writing(wanted, (" ".join([cut.function, *cut.callees]) for cut in module.cuts)),
        [toolchain.opt, "-S", "-passes=name-anon-globals", whole.output, "-o", text],
        ["sh", "-c", _CUT, "sh", stem, "-f", program, wanted, text],
    ]
    pieces = [Path(f"{stem}.{place}.ll") for place in range(len(module.cuts) + 1)]
    return Steps(commands, hidden, [whole], pieces)


def piece_of(toolchain: Toolchain, cut: Steps, place: int) -> Steps:
    text = cut.beside[place]
    output = text.with_suffix(".bc")
    return Steps([[toolchain.opt, _TIDY, text, "-o", output]], output, [cut])


def hinting(
    toolchain: Toolchain, hints: Sequence[str], given: Path | str, output: Path | str
) -> Command:
    words = " ".join(hints), toolchain.opt, given, output
    first = program_lines("unforce.awk") if UNFORCED in hints else []
    return ["sh", "-c", _HINT, "sh", *words, *first, *program_lines("hints.awk")]


def merging(
    toolchain: Toolchain, clang: Command, objects: Sequence[Path], hidden: Path, output: Path
) -> list[Command]:
    """One object, with the symbols of the uncut module's. `clang` is set up for its target."""
    linker = [flag for flag in toolchain.link_flags if flag.startswith(("-fuse-ld", "--ld-path"))]
    partly = "-r", "-nostdlib", "-Wl,--build-id=none", "-Qunused-arguments"
    return [
        [*clang, *linker, *partly, *objects, "-o", output],
        [toolchain.tool("llvm-objcopy"), f"--localize-symbols={hidden}", output],
    ]
