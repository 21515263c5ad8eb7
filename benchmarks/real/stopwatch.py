"""The referee: a shell, a clock and a coin."""

import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random
from statistics import median

from packages import give_text


def timings(
    run: str, folders: Mapping[str, Path], text: str, rounds: int
) -> dict[str, list[float]]:
    """Seconds for each build in each round, on that text. All must print the same."""
    coin, distinct = Random(), list(dict.fromkeys(folders.values()))
    for folder in distinct:
        give_text(text, folder)
    if len({subprocess.check_output(run, shell=True, cwd=folder) for folder in distinct}) > 1:
        raise SystemExit(f"the builds print different things for: {run}")
    taken: dict[Path, list[float]] = {folder: [] for folder in distinct}
    for _ in range(rounds):
        for folder in coin.sample(distinct, len(distinct)):
            start = time.perf_counter()
            subprocess.run(run, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            taken[folder].append(time.perf_counter() - start)
    return {name: taken[folder] for name, folder in folders.items()}


def speedup(times: Mapping[str, list[float]], of: str, over: str) -> float:
    return median(before / after for before, after in zip(times[over], times[of], strict=True))
