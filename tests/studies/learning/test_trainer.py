"""Train on real studies, and use the result. Sizes are exact, so these are for size."""

import json
from contextlib import chdir
from math import log
from pathlib import Path

import pytest

from phasewright.evaluator import metrics
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.polybench import Dataset, bundled_program
from phasewright.studies import (
    InputError,
    Watcher,
    collect,
    compare,
    describe_model,
    evaluate,
    evaluate_model,
    features,
    load,
    resume,
    summary,
    train_model,
    tune,
)
from phasewright.studies.inputs.model_files import load_model
from phasewright.studies.learning.findings import examine

from trying import each_everywhere

SIZE = {"objective": "size", "dataset": "mini", "llvm": 22}
# Each beats the levels on its kernel, so that no test needs a search to be lucky.
WINNERS = {
    "lu": "sroa early-cse instcombine indvars instcombine adce dce",
    "atax": "sroa indvars loop-deletion dce",
    "bicg": "mem2reg indvars loop-deletion dce",
}
KERNELS = list(WINNERS)
STUDIES = [*KERNELS, "tree"]
GENES = {"S": "sroa", "T": "instcombine simplifycfg"}


class StopAt(Watcher):
    def __init__(self, program=None):
        self.stop, self.seen = program, []

    def stage(self, program, activity):
        if program == self.stop:
            raise KeyboardInterrupt
        self.seen.append(program)


@pytest.fixture(scope="module")
def home(tmp_path_factory, toolchain):
    """A folder with a study of each kernel, a collection, and the model of all."""
    with chdir(folder := tmp_path_factory.mktemp("home")):
        for kernel, order in WINNERS.items():
            Path("orders.txt").write_text(order)
            assert tune(kernel, orders="orders.txt", **SIZE).results.verdict[0] == "improved"
        collect(KERNELS, name="tree", genes=GENES, max_length=3, **SIZE)
        train_model(STUDIES, "model.json")
    return folder


@pytest.fixture
def model(home):
    return home / "model.json"


@pytest.mark.slow
def test_a_model_holds_what_was_measured(home, model):
    taught, storage = load_model(model), home / "phasewright.db"
    results = load("lu", storage=storage).results.set_index("program")
    assert [each.program for each in taught.lessons] == KERNELS
    lesson = taught.lessons[0]
    shrunk, longer = lesson.winners
    assert shrunk.phases == results.phases["lu"]
    assert len(longer.phases) > len(shrunk.phases)
    assert shrunk.speedups["lu"] == pytest.approx(results.speedup["lu"], rel=1e-3)

    def size(program, phases):
        own = {"frontend": shrunk.frontend, "codegen": shrunk.codegen, "options": shrunk.options}
        found = evaluate(program, " ".join(phases), **own, **SIZE)
        return found.outcome.metrics["size"] / found.baselines[found.baseline].metrics["size"]

    assert shrunk.speedups["atax"] == pytest.approx(1 / size("atax", shrunk.phases), rel=1e-3)
    worse = size("lu", shrunk.phases[1:]) * shrunk.speedups["lu"]
    assert shrunk.anatomy.worth[0] == pytest.approx(log(worse), abs=2e-3)

    tree = lesson.tree
    assert (len(tree.speedups), len(tree.states)) == (15, 7)
    assert tree.states["S"] == tree.states["S S"] != tree.states["S T"]
    after = features("lu", "sroa", frontend="Oz", dataset="mini", llvm=22)
    row = dict(zip(taught.features, tree.features[tree.states["S"]], strict=True))
    assert row["mix.instructions"] == pytest.approx(after["mix.instructions"], rel=5e-3)
    trials = load("tree", storage=storage).trials.query("program == 'lu'")
    assert len(trials.query("status == 'skipped' and not duplicate")) == len(tree.features) < 7


def test_synergy_order_and_dependency_are_measured(bench):
    winner = Candidate(PhaseOrder(["sroa", "indvars", "loop-deletion", "dce"]), Level.Oz)
    with Evaluator(bench, bundled_program("bicg", Dataset.MINI), [metrics.SIZE]) as evaluator:
        [anatomy] = examine(evaluator, [], [winner]).anatomies
        orders = "sroa indvars", "indvars", "sroa", "", "indvars sroa"
        tails = (winner.with_order(PhaseOrder(o.split()) + winner.order[2:]) for o in orders)
        both, second, first, none, swapped = (
            o.metrics["size"] for o in evaluator.evaluate(each_everywhere(list(tails)))
        )
    assert ("sroa", "indvars") in anatomy.enables
    assert anatomy.synergy[0] == pytest.approx(log(first * second / (both * none)), abs=2e-3)
    assert anatomy.swapped[0] == pytest.approx(log(swapped / both), abs=1e-3)
    assert anatomy.synergy[0] != 0 != anatomy.swapped[0]


def test_the_pair_that_fails_is_learned(here):
    harmless = "gvn", "dce", "adce", "sccp"
    lines = [f"sroa {each} internalize globaldce" for each in harmless]
    lines += [f"sroa {each} globaldce" for each in harmless]
    Path("orders.txt").write_text("\n".join(lines))
    tune("atax", orders="orders.txt", **SIZE)
    Path("orders.txt").write_text(WINNERS["atax"])
    tune("atax", name="more", orders="orders.txt", **SIZE)
    found = train_model(["atax", "more"])
    assert ("internalize", "globaldce") in found.to_json()["avoid"]
    assert found.model.lessons[0].failing == [("internalize", "globaldce")]


def test_an_interrupted_training_carries_on(home, here, model):
    given = {"storage": home / "phasewright.db"}
    with pytest.raises(KeyboardInterrupt):
        train_model(STUDIES, "again.json.gz", watcher=StopAt("bicg"), **given)
    train_model(STUDIES, "again.json.gz", watcher=(watcher := StopAt()), **given)
    assert watcher.seen == ["bicg"]
    assert [path.name for path in here.iterdir()] == ["again.json.gz"]
    again, first = load_model("again.json.gz"), load_model(model)
    assert [each.winners for each in again.lessons] == [each.winners for each in first.lessons]


def test_similar_pays_for_its_features_and_resumes_without_the_file(here, model):
    (own := here / "own.json").write_bytes(model.read_bytes())
    given = {"strategy": "similar", "model": own, "explain": False, **SIZE}
    whole = tune("durbin", name="whole", trials=24, leave_out="none", **given)
    assert list(whole.trials.status[:2]) == ["skipped", "ok"]
    assert (len(whole.trials), whole.results.verdict[0]) == (24, "improved")
    assert summary("whole").invalid == {}
    tune("durbin", name="halves", trials=9, leave_out="none", **given)
    own.unlink()
    assert list(resume("halves", trials=24).trials.phases) == list(whole.trials.phases)


def test_a_kernel_learns_nothing_from_its_family_even_at_second_hand(here, model):
    def teachers(name, **more):
        study = tune("atax", name=name, strategy="portfolio", model=model, **SIZE, **more)
        return {note["from"] for note in study.trials.note}

    assert teachers("usual") == {"lu"}
    assert teachers("twins", leave_out="program") == {"lu", "bicg"}
    assert teachers("all", leave_out="none") == set(KERNELS)
    tune("durbin", name="pupil", strategy="portfolio", model=model, **SIZE)
    assert train_model("pupil", "second.json").model.has("winners")
    assert not describe_model("second.json", without="matrix-vector").model.has("winners")
    with pytest.raises(InputError, match="none but of the programs that are left out"):
        tune("atax", strategy="portfolio", model="second.json", **SIZE)


def test_the_predictors_bring_their_genes_and_can_be_compared(here, model):
    # What a line through three programs says of a fourth is luck, so this is one of the three.
    study = tune("atax", strategy="predict-dfs", model=model, leave_out="none", **SIZE)
    measured = study.trials.query("status == 'ok'")
    assert (len(measured), len(study.trials), study.results.stopped[0]) == (15, 22, "exhausted")
    assert "sroa" in measured.phases.iloc[0]
    space = {"genes": GENES, "max_length": 3, "start": "none", "explain": False}
    found = compare("mvt", "predict-exhaustive,random", repeats=1, model=model, **space, **SIZE)
    assert (found.obstacles, found.caveats) == ([], [])
    assert [each.invalid_share for each in found.strategies] == [0, 0]
    # Two programs are too few to learn from: the shipped model's test has that it beats chance.
    found = evaluate_model(model).assessment
    bests = {each.program: each.over_empty for each in found.bests}
    for score in found.scores:
        assert score.first_guesses.keys() == bests.keys()
        assert all(guess <= bests[name] * 1.001 for name, guess in score.first_guesses.items())
        assert score.curve[-1] == pytest.approx(1)


def test_another_llvm_and_a_hostile_model_do_no_harm(here, model, benches, caplog):
    data = json.loads(model.read_text())
    for winner in (winner for lesson in data["lessons"] for winner in lesson.get("winners", ())):
        winner["options"] |= {"load": "evil.so", "unroll-threshold-default": "1 -x"}
        winner["phases"][-1] = "dot-cfg"
    data["genes"]["S"] = ["sroa<from-the-future>", "no-such-phase"]
    Path("odd.json").write_text(json.dumps(data))
    given = SIZE | {"llvm": benches(14).toolchain.bindir, "model": "odd.json", "trials": 12}
    for strategy in ("similar", "predict-dfs"):
        trials = tune("jacobi-2d", strategy=strategy, explain=False, **given).trials
        assert set(trials.status) == {"ok", "skipped"}
        assert not {"load", "dot-cfg"} & set().union(*trials.options, *trials.phases)


def test_training_and_profiling_on_a_board(cli, lab):
    lab.add("pi")
    flags = "--objective", "size", "--dataset", "mini", *lab.flags()
    cli("tune", "jacobi-2d", "--strategy=portfolio", "--leave-out=none", "--no-explain", *flags)
    made = cli.json("model", "train", "jacobi-2d")
    assert "emulated" in made["target"]
    [lesson] = load_model(cli.folder / "model.json").lessons
    assert lesson.features
    assert lesson.winners[0].speedups["jacobi-2d"] > 1


def test_the_commands(cli, home, model):
    said = cli("model", "show", model, "--without", "bicg", "-o", "g.json").stdout
    assert all(word in said for word in ("The portfolio", "gene T", "Wrote g.json"))
    assert "bicg" not in said
    assert "indvars" in cli("graph", "show", "g.json").stdout
    assert "dfs, forest" in cli("model", "evaluate", model).stdout
    found = cli.json("model", "evaluate", model, "--leave-out", "program", "--program", "atax")
    assert [each["program"] for each in found["programs"]] == ["atax"]
    small = "--dataset", "mini"
    assert cli.json("model", "features", "atax", *small)["features"]["static.loops"] == 4
    words = "model", "collect", "atax", "--objective", "size", "--max-length", 1, *small
    for genes in ("paper", "O3-parts"):
        assert "(1 skipped)" in cli(*words, "--genes", genes, "--name", genes).stdout
    assert cli.json(*words, "--name", "paper")["new_trials"] == 0
    said = cli("model", "train", "paper", "O3-parts", status=2).stderr
    assert "other genes than the collections before" in said
    parts = load("O3-parts", storage=cli.folder / "phasewright.db").trials.query("status == 'ok'")
    level = cli.json("eval", "atax", "--passes", "O3", "--objective", "size", *small)["phases"]
    assert [phase for part in parts.phases for phase in part] == level


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "cannot read the model"),
        (lambda text: "[1]", "is not a model"),
        (lambda text: text.replace('"format":1', '"format":2'), "newer Phasewright"),
        (lambda text: text.replace('"static.loops",', ""), "does not match their names"),
        (lambda text: text.replace('"sroa"', '"sroa,x"'), "is not a phase"),
        (lambda text: text.replace('"worth":[', '"worth":[NaN,'), "lessons.0.winners.0"),
    ],
)
def test_a_damaged_model_is_refused(here, model, change, message):
    Path("m.json").write_text(change(model.read_text()))
    with pytest.raises(InputError, match=message):
        describe_model("m.json")


def test_a_model_may_have_been_saved_on_windows(here, model):
    text = json.dumps(json.loads(model.read_text()), indent=1).replace("\n", "\r\n")
    Path("m.json").write_text(text, "utf-16")
    assert load_model("m.json") == load_model(model)
