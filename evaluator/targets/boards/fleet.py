"""Hand jobs to whichever board is free, and to another when that one fails or dawdles."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import Any, TypeVar

from ...errors import InputError, MachineError, PhasewrightError
from ...host.interrupts import is_done, uninterrupted
from ...llvm.toolchain import Toolchain
from ...outcome import Failure, Status
from ..connection import Ran, Run
from ..runner import Runner
from ..target import Device, Target, Work
from .board import Board
from .session import Throttled

log = logging.LoggerAdapter(logging.getLogger(__name__), {"recurs": True})

_Result = TypeVar("_Result")

CONNECTING, IDLE, BUSY, COOLING, LOST = "connecting", "idle", "busy", "cooling", "lost"
_RETRY_SECONDS, _COOLING_SECONDS, _POLL_SECONDS, _CLOSING_SECONDS = 2.0, 5.0, 0.2, 5.0
# A job that takes this many times the usual is started on an idle board too.
_STRAGGLER, _LEAST_STRAGGLING = 2.0, 0.2
# A job that brings down every board that it touches must not go round for ever.
_MOST_ATTEMPTS = 20
# After this many cool-downs for one batch, the job goes to another board.
_MOST_COOL_DOWNS = 6
# A binary is to blame once this many boards have gone down under it.
_MOST_STRIKES = 3


@dataclass(eq=False)
class _Job:
    work: Callable[[Runner], Any]
    future: Future[Any]
    binary: str | None
    started: list[float] = field(default_factory=list)
    attempts: int = 0
    strikes: int = 0


class _Retaking:
    """A board as a job sees it: a batch that was taken while it throttled is taken again."""

    def __init__(self, board: Board, cool: Callable[[Throttled], None]) -> None:
        self.name, self.events = board.name, board.events
        self._board, self._cool = board, cool

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        while True:
            try:
                return self._board.run(batch)
            except Throttled as cause:
                self._cool(cause)


class Fleet(Target):
    """Equal boards. With none of them usable for `wait` seconds, every job fails."""

    def __init__(
        self,
        boards: Sequence[Board],
        device: Device,
        toolchain: Toolchain,
        runner: bytes,
        governor: str | None,
        wait: float,
    ) -> None:
        self.device, self.toolchain, self.slots = device, toolchain, len(boards)
        self.states: dict[str, str] = {str(board.name): CONNECTING for board in boards}
        self._boards = boards
        self._runner, self._governor, self._wait = runner, governor, wait
        self._changed = threading.Condition()
        self._waiting: deque[_Job] = deque()
        self._running: list[_Job] = []
        self._durations: deque[float] = deque(maxlen=50)
        self._paces = dict.fromkeys(self.states, 0.0)
        self._causes: dict[str, str] = {}
        self._refusal: InputError | None = None
        self._last_usable = time.monotonic()
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=[b], daemon=True) for b in boards
        ]
        for thread in self._threads:
            thread.start()

    def submit(
        self, work: Work[_Result], timed: bool, binary: str | None = None
    ) -> Future[_Result]:
        with uninterrupted(), self._changed:
            self._waiting.append(job := _Job(work, Future(), binary))
            self._changed.notify_all()
        return job.future

    def ready(self, future: Future[Any]) -> bool:
        if not (done := is_done(future)):
            self._check_hope()
        return done

    def cancel(self, future: Future[Any]) -> None:
        with uninterrupted(), self._changed:
            future.cancel()

    def close(self) -> None:
        with uninterrupted(), self._changed:
            self._closed = True
            self._changed.notify_all()
            engaged = [board for board in self._boards if self.states[str(board.name)] != IDLE]
        for board in engaged:
            board.kill()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for board in self._boards:
            board.kill()

    def _check_hope(self) -> None:
        with uninterrupted(), self._changed:
            if self._refusal:
                raise self._refusal
            if {IDLE, BUSY, CONNECTING} & set(self.states.values()):
                self._last_usable = time.monotonic()
            elif time.monotonic() - self._last_usable > self._wait:
                causes = "; ".join(f"{name}: {cause}" for name, cause in self._causes.items())
                suspects = (job for job in self._waiting if job.binary and job.strikes)
                last = "".join(f"\nA board went down under {job.binary}" for job in suspects)
                raise MachineError(f"no board was usable for {self._wait:g} s ({causes}){last}")

    def _serve(self, board: Board) -> None:
        name = str(board.name)
        while not self._closed:
            try:
                if self.states[name] == COOLING:
                    board.check_cool()
                else:
                    self._connect(board)
                self._enter(name, IDLE)
                while job := self._next(name):
                    self._do(job, board)
                board.disconnect()
            except Throttled as cause:
                self._enter(name, COOLING, str(cause))
                self._pause(_COOLING_SECONDS)
            except PhasewrightError as cause:
                if isinstance(cause, InputError) and self.states[name] == CONNECTING:
                    self._refusal = cause
                elif isinstance(cause, InputError) and str(cause) != self._causes[name]:
                    log.warning("%s cannot rejoin: %s", name, cause)
                self._enter(name, LOST, str(cause))
                self._pause(_RETRY_SECONDS)

    def _cool(self, board: Board, cause: Throttled) -> None:
        self._enter(str(board.name), COOLING, str(cause))
        for _ in range(_MOST_COOL_DOWNS):
            self._pause(_COOLING_SECONDS)
            with suppress(Throttled):
                board.check_cool()
                return self._enter(str(board.name), BUSY)
        raise cause

    def _connect(self, board: Board) -> None:
        device = board.probe().device
        if device != self.device:
            raise InputError(f"{board.name} is a {device}, and the others are each a {self.device}")
        board.open(self._runner, self._governor)

    def _enter(self, name: str, state: str, cause: str = "") -> None:
        with self._changed:
            before, self.states[name] = self.states[name], state
            self._causes[name] = cause
            if self._closed or self._refusal or state == before:
                return
            if cause:
                log.info("%s is %s (%s)", name, state, cause.rpartition("\n")[2])
                if not {IDLE, BUSY, CONNECTING} & set(self.states.values()):
                    self._last_usable = time.monotonic()
                    log.info("No board is usable. Waiting up to %g s for one", self._wait)
            elif before != CONNECTING:
                log.info("%s is back", name)

    def _pause(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed, seconds)

    def _next(self, name: str) -> _Job | None:
        with self._changed:
            self.states[name] = IDLE
            while not self._closed:
                if not self._outpaced(name) and (job := self._take()):
                    job.started.append(time.monotonic())
                    self.states[name] = BUSY
                    self._changed.notify_all()
                    return job
                self._changed.wait(_POLL_SECONDS)
        return None

    def _outpaced(self, name: str) -> bool:
        idle = (self._paces[other] for other, state in self.states.items() if state == IDLE)
        return any(0 < pace * _STRAGGLER < self._paces[name] for pace in idle)

    def _take(self) -> _Job | None:
        while self._waiting:
            if not (job := self._waiting.popleft()).future.done():
                self._running.append(job)
                return job
        if not self._durations:
            return None
        late = time.monotonic() - max(_STRAGGLER * median(self._durations), _LEAST_STRAGGLING)
        alone = (job for job in self._running if job.binary and len(job.started) == 1)
        return next((job for job in alone if job.started[0] < late and not job.future.done()), None)

    def _do(self, job: _Job, board: Board) -> None:
        name, began, future = str(board.name), time.monotonic(), job.future
        was_alive = False
        try:
            if job.strikes:  # one power cut takes all boards, and each would count against it
                board.check_alive()
            was_alive = True
            result = job.work(_Retaking(board, partial(self._cool, board)))
        except MachineError as trouble:
            self._leave(job, trouble, strike=was_alive and not isinstance(trouble, Throttled))
            raise
        except Exception as error:  # the job's own, for whoever waits for it
            with self._changed:
                if not future.done():
                    future.set_exception(error)
        else:
            with self._changed:
                if not future.done():
                    future.set_result(result)
                if job.binary:
                    self._durations.append(seconds := time.monotonic() - began)
                    self._paces[name] = 0.7 * (self._paces[name] or seconds) + 0.3 * seconds
        self._leave(job, None)

    def _leave(self, job: _Job, trouble: MachineError | None, strike: bool = False) -> None:
        """A board is through with it. If it is not done and no other has it, it goes first."""
        with self._changed:
            job.started.pop(0)
            job.attempts += not isinstance(trouble, Throttled)
            job.strikes += strike
            if job.started:
                return
            self._running.remove(job)
            if job.binary and job.strikes >= _MOST_STRIKES and not job.future.done():
                log.warning("Giving up on %s, which brings boards down", job.binary)
                cause = f"brought a board down {job.strikes} times"
                job.future.set_exception(Failure(Status.RUN_CRASH, cause))
            elif trouble and job.attempts >= _MOST_ATTEMPTS and not job.future.done():
                job.future.set_exception(MachineError(f"the boards keep failing: {trouble}"))
            self._waiting.appendleft(job)
            self._changed.notify_all()
