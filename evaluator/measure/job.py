"""A workload that is ready to run, and what a right run of it writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from ..files import shown_path
from ..project.program import Program, Workload
from ..targets.connection import Run
from .environment import environment_of
from .inputs import Staging, relative_args
from .judge import Judge, Written

_NEVER_RESULTS = "*__pycache__", "*.pytest_cache"  # of a script that runs the program


@dataclass(frozen=True, slots=True)
class Job:
    """`reference` is the file of its right output.

    `roundings` are other outputs that have been shown to be right too.
    """

    program: Program
    workload: Workload
    judge: Judge
    reference: Path
    run: Run
    staging: Staging | None
    roundings: list[Written] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        program: Program,
        workload: Workload,
        staging: Staging | None,
        reference: Path,
        lists_files: bool,
    ) -> "Job":
        judge, folder = Judge(program, workload, lists_files), workload.folder or program.folder
        # One name for all builds, in case the program prints it.
        run = Run(Path(), (program.name, *relative_args(workload, folder)), 0, 0, 0, folder)
        run = replace(
            run,
            stdin=workload.stdin,
            environment=environment_of(workload),
            exit_status=workload.exit_status,
            expect=None if judge.reads_errors else reference,
            send=not judge.plain,
            bundle=not judge.plain,
            written=lists_files,
            errors=judge.reads_errors,
            shell=workload.command,
            check=workload.check,
        )
        if staging:
            place = program.folder if program.graph.recording else program.graph.executable
            run = replace(
                run,
                clean=staging.clean,
                folder=staging.inside(folder),
                place=staging.inside(place) if run.shell or run.check else None,
                files=tuple(map(staging.inside, workload.outputs)),
            )
        return cls(program, workload, judge, reference, run, staging)

    def comparing(self, files: Sequence[Path], and_no_others: bool) -> "Job":
        """With these files too. It gets a reference of its own, which is yet to be recorded."""
        workload = replace(self.workload, outputs=(*self.workload.outputs, *files))
        reference = self.reference.with_suffix(".files")
        return Job.of(self.program, workload, self.staging, reference, and_no_others)

    def ignores(self, path: Path) -> bool:
        """A pattern that matches a folder matches all in it."""
        patterns = [*_NEVER_RESULTS, *self.workload.ignore_files]
        names = shown_path(path, self.program.folder), str(path)
        return any(fnmatch(n, p) or fnmatch(n, f"{p}/*") for n in names for p in patterns)

    def unlisted(self, written: Written) -> list[Path]:
        """The files of a run that are neither compared nor ignored."""
        paths = {self.staging.root / name for name in written.files} if self.staging else set()
        others = paths - {*self.workload.outputs, *self.program.places}
        return sorted(path for path in others if not self.ignores(path))

    @property
    def right(self) -> Written:
        return self.judge.read(self.reference.read_bytes())

    def difference(self, written: Written) -> str | None:
        right = self.right
        if more := self.unlisted(replace(written, files=written.files - right.files)):
            return f"wrote {shown_path(more[0], self.program.folder)}, which the reference does not"
        if any(not self.judge.difference(written, other) for other in self.roundings):
            return None
        return self.judge.difference(written, right)
