"""Small programs with several inputs each. The first input is the one to tune on."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, zip_longest
from pathlib import Path
from typing import NamedTuple

from phasewright.evaluator.project.graph import BuildGraph
from phasewright.evaluator.project.program import Program, Workload
from phasewright.polybench import bundled_program, kernel_table
from phasewright.polybench.bundled import Dataset

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CSMITH_FLAGS = ("-I/usr/include/csmith", "-w")
_INPUTS, _FEWEST_INPUTS = 8, 4
_LINES = range(250, 900)
_SECONDS = 0.5
_NUMBER = re.compile(r"(?m)^static (?:volatile )?u?int\d+_t (g_\d+) =")
_STRICT = "-O0", "-fsanitize=undefined", "-fsanitize-trap=undefined"


class Subject(NamedTuple):
    """`words` and `settings` make `tune` see one input. `unseen` runs on the others."""

    kind: str
    words: str
    settings: dict[str, object]
    unseen: Program


def subjects(folder: Path, clang: Path) -> Iterator[Subject]:
    """Without end, and the kinds take turns for as long as each lasts."""
    made = _generated(folder, clang)
    for turn in zip_longest(_examples(folder, clang), _kernels(), made, made):
        yield from filter(None, turn)


def _kernels() -> Iterator[Subject]:
    for name in kernel_table():
        yield Subject("kernel", name, {"dataset": "mini"}, bundled_program(name, Dataset.SMALL))


def _examples(folder: Path, clang: Path) -> Iterator[Subject]:
    """Those that draw their data get the first state from the command line."""
    for path in sorted(EXAMPLES.glob("programs/*.c")):
        text, found = re.subn(r"(unsigned state = \d+)", r"\1 + atoi(argv[1])", path.read_text())
        if found:
            text = text.replace("main(void)", "main(int argc, char **argv)")
            yield from _checked("example", folder / path.name, text, (), clang)


def _generated(folder: Path, clang: Path) -> Iterator[Subject]:
    """Csmith's programs take no input, so here one changes the first values of their globals."""
    for seed in count(1):
        command = ["csmith", "--seed", str(seed), "--max-funcs", "4", "--no-packed-struct"]
        text = subprocess.check_output(command, cwd=folder, text=True)
        if text.count("\n") not in _LINES:
            continue
        changes = "".join(f"{name} ^= drawn(&state); " for name in _NUMBER.findall(text))
        text = text.replace("int main (", f"{_DRAWN}\nint main (").replace(
            "platform_main_begin();", f"uint64_t state = atoi(argv[1]); {changes}"
        )
        text = text.replace("print_hash_value = 1;", ";")
        yield from _checked("csmith", folder / f"csmith{seed}.c", text, CSMITH_FLAGS, clang)


_DRAWN = """static uint64_t drawn(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return *state >> 63 ? 0 : *state >> (*state >> 57);
}"""


def _checked(
    kind: str, source: Path, text: str, flags: tuple[str, ...], clang: Path
) -> Iterator[Subject]:
    """With the inputs on which it ends soon, shows no undefined behaviour and agrees with -O2."""
    source.write_text(f"#include <stdlib.h>\n{text}")
    inputs, printed = [str(number) for number in range(_INPUTS)], []
    for level in (_STRICT, ("-O2",)):
        binary = source.with_suffix("")
        subprocess.run([clang, *level, *flags, source, "-o", binary], check=True)
        printed.append({})
        for word in inputs:
            if (output := _printed(binary, word)) is None:
                break
            printed[-1][word] = output
        inputs = list(printed[-1])
    inputs = [word for word in inputs if printed[0][word] == printed[1][word]]
    if len(inputs) >= _FEWEST_INPUTS:
        program = Program(
            BuildGraph.of_sources(source.stem, [source]).with_flags(flags)
        ).with_graph(folder=source.parent)
        others = tuple(Workload(word, (word,)) for word in inputs[1:])
        settings: dict[str, object] = {"args": inputs[0], "cflags": " ".join(flags)}
        yield Subject(kind, str(source), settings, replace(program, workloads=others))


def _printed(binary: Path, word: str) -> bytes | None:
    try:
        return subprocess.check_output([binary, word], timeout=_SECONDS)
    except subprocess.SubprocessError:
        return None
