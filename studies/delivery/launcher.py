"""The script that takes a compiler's place in the user's build."""

import shlex
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

from ...evaluator.host.tools import Command
from ...evaluator.llvm import pgo
from ...evaluator.llvm.commands import Commands
from ...evaluator.llvm.hardening import ASK_FOR_DEFAULTS, known_defaults
from ...evaluator.llvm.joining import probing_flags
from ...evaluator.llvm.steps import Steps, in_order, program_lines, writing
from ...evaluator.llvm.wrappers import wrapped_symbols
from ...evaluator.project.arguments import WITHOUT_PCH, shell_cases
from ...evaluator.project.graph import FORTIFY, IR_SUFFIXES, SOURCE_SUFFIXES, Module, still_wanted
from ...evaluator.project.regions import Assignment
from ...evaluator.project.sources import HEADER_SUFFIXES
from ...evaluator.project.standards import has_pgo, level_of
from ...graphs import Candidate, Level
from ..records.footprint import TunedFile
from .shell_words import FLAGS, WORK, ShellWords, block, filled

_PROFILE = WORK / "profile.profdata"
_IN_WORK = {str(_PROFILE): "$profile_file", str(WORK): "$work"}
_IN_STATE = _IN_WORK | {str(WORK): "$state"}
_SUFFIXES = " | ".join(f"*{each}" for each in SOURCE_SUFFIXES if each not in IR_SUFFIXES)
_UNIT = "unit"  # the stem of every file, so that most have the same steps


class Launcher:
    """For a project's own build, `files` has one for each step."""

    def __init__(
        self, commands: Commands, build: Assignment, files: Sequence[TunedFile], words: ShellWords
    ) -> None:
        self._commands = commands.with_build_flags((FLAGS, "-Qunused-arguments"))
        self._build, self._files, self._words = build, files, words
        self._graph = graph = self._commands.graph
        self._link = commands.graph.link
        tuned = [each for each in graph.modules_in(build) if each.step.tunable]
        self._joins = [each for each in tuned if each.parts]
        self._whole = None if graph.command else next(iter(self._joins), None)
        self._sources = self._whole.parts if self._whole else [m for m in tuned if not m.parts]

    def text(self, **parts: str) -> str:
        """`parts` are the template's that do not depend on the build."""
        words = [self._words.word(each.step.source, {}) for each in self._sources]
        steps = self._parts(self._whole) if self._whole else self._each_files_steps()
        ways = {lines: number for number, lines in enumerate(dict.fromkeys(steps))}
        tests = defaultdict(list)
        for number, module in enumerate(self._sources):
            seen_as = (self._files[number].ending, self._files[number].level) if self._files else ()
            test = f"is_file {number} {ways[steps[number]]} {words[number]} {shlex.join(seen_as)}"
            tests[shlex.quote(module.step.source.name)].append(test)
        replaced = (
            f'{shlex.quote(flag)}) set -- "$@" {shlex.join(others)} && continue ;;'
            for flag, others in (self._commands.replaced_flags | WITHOUT_PCH).items()
        )
        seen = [
            f"check_seen {number} {words[number]}"
            for number, each in enumerate(self._sources)
            if self._whole or isinstance(each.build_in(self._build), Candidate | tuple)
        ]
        is_real = bool(self._graph.command)  # whose sources may all be yet to be generated
        return filled(
            "launcher.sh",
            **parts,
            REAL="yes" * is_real,
            HELPERS=self._profile(),
            ROLES=block(shell_cases(), 4),
            SOURCES=block((f"{name}) {' || '.join(each)} ;;" for name, each in tests.items()), 4),
            FOUND="true" if is_real else " ||\n  ".join(f"[ -e {word} ]" for word in words),
            ASKING=shlex.join(ASK_FOR_DEFAULTS),
            DEFAULTS=block(self._defaults(), 2),
            STEPS=_cases({number: lines for lines, number in ways.items()}),
            REPLACED=block(replaced, 6),
            SUFFIXES=_SUFFIXES,
            HEADERS=" | ".join(f"*{each}" for each in HEADER_SUFFIXES),
            PROGRAM=shlex.quote(self._link.output.name),
            SEEN=block(seen or [":"], 2),
            WHOLE=self._whole_program(self._whole) if self._whole else "is_whole() { false; }",
            JOINS=self._lto() if is_real and self._joins else 'finish() { theirs "$@"; }\n',
        )

    def _defaults(self) -> Iterator[str]:
        """The build's compiler is asked when it runs, since it may not be the one here."""
        known = known_defaults(self._commands.toolchain.triple, self._commands.toolchain.major)
        wanted = still_wanted(known.values(), self._link.flags)
        for sign, flag in ((sign, flag) for sign, flag in known.items() if flag in wanted):
            add = f'defaults="$defaults {flag}"'
            add = f'case "$*" in *{FORTIFY}*) ;; *) {add} ;; esac' if FORTIFY in flag else add
            yield f"case $said in *{shlex.quote(sign)}*) {add} ;; esac"

    def _profile(self) -> str:
        if not has_pgo(self._build.standard):
            return ""
        [profile] = self._graph.profiles.values()
        unpack = pgo.unpacking(self._commands.toolchain, profile, WORK).own
        lines = self._words.lines(unpack, {str(WORK): "$work"})
        name = sha256(profile.encode()).hexdigest()[:12]
        return filled("profile.sh", HASH=name, STEPS=block(lines, 2), STALE=pgo.STALE)

    def _each_files_steps(self) -> list[tuple[str, ...]]:
        """Most files of a large project have the same."""
        known, joins_of = dict[Hashable, tuple[str, ...]](), defaultdict[int, list[Module]](list)
        for join in self._joins:
            for part in join.parts:
                joins_of[part.number].append(join)

        def steps(module: Module) -> tuple[str, ...]:
            step, build, joins = module.step, module.build_in(self._build), joins_of[module.number]
            is_plain = isinstance(build, Level) and module != self._sources[0]
            is_plain &= not (joins and self._commands.embeds(module))
            if (key := (step.added, step.language, *joins) if is_plain else module) not in known:
                own = self._steps(replace(module, stem=_UNIT), joins)
                known[key] = *["check_llvm"] * (not is_plain), *own
            return known[key]

        return list(map(steps, self._sources))

    def _steps(self, module: Module, joins: Sequence[Module]) -> Iterator[str]:
        build = module.build_in(self._build)
        made = self._commands.object(module, build, WORK)
        parts = [self._part(join, module) for join in joins]
        due, last = list(in_order([*parts, made])), {str(made.output): "$out"}
        yield from ["need_work"] * (len(due) > 1)
        yield from ["need_profile"] * has_pgo(module.basis)
        for each in (each for each in due if each.preprocess):
            yield from self._compile(module, each)
            if each is not made:
                yield f'mv "$out" {self._words.word(each.output, _IN_WORK)}'
        later = self._words.lines(_after_the_sources(due), last | _IN_WORK)
        if module.cuts and module.basis:  # changed code may no longer come apart
            plain = self._commands.object(module.uncut, level_of(module.basis), WORK)
            yield from (
                "cut_apart() {",
                *later,
                "}",
                "attempt cut_apart",
                'if [ "$failed" != 0 ]; then',
            )
            yield 'say "warning: the functions of $source cannot be cut out, and get no orders."'
            yield from (*self._compile(module, plain), "fi")
        else:
            yield from later
        yield from ["put_aside"] * bool(joins)

    def _part(self, join: Module, module: Module) -> Steps:
        """What the join takes from that file."""
        alone = replace(join, parts=(replace(module, basis=join.basis),))
        due = in_order([self._commands.object(alone, join.build_in(self._build), WORK)])
        return next(each for each in due if each.preprocess)

    def _compile(self, module: Module, steps: Steps, places: Mapping[str, str] = {}) -> list[str]:
        """Clang writes to $out even for bitcode, since it names the dependency file after that."""
        own = {str(steps.output): "$out", str(module.step.source): "$source"}
        first, *rest = self._words.lines(steps.own, places or own | _IN_WORK)
        return ["with_profile " * bool(steps.needs) + first, *rest]

    def _lto(self) -> str:
        steps, names = {}, []
        for number, join in enumerate(self._joins, len(self._sources)):
            made = self._commands.object(join, join.build_in(self._build), WORK)
            due = list(in_order([made]))
            linked = next(each for each in due if each.output.name.endswith(".linked.bc"))
            kind = _UNIT + "".join(linked.needs[0].output.suffixes[-2:])
            places = {str(made.output): "$work/joined.o", str(linked.beside[0]): "$work/visible"}
            later = _after_the_sources(each for each in due if each is not linked)
            lines = self._words.lines(later, places | _IN_WORK)
            steps[number] = f"join_parts {kind} {linked.output.name}", *lines
            names.append(
                f"{shlex.quote(str(join.region.file).rpartition('/')[2])}) join={number} ;;"
            )
        [visible] = self._words.lines(
            [writing(WORK / "visible.awk", program_lines("visible.awk"))], _IN_WORK
        )
        return filled(
            "joins.sh",
            PROBING="\n".join(program_lines("probing.sh")),
            STEPS=_cases(steps),
            NAMES=block(names, 4),
            VISIBLE=visible,
            SUFFIXES=_SUFFIXES,
            FIRMWARE="yes" * self._commands.is_firmware,
            PROBE=self._words.lines([probing_flags(WORK)], _IN_WORK)[0],
        )

    def _parts(self, whole: Module) -> list[tuple[str, ...]]:
        """Bitcode is put aside for the link. The object serves the build's other programs."""
        build, found = whole.build_in(self._build), []
        due = in_order([self._commands.object(whole, build, WORK)])
        level = level_of(whole.basis) if whole.basis else getattr(build, "frontend", build)
        assert isinstance(level, Level)
        for number, bitcode in enumerate(each for each in due if each.preprocess):
            part = whole.parts[number]
            lines = ["need_work", "need_profile"] * has_pgo(whole.basis)
            lines += self._compile(part, bitcode, _IN_STATE)
            lines += self._compile(part, self._commands.object(part, level, WORK))
            found.append((*lines, f'ln -sf "$(realpath "$out")" "$state/{number}.object"'))
        return found

    def _whole_program(self, whole: Module) -> str:
        made = self._commands.object(whole, whole.build_in(self._build), WORK)
        lines = self._words.lines(_after_the_sources(in_order([made])), _IN_STATE)
        numbers = " ".join(map(str, range(len(whole.parts))))
        wrapped = " ".join(wrapped_symbols(self._link))
        return filled("whole.sh", NUMBERS=numbers, WRAPPED=wrapped, STEPS=block(lines, 2))


def _after_the_sources(due: Iterable[Steps]) -> Iterator[Command]:
    later = (each for each in due if not each.preprocess and each.output != _PROFILE)
    return (command for each in later for command in each.own)


def _cases(lines: Mapping[int, Sequence[str]]) -> str:
    return block((f"{number})\n{block([*own, ';;'], 6)}" for number, own in lines.items()), 4)
