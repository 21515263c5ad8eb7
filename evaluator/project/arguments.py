"""What each argument of a C compiler means to us.

Flags that the user types, a build's recorded commands and the exported launcher all go by `RULES`.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, StrEnum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

log = logging.getLogger(__name__)


class Role(StrEnum):
    INPUT = auto()
    OUTPUT = auto()
    LANGUAGE = auto()
    COMPILE = auto()  # make an object, and do not link
    NO_OBJECT = auto()
    LEVEL = auto()
    LTO = auto()
    STRICT = auto()
    DEBUG = auto()
    INSTRUMENT = auto()
    PROFILE = auto()
    LINK_TOO = auto()  # what a compile has, the link needs
    SPECS = auto()  # only GCC has it, to choose a C library
    LISTING = auto()
    FLAG = auto()


class Value(Enum):
    TEXT = auto()
    FOLDER = auto()  # always a path
    FILE = auto()  # a path, if there is such a file


class Rule(NamedTuple):
    """`patterns` are a shell's. A `value` is the next word, or what a closing * stands for.

    One that is `dropped` is a build's own business, and is left out of its recorded commands. One
    with a `refusal` cannot be used, for that reason.
    """

    patterns: str
    role: Role = Role.FLAG
    value: Value | None = None
    dropped: bool = False
    refusal: str = ""


_OURS = "Phasewright chooses what is read and produced"
_PHASES = "it adds phases that a search could drop"
_LTO = "link-time optimisation would run a pipeline of its own after the tuned one"

# The first that matches counts.
RULES = (
    Rule("-Xclang -mllvm -meabi -Xpreprocessor -Xassembler -D -U", value=Value.TEXT),
    Rule("-l -z -u -e -B --param -target -isysroot -iprefix -iwithprefix", value=Value.TEXT),
    Rule("-Xlinker -include -include-pch -imacros", value=Value.FILE),
    Rule("-Ttext* -Tdata* -Tbss*"),
    Rule("-I -L -T -isystem -iquote -idirafter --sysroot", value=Value.FOLDER),
    Rule("-I* -L* -T* -isystem* -iquote* -idirafter* --sysroot=* -Wl,-T,*", value=Value.FOLDER),
    Rule("-o -o*", Role.OUTPUT, Value.TEXT, dropped=True, refusal=_OURS),
    Rule("-x -x*", Role.LANGUAGE, Value.TEXT, dropped=True, refusal=_OURS),
    Rule("-c", Role.COMPILE, dropped=True, refusal=_OURS),
    Rule("-M -MM", Role.NO_OBJECT, dropped=True, refusal=_OURS),
    Rule("-S -E -fsyntax-only", Role.NO_OBJECT, refusal=_OURS),
    Rule("-emit-llvm -shared", refusal=_OURS),
    Rule("-save-temps* --save-temps*", dropped=True, refusal=_OURS),
    Rule("-MF -MT -MQ -MJ -M[FTQJ]* --serialize-diagnostics", value=Value.TEXT, dropped=True),
    Rule("-- -M[DPG] -MMD -Wp,-M* -ffat-lto-objects -fno-fat-lto-objects", dropped=True),
    Rule("-O -O[0-9szg] -O[0-9][0-9] -Ofast", Role.LEVEL),
    Rule("-flto -flto=*", Role.LTO, dropped=True, refusal=_LTO),
    Rule("-flto-*", Role.LTO, dropped=True),
    Rule("-Werror -Werror=*", Role.STRICT, dropped=True),
    Rule("-g -g[0-3] -ggdb* -gdwarf*", Role.DEBUG),
    Rule("-fprofile-use* -fprofile-sample-use* -fauto-profile*", Role.PROFILE, refusal=_PHASES),
    Rule("-fprofile-*-use* -fbranch-probabilities -fprofile-correction", Role.PROFILE),
    Rule("-fprofile-partial-training -fprofile-dir=*", Role.PROFILE),
    Rule("-fsanitize* --coverage -ftest-coverage -fprofile-arcs", Role.INSTRUMENT, refusal=_PHASES),
    Rule("-fprofile-*generate* -fcs-profile-*", Role.INSTRUMENT, refusal=_PHASES),
    Rule("-fprofile-*", Role.INSTRUMENT),
    Rule("-fpass-plugin*", refusal=_PHASES),
    Rule("-specs --specs", Role.SPECS, Value.TEXT),
    Rule("-specs=* --specs=* --oslib=* --crt0=* --picolibc-*", Role.SPECS),
    Rule("-Wa,-a -Wa,-a[,=cdghlmns]*", Role.LISTING, dropped=True),
    Rule("-pthread -fopenmp -m32", Role.LINK_TOO),
    Rule("-*"),
    Rule("*", Role.INPUT),
)
_LINKED_FILES = ".a", ".o", ".so"
# A precompiled header fits one compiler and one level, so clang reads the header itself. The driver
# would look for the precompiled form of what -include names, and -I ignores a file.
WITHOUT_PCH = {"-include": ("-Xclang", "-include", "-Xclang"), "-include-pch": ("-I",)}


class Argument(NamedTuple):
    """`words` are as they were written: one, or a flag and its value."""

    words: tuple[str, ...]
    rule: Rule
    value: str = ""

    @property
    def role(self) -> Role:
        return self.rule.role


def read_arguments(words: Iterable[str]) -> Iterator[Argument]:
    rest = iter(words)
    for word in rest:
        rule, pattern = _rule_for(word)
        if rule.value and word == pattern:
            following = tuple(islice(rest, 1))
            yield Argument((word, *following), rule, "".join(following))
        else:
            yield Argument((word,), rule, word.removeprefix(pattern.rstrip("*")))


def words_of(arguments: Iterable[Argument]) -> tuple[str, ...]:
    return tuple(word for each in arguments for word in each.words)


def usable_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """`flags`, unless one is refused."""
    for each in read_arguments(flags):
        if each.rule.refusal:
            raise InputError(f"the flag {each.words[0]} cannot be used: {each.rule.refusal}")
    if level := level_in(read_arguments(flags)):
        fate = "Taking -Ofast as -ffast-math" if level == "-Ofast" else f"Ignoring {level}"
        log.warning("%s: every standard level is tried", fate)
    return tuple(flags)


def without_levels(flags: Sequence[str]) -> tuple[str, ...]:
    """Every level is tried, so all that stays of them is fast maths, if -Ofast is the last.

    That goes first, since to GCC a flag such as -fno-finite-math-only beats a level anywhere.
    """
    kept = words_of(each for each in read_arguments(flags) if each.role is not Role.LEVEL)
    return ("-ffast-math", *kept) if level_in(read_arguments(flags)) == "-Ofast" else kept


def absolute_flags(flags: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The same, for a compiler that runs in any folder."""

    def moved(each: Argument) -> Argument:
        path, (*head, last) = os.path.normpath(folder / each.value), each.words
        linked = each.role is Role.INPUT and each.value.endswith(_LINKED_FILES)
        is_file = (linked or each.rule.value is Value.FILE) and os.path.isfile(path)  # noqa: PTH113
        if each.value and (is_file or each.rule.value is Value.FOLDER):
            return each._replace(words=(*head, last.removesuffix(each.value) + path))
        return each

    return words_of(map(moved, read_arguments(flags)))


def level_in(arguments: Iterable[Argument]) -> str:
    """The one that counts, or nothing."""
    return ["", *(each.words[0] for each in arguments if each.role is Role.LEVEL)][-1]


def shell_cases() -> Iterator[str]:
    """The table as the branches of a shell's `case`, which set $role and $takes_next."""
    for rule in RULES:
        for takes_next, patterns in groupby(rule.patterns.split(), lambda p: "*" not in p):
            more = " takes_next=yes" if takes_next and rule.value else ""
            yield f"{' | '.join(patterns)}) role={rule.role}{more} ;;"


@lru_cache(maxsize=10_000)  # a large build repeats its flags for every file
def _rule_for(word: str) -> tuple[Rule, str]:
    pairs = ((rule, pattern) for rule in RULES for pattern in rule.patterns.split())
    return next(pair for pair in pairs if fnmatchcase(word, pair[1]))
