"""Who gets which job. The boards here only do as they are told; tests/studies has real ones."""

import threading
from contextlib import closing

import pytest

from phasewright.evaluator.errors import InputError, MachineError
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.targets.boards import fleet as fleets
from phasewright.evaluator.targets.boards.fleet import Fleet
from phasewright.evaluator.targets.boards.session import Throttled


class Puppet:
    def __init__(self, name, device="pi"):
        self.name, self.device, self.trouble, self.events = name, device, None, {}

    def probe(self):
        self.check_cool()
        return self

    def check_cool(self):
        if self.trouble:
            raise self.trouble

    check_alive = check_cool

    def run(self, _):
        self.check_cool()
        return self.name

    def open(self, *_): ...
    def disconnect(self): ...
    def kill(self): ...


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for name in ("_RETRY_SECONDS", "_COOLING_SECONDS", "_POLL_SECONDS", "_LEAST_STRAGGLING"):
        monkeypatch.setattr(fleets, name, 0.01)


def fleet_of(*boards, wait=60):
    return closing(Fleet(boards, "pi", None, b"", None, wait))


def do(fleet, work, count=1):
    futures = [fleet.submit(work, True, "a binary") for _ in range(count)]
    return [fleet.result(future) for future in futures]


def name_of(board):
    return board.run([])


def test_all_boards_work_at_once():
    together = threading.Barrier(3, timeout=60)
    with fleet_of(*map(Puppet, "abc")) as fleet:
        assert sorted(do(fleet, lambda board: (together.wait(), board.name)[1], 3)) == list("abc")


def test_a_board_that_dawdles_holds_nothing_up():
    stuck, released = threading.Event(), threading.Event()

    def work(board):
        if board.name == "slow":
            stuck.set()
            released.wait()
        return stuck.wait() and board.name

    with fleet_of(Puppet("slow"), Puppet("quick")) as fleet:
        assert do(fleet, work, 10) == ["quick"] * 10
        released.set()


@pytest.mark.parametrize(
    ("trouble", "state"), [(MachineError("gone"), "lost"), (Throttled("too hot"), "cooling")]
)
def test_work_waits_for_the_only_board_and_is_done_again(trouble, state, eventually):
    board = Puppet("a")
    with fleet_of(board) as fleet:
        assert do(fleet, name_of) == ["a"]
        board.trouble = trouble
        future = fleet.submit(name_of, True)
        eventually(lambda: fleet.states == {"a": state})
        assert not future.done()
        board.trouble = None
        assert fleet.result(future) == "a"


def test_throttling_voids_one_batch_and_not_the_job():
    board, steps = Puppet("a"), []

    def every_other_time(_):
        steps.append(len(steps))
        if len(steps) % 2:
            raise Throttled("too hot")

    board.run = every_other_time
    with fleet_of(board) as fleet:
        do(fleet, lambda target: [target.run([]) for _ in range(30)])
    assert len(steps) == 60


def test_it_gives_up_when_all_stay_away_or_a_job_fells_every_board():
    def poison(_):
        raise MachineError("it crashed")

    board = Puppet("a")
    with fleet_of(board) as fleet, pytest.raises(MachineError, match="keep failing: it crashed"):
        fleet.run(poison, timed=True)
    board.trouble = MachineError("no route")
    with fleet_of(board, wait=0.1) as fleet, pytest.raises(MachineError, match="a: no route"):
        do(fleet, name_of)


def test_a_binary_that_fells_boards_fails_and_the_rest_go_on(caplog):
    def poison(_):
        raise MachineError("it crashed")

    with fleet_of(Puppet("a"), Puppet("b")) as fleet:
        with pytest.raises(Failure, match="brought a board down 3 times"):
            do(fleet, poison)
        assert len(do(fleet, name_of, 5)) == 5
    assert "Giving up on a binary" in caplog.text


def test_if_they_stay_down_it_is_named():
    def poison(target):
        boards[target.name].trouble = MachineError("no route")
        target.run([])

    boards = {name: Puppet(name) for name in "ab"}
    named = pytest.raises(MachineError, match="A board went down under a binary")
    with fleet_of(*boards.values(), wait=0.1) as fleet, named:
        do(fleet, poison)


def test_one_power_cut_blames_no_binary(eventually):
    boards = [Puppet(name) for name in "abcd"]
    with fleet_of(*boards) as fleet:
        eventually(lambda: set(fleet.states.values()) == {"idle"})
        for board in boards:
            board.trouble = MachineError("no power")
        future = fleet.submit(name_of, True, "a binary")
        eventually(lambda: set(fleet.states.values()) == {"lost"})
        boards[0].trouble = None
        assert fleet.result(future) == "a"


def test_a_board_of_another_model_never_gets_work(eventually, caplog):
    late = Puppet("late", device="toaster")
    late.trouble = MachineError("no route")
    with fleet_of(Puppet("a"), late) as fleet:
        eventually(lambda: fleet.states["late"] == "lost")
        late.trouble = None
        eventually(lambda: "late cannot rejoin: late is a toaster" in caplog.text)
        assert set(do(fleet, name_of, 50)) == {"a"}
    with fleet_of(late) as fleet, pytest.raises(InputError, match="late is a toaster"):
        do(fleet, name_of)
