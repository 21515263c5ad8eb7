import shutil
from pathlib import Path

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import SIZE
from phasewright.polybench import Dataset, tree_kernels, tree_program


@pytest.fixture
def tree(tmp_path):
    return shutil.copytree(Path(__file__).parent / "tree", tmp_path / "PolyBench C")


def snapshot(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


def test_a_whole_tree_is_tuned_and_left_as_it_was(cli, tree):
    before = snapshot(tree)
    study = cli.json("tune", tree, "--trials", 8, "--dataset", "mini", "--objective", "size")
    assert study["study"] == "PolyBench C"
    assert {result["program"] for result in study["results"]} == {"rowsum", "smooth", "gemm"}
    assert study["trials"] == 24
    assert snapshot(tree) == before
    cli("build", "PolyBench C", "--program", "gemm", "-o", "gemm")


@pytest.mark.parametrize("part", ["stencils", "stencils/smooth", "stencils/smooth/smooth.c"])
def test_one_kernel_of_a_tree(cli, tree, part):
    result = cli.json("eval", tree / part, "--passes", "sroa", "--objective", "size")
    assert (result["program"], result["status"]) == ("smooth", "ok")
    assert "-DSMALL_DATASET" in result["replay"][0]


def test_the_kernel_alone_is_timed(bench, tree):
    source = tree / "linear-algebra/kernels/rowsum/rowsum.c"
    text = source.read_text()
    # Were this pause inside the timer, no sample could be shorter than it.
    pause = "{ extern int usleep(unsigned); usleep(20000); } polybench_start_instruments"
    source.write_text(text.replace("polybench_start_instruments", pause))
    sampler = (
        baselines := Evaluator(bench, tree_program(tree, source, Dataset.MINI)).baselines
    ).sampler
    ran = sampler.run([baselines.binary.path])[0].ran
    assert ran.same
    assert 0 < ran.kernel <= ran.wall / sampler.calls - 0.02


def test_a_change_in_the_last_bit_is_noticed(bench, tree):
    source = tree / "stencils/smooth/nudge.c"
    source.write_text(
        """#include <polybench.h>
        int main(void) {
          double *values = polybench_alloc_data(5, sizeof(double));
          polybench_start_instruments;
          values[4] = 1;
        #ifdef __OPTIMIZE_SIZE__
          values[4] += 0x1p-52;
        #endif
          polybench_stop_instruments;
          polybench_print_instruments;
        }"""
    )
    outcomes = Evaluator(bench, tree_program(tree, source), [SIZE]).baselines.outcomes
    assert [level for level, outcome in outcomes.items() if not outcome.ok] == ["Os", "Oz"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_list_as_people_save_it(tree, encoding):
    expected, listing = tree_kernels(tree), tree / "utilities/benchmark_list"
    listing.write_text(f"# ours\n\n{listing.read_text()}", encoding, newline="\r\n")
    assert tree_kernels(tree) == expected


def test_a_wrong_line_in_the_list_is_named(tree):
    (tree / "utilities/benchmark_list").write_text("\n./gone/gone.c\n")
    with pytest.raises(InputError, match=r"line 2: no such file: ./gone/gone.c"):
        tree_kernels(tree)


@pytest.fixture
def idle(tree):
    """As in the original heat-3d, averaging leaves a linear field as it is."""
    source = tree / "stencils/smooth/smooth.c"
    source.write_text(source.read_text().replace("1 + i * i % 37", "i"))
    return source


def test_a_kernel_whose_work_does_not_show_is_refused(cli, idle):
    for words in ("tune", idle), ("eval", idle, "--passes", "O2"):
        assert "smooth leaves its arrays as they were" in cli(*words, status=2).stderr


def test_among_others_it_is_left_out_and_named(cli, tree, idle):
    words = "--trials", 2, "--dataset", "mini", "--objective", "size", "--name", "s"
    done = cli("tune", tree, *words)
    assert "Leaving out smooth" in done.stderr
    assert {result["program"] for result in cli.json("resume", "s")["results"]} == {
        "rowsum",
        "gemm",
    }
    assert "choose a --program" in cli("build", "s", "--program=smooth", "-o", "x", status=2).stderr
