"""What a link's scripts say of files and symbols. No run would show that they were got round."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

_NAMED = re.compile(r"(?:^|\0)(?:-T(?!text|data|bss)\0?|--?script[=\0])([^\0]+)")
_FOLDER = re.compile(r"(?:^|\0)-L\0?([^\0]+)")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_ANY_FILE = re.compile(r"[*:]+(\.o(bj)?\*?)?")
# With -ffunction-sections or -fdata-sections, a symbol's section has its name.
_OF_A_SYMBOL = re.compile(r"\.(?:text|s?rodata|s?data|s?bss)\.(?=.*\w)([\w*?\[\]-]+(?:\.[\d*]+)?)")
_OF_A_KIND = re.compile(r"(startup|exit|hot|unlikely|sorted|rel|cst\d*|str\d*|\*_unlikely)[.*\d]*")


def names_a_script(words: Sequence[str]) -> bool:
    return bool(_NAMED.search(_for_the_linker(words)))


def script_words(words: Sequence[str], folder: Path) -> list[str]:
    """Of the scripts of a link that runs in that folder, and of those that they include."""
    line = _for_the_linker(words)
    names = [*_NAMED.findall(line), *(w for w in words if w.endswith((".ld", ".lds", ".x")))]
    folders, found = [folder, *(folder / each for each in _FOLDER.findall(line))], list[str]()
    for name in names:
        if path := next((f / name for f in folders if os.path.isfile(f / name)), None):  # noqa: PTH113
            text = _COMMENT.sub(" ", os.fsdecode(path.read_bytes()))
            names += {*re.findall(r'\bINCLUDE\s+"?([^\s";]+)', text)} - {*names}
            found += re.findall(r'[^\s(){};,="]+', text)
    return list(dict.fromkeys(found))


def is_placed(words: Iterable[str], file: str, archive: str = "") -> bool:
    """Whether a script with these words picks out that object by its name, or by its archive's."""
    names = [*_spellings(file), *_spellings(archive)]
    patterns = (part for word in words for part in word.split(":") if not word.startswith("."))
    return any(
        fnmatchcase(name, pattern)
        for pattern in patterns
        if pattern and not _ANY_FILE.fullmatch(pattern)
        for name in names
    )


def symbol_sections(words: Iterable[str]) -> list[str]:
    """A script's patterns for the sections of single functions or variables."""
    found = filter(None, map(_OF_A_SYMBOL.fullmatch, words))
    return [each[0] for each in found if not _OF_A_KIND.fullmatch(each[1])]


def picked_sections(patterns: Sequence[str], assembly: str) -> Iterator[str]:
    """Those in a compiler's assembly that fit, and that are named after a symbol in it."""
    labels = set(re.findall(r"(?m)^([\w.$]+):", assembly))
    for whole, name in re.findall(r"(?m)^\s*\.section\s+(\.\w+\.([\w.$]+))", assembly):
        if name in labels and any(fnmatchcase(whole, pattern) for pattern in patterns):
            yield whole


def _spellings(path: str) -> Iterator[str]:
    """A script may go by any end of its path."""
    parts = Path(path).parts
    return (str(Path(*parts[start:])) for start in range(len(parts)))


def _for_the_linker(words: Sequence[str]) -> str:
    passed = (w[4:].split(",") if w.startswith("-Wl,") else [w] for w in words if w != "-Xlinker")
    return "\0".join(word for some in passed for word in some)
