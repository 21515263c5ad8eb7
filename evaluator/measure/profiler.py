"""Candidates in, features out, for one program."""

import re
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from ...graphs import Candidate
from ..build.builder import Builder
from ..build.code import delete_binary
from ..build.workbench import Workbench
from ..features.dynamic import dynamic_features
from ..features.instruments import Instrumented, instrument
from ..features.ir import read_functions
from ..features.static import static_features
from ..metrics import TIME
from ..outcome import Failure, Outcome, Status
from .sampler import Sampler

_RUNTIME = Path(__file__).with_name("trace.c")
_COMMENTS = re.compile(r"^; .*| +; preds = .*", re.MULTILINE)
_SLOWDOWN, _MORE_MEGABYTES = 30, 128
_DIGITS = 6
_IR = "ir-"  # sets the identity of IR apart from that of machine code


class Profiler:
    """It runs each distinct IR once. A sound run is `skipped`, since it is not timed."""

    def __init__(self, bench: Workbench, builder: Builder, sampler: Sampler) -> None:
        self._bench = bench
        self._builder = builder
        self._sampler = sampler
        self._seen: dict[str | None, Outcome] = {}

    def remember(self, outcome: Outcome) -> None:
        if outcome.code and outcome.code.startswith(_IR):
            self._seen[outcome.code] = outcome

    def profile(self, candidate: Candidate) -> Outcome:
        try:
            modules = self._bench.call(self._texts, candidate)
        except Failure as failure:
            return failure.outcome()
        code = f"{_IR}{sha256(repr(modules).encode()).hexdigest()[:24]}"
        if code in self._seen:
            return replace(self._seen[code], duplicate=True)
        try:
            found = static_features([f for text in modules for f in read_functions(text)])
            found |= self._run(candidate, instrument(modules))
            rounded = {k: float(f"{v:.{_DIGITS}g}") if v % 1 else v for k, v in found.items()}
            self._seen[code] = Outcome(Status.SKIPPED, code=code, features=rounded)
        except Failure as failure:
            self._seen[code] = Outcome(failure.status, {}, f"with instruments: {failure}", code)
        return self._seen[code]

    def _texts(self, candidate: Candidate) -> list[str]:
        text_of, modules = self._builder.text_of, self._builder.graph.tunable
        return [_COMMENTS.sub("", text_of(each, candidate, "--strip-debug")) for each in modules]

    def _run(self, candidate: Candidate, made: Instrumented) -> dict[str, float]:
        objects = self._bench.call(self._builder.code_of_text, candidate, made.modules)
        path = self._bench.call(self._builder.linker.link_with, objects, _RUNTIME)
        try:
            trace = self._sampler.on(self._bench.target, partial(self._trace, path), timed=False)
        finally:
            delete_binary(path)
        return dynamic_features(trace, made.segments)

    def _trace(self, executable: Path, plain: Sampler) -> str:
        limits = plain.limits
        roomy = {
            key: getattr(limits, key) + _MORE_MEGABYTES for key in ("run_memory", "output_limit")
        }
        sampler = replace(
            plain,
            limits=replace(limits, **roomy),
            jobs=plain.jobs[:1],
            metric=TIME,
            timeout=plain.timeout * _SLOWDOWN,
            calls=1,
        )
        sample = sampler.noted(executable)
        if sample.fault:
            raise sample.fault
        if not sample.notes[0]:
            raise Failure(Status.RUN_CRASH, "it ended without calling exit, and so left no counts")
        return sample.notes[0].decode()
