"""What recording costs a build of 2,000 files.

python benchmarks/recording_cost.py [FILES]
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.capture.recorder import record
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.environment import environment_of
from phasewright.studies.inputs.programs import resolve
from phasewright.studies.records.settings import Inputs

BUILD, ROUNDS, IN_A_LIBRARY = "make -sj2", 3, 100
# About the least that a file can cost, which is the worst case.
SOURCE = """#include <stdio.h>
#include <string.h>
unsigned f{0}(const char *text) {{
  unsigned hash = {0};
  for (size_t i = 0; i < strlen(text); i++) hash = hash * 31 + text[i];
  return hash;
}}
"""


def write_project(folder: Path, files: int) -> None:
    libraries: dict[str, list[str]] = {}
    for number in range(files):
        part = folder / f"part{number // IN_A_LIBRARY}"
        part.mkdir(parents=True, exist_ok=True)
        (part / f"f{number}.c").write_text(SOURCE.format(number))
        libraries.setdefault(f"lib{part.name}.a", []).append(f"{part.name}/f{number}.o")
    calls = "".join(f'unsigned f{n}(const char *); sum += f{n}("text");\n' for n in range(files))
    main = f'#include <stdio.h>\nint main() {{ unsigned sum = 0;\n{calls}printf("%u", sum); }}\n'
    (folder / "main.c").write_text(main)
    rules = [f"CFLAGS = -O2\napp: main.o {' '.join(libraries)}\n\t$(CC) $^ -o $@"]
    rules += (f"{name}: {' '.join(each)}\n\tar rcs $@ $^" for name, each in libraries.items())
    (folder / "Makefile").write_text("\n".join(rules) + "\n")


def main() -> None:
    files, ratios = int(sys.argv[1]) if sys.argv[1:] else 2000, []
    for _ in range(ROUNDS):
        with TemporaryDirectory() as top, Workbench(find_toolchain(None)) as bench:
            write_project(folder := Path(top, "project"), files)
            [found] = resolve(
                Inputs.read({"programs": str(folder), "build": BUILD, "run": "./app"})
            )
            start = time.perf_counter()
            program = record(bench.workshop, bench.toolchain, found.program, environment_of, 60)
            recorded = time.perf_counter()
            subprocess.run(BUILD, shell=True, cwd=folder, check=True)
            alone = time.perf_counter() - recorded
            ratios.append((recorded - start) / alone)
            steps = len(program.graph.tunable)
            print(f"{steps:,} compiles: {recorded - start:.1f} s recorded, {alone:.1f} s alone")
    own, build = (
        resource.getrusage(each).ru_maxrss // 1024
        for each in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"{median(ratios):.2f}x; {own} MB, and {build} MB in the largest process that it started")


if __name__ == "__main__":
    main()
