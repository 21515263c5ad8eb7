import subprocess
import sys

import pytest

# Ctrl-C just after the main thread takes a condition's lock, for the nth time.
SCRIPT = """
import signal, sys, threading, time
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.build.workbench import Workbench

def trace(frame, event, _):
    global left
    if event == "return" and frame.f_code is threading.Condition.__enter__.__code__:
        left -= 1
        if not left:
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
left = int(sys.argv[1])
try:
    with Workbench(find_toolchain(), jobs=2) as bench:
        bench.map(time.sleep, [0.05] * 2)
        sys.setprofile(trace)
        bench.map(time.sleep, [0.05] * 2)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize("nth", range(1, 6))
def test_an_interrupt_inside_a_lock_of_the_pool_does_not_hang(nth):
    command = [sys.executable, "-c", SCRIPT, str(nth)]
    assert subprocess.check_output(command, text=True, timeout=60) == "stopped\n"
