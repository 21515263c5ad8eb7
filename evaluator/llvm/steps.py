"""Commands that make a file, and the other files that they need."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..host.tools import Command

_WRITE = "sh", "-c", 'printf "%s\\n" "$@" >"$0"'


@dataclass(frozen=True, slots=True)
class Steps:
    """Its `own` commands make `output`, and the files `beside` it, once it has its `needs`.

    If they compile a source, `preprocess` prints all the text that they read.
    """

    own: Sequence[Command]
    output: Path
    needs: Sequence["Steps"] = ()
    beside: Sequence[Path] = ()
    preprocess: Command | None = None

    @property
    def commands(self) -> list[Command]:
        """From the sources on."""
        return commands_of([self])

    def then(self, *commands: Command) -> "Steps":
        """With further commands, which change its output in place."""
        return replace(self, own=[*self.own, *commands])


def in_order(wanted: Iterable[Steps], done: set[Path] | None = None) -> Iterator[Steps]:
    """Each once, and after those that it needs."""
    done = set() if done is None else done
    for each in wanted:
        if each.output not in done:
            done.add(each.output)
            yield from in_order(each.needs, done)
            yield each


def commands_of(wanted: Iterable[Steps]) -> list[Command]:
    return [command for each in in_order(wanted) for command in each.own]


def shell(commands: Iterable[Command]) -> list[str]:
    return [shlex.join(map(str, command)) for command in commands]


def writing(path: Path, lines: Iterable[str]) -> Command:
    return [*_WRITE, path, *lines]


def written_by(command: Command) -> tuple[Path, Command] | None:
    """The path and the lines, if it is `writing`. They may be too long to be arguments."""
    return (Path(command[3]), command[4:]) if tuple(command[:3]) == _WRITE else None


def program_lines(name: str) -> list[str]:
    """Of a program for awk or the shell, in this folder, without its comments."""
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line for line in map(str.strip, lines) if line and not line.startswith("#")]
