"""Follow a project that was copied or moved, though its files still name the old place."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple


class FolderMove(NamedTuple):
    old: Path
    new: Path

    def applied(self, text: str) -> str:
        """To a path, or to the paths in a flag or a command."""
        start = r"""(?:^|(?<=[\s=,:"'<>]))(-[A-Za-z]+)?"""
        pattern = rf"""{start}{re.escape(str(self.old))}(?=$|[/\s"'])"""
        return re.sub(pattern, lambda match: f"{match[1] or ''}{self.new}", text)

    def throughout(self, settings: Any) -> Any:
        """Applied to all the text in JSON."""
        if isinstance(settings, dict):
            return {key: self.throughout(value) for key, value in settings.items()}
        if isinstance(settings, list):
            return list(map(self.throughout, settings))
        return self.applied(settings) if isinstance(settings, str) else settings


def find_move(files: Sequence[Path], home: Path) -> FolderMove | None:
    """If none of the files is near `home`, but their twins are, the move that leads to those."""
    real = {file.resolve() for file in files}
    for new in (home, *home.parents):
        if any(file.is_relative_to(new) for file in real):
            return None
        twins = Counter(
            old
            for file in set(files)
            for old in reversed(file.parents[:-1])
            if (new / file.relative_to(old)).is_file()
        )
        for old, count in twins.most_common(1):
            if 2 * count >= len(real):  # a build may have generated the others
                return FolderMove(old, new)
    return None
