"""Ask LLVM for its phases while Python imports, which takes longer and uses one core."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread


@contextmanager
def reading_the_catalogue(llvm: str | None) -> Iterator[None]:
    from ...evaluator.errors import PhasewrightError
    from ...evaluator.llvm.catalogue import load_catalogue
    from ...evaluator.llvm.toolchain import survey
    from ...evaluator.outcome import Failure

    def read() -> None:
        with suppress(PhasewrightError, Failure, OSError):  # the study meets it again, and tells
            if toolchain := survey(llvm)[0]:
                _ = load_catalogue(toolchain).knobs

    (thread := Thread(target=read, daemon=True)).start()
    yield
    thread.join()
