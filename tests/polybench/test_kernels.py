"""The bundled kernels compute what they claim, and their hashes can tell when they do not."""

import csv
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from . import references

POLYBENCH = Path(__file__).parents[2] / "polybench"
HARNESS = POLYBENCH / "harness"
KERNELS = {
    row["kernel"]: row
    for row in csv.DictReader((POLYBENCH / "kernels.csv").read_text().splitlines())
}
SIZES = ["mini", "small", "medium", "large", "extralarge"]
TYPES = {"double": np.float64, "float": np.float32, "int": np.int32}
TOLERANCES = {"double": 1e-12, "float": 1e-5, "int": 0}  # relative to an array's largest element


def sizes(kernel, size):
    row = KERNELS[kernel]
    return dict(zip(row["parameters"].split(), map(int, row[size].split()), strict=True))


def flags(kernel, size):
    macros = [f"-D{name}={value}" for name, value in sizes(kernel, size).items()]
    # Whether a multiply and an add are fused could otherwise depend on the optimisation level.
    return [*macros, "-ffp-contract=off", f"-I{HARNESS}"]


def sources(kernel):
    return POLYBENCH / "kernels" / f"{kernel}.c", POLYBENCH / "setups" / f"{kernel}.c"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def hashes(program, *arguments, calls=1):
    environment = {**os.environ, "PHASEWRIGHT_CALLS": str(calls)}
    return dict(line.split() for line in run(program, *arguments, env=environment).splitlines())


@pytest.fixture(scope="module")
def shared(clang, tmp_path_factory):
    """The harness's objects, and one in which every kernel is empty."""
    folder = tmp_path_factory.mktemp("harness")
    (folder / "empty.c").write_text(
        "".join(f"void kernel_{kernel.replace('-', '_')}(void) {{}}\n" for kernel in KERNELS)
    )
    run(clang, "-O2", "-c", HARNESS / "bundled.c", HARNESS / "probe.c", "empty.c", cwd=folder)
    return SimpleNamespace(
        harness=[folder / "bundled.o", folder / "probe.o"], empty=folder / "empty.o"
    )


@pytest.fixture(
    scope="module",
    params=[(kernel, size) for kernel in KERNELS for size in SIZES[:2]],
    ids="-".join,
)
def case(request, clang, shared, tmp_path_factory):
    """One kernel at one size, built at -O3 and run once."""
    kernel, size = request.param
    folder = tmp_path_factory.mktemp(f"{kernel}-{size}")
    source, setup = sources(kernel)
    compiler = [clang, *flags(kernel, size)]
    run(*compiler, "-c", setup, "-o", folder / "setup.o")

    def build(name, *inputs):
        run(*compiler, *inputs, folder / "setup.o", *shared.harness, "-lm", "-o", folder / name)
        return folder / name

    program = build("optimised", "-O3", source)
    printed = hashes(program, folder)
    element = TYPES[KERNELS[kernel]["type"]]
    before, after = (
        {name: np.fromfile(folder / f"{name}.{moment}", element) for name in printed}
        for moment in ("before", "after")
    )
    return SimpleNamespace(
        kernel=kernel,
        source=source,
        build=build,
        program=program,
        hashes=printed,
        before=before,
        after=after,
        expected=references.expected(kernel, sizes(kernel, size), before),
    )


def test_every_listed_kernel_has_its_files_and_a_reference():
    for folder in ("kernels", "setups"):
        assert {path.stem for path in (POLYBENCH / folder).glob("*.c")} == set(KERNELS)
    assert set(references.REFERENCES) == set(KERNELS)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.slow
def test_every_size_compiles_and_the_prototypes_agree(clang, kernel):
    source, setup = sources(kernel)
    # In one unit, -Wall also compares the array bounds of the two declarations.
    strict = ["-std=c11", "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
    for size in SIZES:
        run(clang, *flags(kernel, size), *strict, "-include", source, setup)


@pytest.mark.slow
def test_results_match_the_reference(case):
    tolerance = TOLERANCES[KERNELS[case.kernel]["type"]]
    for name, expected in case.expected.items():
        bound = tolerance * np.abs(expected).max()
        np.testing.assert_allclose(case.after[name], expected, rtol=0, atol=bound, err_msg=name)


def test_inputs_are_unchanged(case):
    for name in case.before.keys() - case.expected.keys():
        assert case.after[name].tobytes() == case.before[name].tobytes(), name


def test_values_are_finite_and_never_denormal(case):
    for name, array in [*case.before.items(), *case.after.items()]:
        if array.dtype.kind == "f":
            assert np.isfinite(array).all(), name
            assert (np.abs(array[array != 0]) >= np.finfo(array.dtype).smallest_normal).all(), name


def test_skipping_the_kernel_changes_the_hash_of_every_result(case, shared):
    skipped = hashes(case.build("skipped", shared.empty))
    assert {name for name in skipped if skipped[name] != case.hashes[name]} == set(case.expected)


def test_repeated_calls_give_the_same_hashes(case):
    assert hashes(case.program, calls=3) == case.hashes


@pytest.mark.slow
def test_unoptimised_code_gives_the_same_hashes(case):
    assert hashes(case.build("unoptimised", "-O0", case.source)) == case.hashes
