"""Commands as lines of a script that runs on any machine."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...evaluator.errors import InputError
from ...evaluator.host.cache import cache_folder
from ...evaluator.host.tools import Command
from ...evaluator.llvm.steps import written_by
from ...evaluator.llvm.toolchain import Toolchain

WORK = Path("/\0work")  # no real path has this
FLAGS = "\0flags"


class ShellWords:
    """For a project in `folder`, which the script knows as `root`. Variables stand for paths."""

    def __init__(self, toolchain: Toolchain, folder: Path, root: str) -> None:
        self._folder, self._root = folder, root
        tools = {toolchain.clang: "$clang", toolchain.opt: "$opt", toolchain.llc: "$llc"}
        for name in ("link", "objcopy", "profdata"):
            tools[toolchain.tool(f"llvm-{name}")] = f"$llvm_{name}"
        self._whole = {str(path): name for path, name in tools.items()} | {FLAGS: "$@"}

    def lines(self, commands: Iterable[Command], variables: Mapping[str, str]) -> list[str]:
        def line(command: Command) -> str:
            if written := written_by(command):  # the shell's own printf takes any length
                text = shlex.join(map(str, written[1]))
                return f"printf '%s\\n' {text} >{self.word(written[0], variables)}"
            return " ".join(self.word(word, variables) for word in command)

        return list(map(line, commands))

    def word(self, word: str | Path, variables: Mapping[str, str]) -> str:
        """Quoted, with a variable for each place that differs between machines."""
        if "\n" in (text := str(word)) + self._root:  # in Make, the next line could end the script
            raise InputError(f"a script cannot hold the line break in {text!r} or its folder")
        if name := self._whole.get(text) or variables.get(text):
            return f'"{name}"'
        places = {**variables, str(self._folder): "$root", str(cache_folder()): "$cache"}
        pieces = re.split(f"({'|'.join(map(re.escape, places))})(?=/|$)", text)
        return (
            "".join(
                f'"{places[piece]}"' if place % 2 else shlex.quote(piece) * bool(piece)
                for place, piece in enumerate(pieces)
            )
            or "''"
        )


def block(lines: Iterable[str], indent: int) -> str:
    return "\n".join(" " * indent + line for line in lines)


def filled(template: str, **values: str) -> str:
    text = Path(__file__).with_name(template).read_text()
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], text)
