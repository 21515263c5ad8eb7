"""Time a report of 100,000 trials, and measure its size.

The trials are invented, with orders as long as -O3's: only their number matters here.
"""

import argparse
import os
import subprocess
import sys
import time
from multiprocessing import Process
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parent.parent / "tests" / "support"))

from made_up import invent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    parser.add_argument("--programs", type=int, default=30)
    parser.add_argument("--storage", default="studies.db", help="its suffix chooses the kind")
    arguments = parser.parse_args()
    speedups = {f"program-{n}": 1.02 + n / 20 for n in range(arguments.programs)}
    each = -(-arguments.trials // arguments.programs)
    with TemporaryDirectory() as folder:
        storage, page = Path(folder, arguments.storage), Path(folder, "report.html")
        # In a process of its own, whose memory the report's does not inherit.
        filling = Process(target=invent, args=(storage, "large", speedups, each, 116))
        filling.start()
        filling.join()
        command = [Path(sys.executable).with_name("phasewright"), "report", "large"]
        began = time.monotonic()
        report = subprocess.Popen([*command, "--storage", storage, "-o", page])
        _, status, usage = os.wait4(report.pid, 0)
        if status:
            sys.exit("the report failed")
        seconds, megabytes = time.monotonic() - began, page.stat().st_size / 1e6
    print(
        f"{each * arguments.programs:,} trials of {arguments.programs} programs: {seconds:.1f} s, "
        f"{megabytes:.1f} MB, {usage.ru_maxrss / 1024:.0f} MB of memory"
    )


if __name__ == "__main__":
    main()
