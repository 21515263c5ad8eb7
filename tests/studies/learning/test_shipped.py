import re
import subprocess
from pathlib import Path

import pytest

from phasewright.polybench import bundled_program, kernel_table
from phasewright.studies import evaluate_model, tune
from phasewright.studies.execution.launch import read_study_file
from phasewright.studies.inputs import model_files
from phasewright.studies.inputs.models import known_for

from places import ROOT

OTHERS = sorted((ROOT / "examples/programs").glob("*.c"))
REAL = (
    "zopfli gsm mawk mujs duktape lzip libdeflate bc jpeg flac"  # none that results are given for
)


def test_they_are_small():
    files = list(Path(model_files.__file__).parent.glob("*.json.gz"))
    assert len(files) == 2
    assert sum(path.stat().st_size for path in files) < 1_000_000


@pytest.mark.parametrize("objective", model_files.SHIPPED)
def test_no_kernel_is_told_anything_of_its_family(objective):
    model = model_files.load_model(objective)
    assert model.objective == objective
    small = [*kernel_table(), *(path.stem for path in OTHERS)]
    real = REAL.split() * (objective == "time")
    assert [each.program for each in model.lessons] == [*small, *real]
    assert all(each.tree and each.features for each in model.lessons[: len(small)])
    assert all(each.effects for each in model.lessons[len(small) :])
    for kernel, row in kernel_table().items():
        relatives = {name for name, own in kernel_table().items() if own["family"] == row["family"]}
        known = known_for([bundled_program(kernel)], model, None)
        words = set(re.findall(r'"([^"]*)"', known.model_dump_json()))
        assert not words & {row["family"], *relatives}
        assert len(known.lessons) == len(model.lessons) - len(relatives)


def test_the_published_runs_leave_families_out_and_training_uses_no_model(here):
    folder = ROOT / "examples/learning"
    assert {each.leave_out for each in read_study_file(folder / "check.toml", {})} == {"family"}
    for objective in model_files.SHIPPED:
        files = folder.glob(f"{objective}*.toml")
        taught = [each for file in files for each in read_study_file(file, {})]
        assert {(each.strategy, each.model) for each in taught} - {("s1b", None)} == {
            ("auto", "none")
        }
        lessons = model_files.load_model(objective).lessons
        assert not any(winner.taught_by for each in lessons for winner in each.winners)


def test_the_model_for_size_helps_a_new_program(here):
    given = {"objective": "size", "trials": 20, "explain": False, "args": "3", "llvm": 22}
    study = tune(ROOT / "examples/life.c", strategy="similar", **given)
    assert study.results.verdict[0] == "improved"
    found = evaluate_model("size", programs="gemm,audio").assessment
    assert [each.program for each in found.bests] == ["gemm", "audio"]


@pytest.mark.slow
def test_every_predictor_guesses_better_than_chance():
    *predictors, chance = evaluate_model("time").assessment.scores
    assert (len(predictors), chance.method) == (4, "random")
    assert all(each.over_empty > chance.over_empty for each in predictors)


@pytest.mark.parametrize("source", OTHERS, ids=lambda path: path.stem)
def test_the_other_programs_have_no_undefined_behaviour(source, clang, tmp_path):
    def printed(*flags):
        subprocess.run([clang, *flags, source, "-o", tmp_path / "a"], check=True)
        return subprocess.check_output([tmp_path / "a"])

    assert printed("-O0", "-fsanitize=undefined", "-fsanitize-trap=undefined") == printed("-O3")
