"""Compare what a run wrote with the reference, where that takes more than equal bytes."""

import os
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import zip_longest
from math import isclose
from pathlib import Path

from ..files import shown_path
from ..project.program import Program, Workload
from ..settings.patterns import compile_pattern
from .printed import NUMBER

_NUMBERS = re.compile(f"({NUMBER})".encode())
_QUOTED = 60


@dataclass(frozen=True, slots=True)
class Written:
    """`checked` has the stream of results and then each output file, or None for a missing one.

    `files` are all that the run wrote in its copy of the inputs, if they were asked for.
    """

    checked: Sequence[bytes | None]
    other_stream: bytes = b""
    notes: bytes = b""
    files: frozenset[Path] = frozenset()


class Judge:
    """For one workload. If it is `plain`, the runner can judge alone, by standard output."""

    def __init__(self, program: Program, workload: Workload, lists_files: bool = False) -> None:
        self.lists_files = lists_files
        self._program, self._workload = program, workload
        patterns = *workload.ignore, *program.printed.values()
        self._ignored = [compile_pattern(pattern) for pattern in patterns]
        self._rounded = bool(workload.tolerance or workload.absolute_tolerance)
        self.reads_errors = bool(program.printed or program.printed_metrics)
        special = self._ignored, self._rounded, self.reads_errors, workload.outputs, workload.check
        self.plain = not (any(special) or lists_files)
        stream = "standard error" if program.printed_metrics else "standard output"
        self.names = [stream, *(shown_path(path, program.folder) for path in workload.outputs)]

    def read(self, data: bytes, notes: bool = False) -> Written:
        """Of what the runner sent."""
        if self.plain and not notes:
            return Written([data])
        parts = list(_parts(data))
        names = (parts.pop() or b"" if self.lists_files else b"").split(b"\0")
        files = frozenset(Path(os.fsdecode(name)) for name in names if name)
        noted = parts.pop() if notes else None
        other = parts.pop() if self.reads_errors else None
        if self._program.printed_metrics:
            parts[0], other = other, parts[0]
        return Written(parts, other or b"", noted or b"", files)

    def difference(self, got: Written, right: Written) -> str | None:
        return (
            None if self._workload.check else next(filter(None, self.differences(got, right)), None)
        )

    def differences(self, got: Written, right: Written) -> Iterator[str | None]:
        """For each of `names`."""
        for name, own, wanted in zip(self.names, got.checked, right.checked, strict=True):
            if own is None or wanted is None:
                yield f"did not write {name}"
            else:
                how = own != wanted and self._how(own, wanted)
                yield f"in {name}, {how}" if how else None

    def is_empty(self, written: Written) -> bool:
        """Whether nothing is left to compare."""
        lines = (line for part in written.checked for line in self._lines(part or b""))
        return not self._workload.check and not any(line.strip() for _, line in lines)

    def digest(self, written: Written) -> str:
        """The same for every right run."""
        parts = () if self._workload.check else written.checked
        lines = [line for part in parts for _, line in self._lines(part or b"")]
        if self._rounded:
            lines = [b"".join(_NUMBERS.sub(b"#", line).split()) for line in lines]
        return sha256(b"".join(lines)).hexdigest()

    def _how(self, own: bytes, wanted: bytes) -> str | None:
        if _is_binary(wanted):
            return f"byte {_shared(own, wanted) + 1:,} differs"
        for ours, theirs in zip_longest(self._lines(own), self._lines(wanted)):
            if not (ours and theirs):
                number, line = ours or theirs
                return (
                    f"line {number} {'is one too many' if ours else 'is missing'}: {_quote(line)}"
                )
            if not self._alike(ours[1], theirs[1]):
                start = max(0, _shared(ours[1], theirs[1]) - _QUOTED // 2)
                found, expected = _quote(ours[1][start:]), _quote(theirs[1][start:])
                return f"line {ours[0]} is {found} where {expected} was expected"
        return None

    def _lines(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        if _is_binary(data):
            yield 1, data
            return
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            text = line.decode(errors="replace").rstrip("\r\n")
            if not any(pattern.search(text) for pattern in self._ignored):
                yield number, line

    def _alike(self, own: bytes, wanted: bytes) -> bool:
        if own == wanted or not self._rounded:
            return own == wanted
        ours, theirs = _NUMBERS.split(own), _NUMBERS.split(wanted)
        # A sign or a digit more changes the padding of a column.
        words = [[text.split() for text in each[::2]] for each in (ours, theirs)]
        return words[0] == words[1] and all(map(self._close, ours[1::2], theirs[1::2]))

    def _close(self, own: bytes, wanted: bytes) -> bool:
        """Two whole numbers are counts or checksums, and must be equal."""
        if own.lstrip(b"+-").isdigit() and wanted.lstrip(b"+-").isdigit():
            return own == wanted or float(own) == float(wanted) == 0
        relative, absolute = self._workload.tolerance, self._workload.absolute_tolerance
        return isclose(float(own), float(wanted), rel_tol=relative, abs_tol=absolute)


def _parts(bundle: bytes) -> Iterator[bytes | None]:
    at = 0
    while at < len(bundle):
        start = bundle.index(b"\n", at) + 1
        size = int(bundle[at:start])
        at = start + max(size, 0)
        yield bundle[start:at] if size >= 0 else None


def _shared(one: bytes, other: bytes) -> int:
    """The length of their common start."""
    return bisect(
        range(min(len(one), len(other))), False, key=lambda n: one[: n + 1] != other[: n + 1]
    )


def _is_binary(data: bytes) -> bool:
    return b"\0" in data


def _quote(line: bytes) -> str:
    return '"{}"'.format(line[:_QUOTED].decode(errors="replace").rstrip("\r\n"))
