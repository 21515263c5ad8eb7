import pytest

from phasewright.studies import InputError, Watcher, compare, list_studies, load, tune

QUICK = {"objective": "size", "dataset": "mini", "llvm": 22, "explain": False, "max_length": 8}
FLAGS = "--objective", "size", "--dataset", "mini", "--max-length", 8, "--no-explain"


class Diary(Watcher):
    def __init__(self, stop_at=None):
        self.runs, self.stop_at = [], stop_at

    def trial(self, program, trials, share, best):
        if program not in self.runs:
            self.runs.append(program)
            if len(self.runs) == self.stop_at:
                raise KeyboardInterrupt


def test_a_comparison_takes_turns_survives_an_interruption_and_can_grow(cli, here):
    given = QUICK | {"trials": 8, "batch": 4, "repeats": 1, "start": "O1,Oz"}
    with pytest.raises(KeyboardInterrupt):
        compare(["atax", "mvt"], "walk,tpe", watcher=(diary := Diary(stop_at=3)), **given)
    assert diary.runs == ["atax, walk, repeat 1", "atax, tpe, repeat 1", "mvt, tpe, repeat 1"]
    name = "compare-atax-and-1-more"
    walk, tpe = (f"{name},strategy={each},seed=0" for each in ("walk", "tpe"))
    before = load(tpe).trials
    assert "Left out" in cli.json("compare", name)["warnings"][0]

    found = cli.json("resume", name)
    assert (found["comparable"], found["warnings"]) == (True, [])
    assert found["settings"]["starting orders"] == "-O1, -Oz, tried first"
    for each in found["strategies"]:
        assert each["interval"][0] <= each["speedup"] <= each["interval"][1]
        assert (each["runs"], each["trials"]) == (2, 8)
    walks, samples = load(walk).trials, load(tpe).trials
    assert list(samples.phases[: len(before)]) == list(before.phases)
    assert list(walks.phases[:2]) == list(samples.phases[:2])
    # Neither run knows what the other measured, and each program has its own seed.
    assert list(walks.duplicate[:2]) == list(samples.duplicate[:2])
    assert list(walks.phases[2:8]) != list(walks.phases[10:])

    compare(["atax", "mvt"], "walk,tpe,standard", watcher=(diary := Diary()), **given)
    assert diary.runs == ["atax, standard, repeat 1", "mvt, standard, repeat 1"]
    assert len(list_studies()) == 3
    assert "a budget can only grow" in cli("resume", name, "--trials", 5, status=2).stderr
    assert "is several studies" in cli("summary", name, status=2).stderr


def test_a_strategy_against_itself_under_a_budget_in_binaries(cli):
    words = "compare", "mvt", "--strategies", "anneal,anneal", "--binaries", 3, "--repeats", 1
    shown = cli(*words, *FLAGS, "--start", "none", "--set", "anneal-2.moves=9").stdout
    assert "The data cannot tell anneal" in shown
    assert "3 distinct binaries" in shown
    found = {each["name"]: each for each in cli.json("compare", "compare-mvt")["strategies"]}
    assert [found[name]["binaries"] for name in ("anneal", "anneal-2")] == [3, 3]
    assert [found[name]["settings"]["moves"] for name in ("anneal", "anneal-2")] == [None, 9]
    assert found["anneal-2"]["studies"] == ["compare-mvt,strategy=anneal-2,seed=1000"]
    assert "needs --strategies" in cli("compare", "compare-mvt", "--trials", 9, status=2).stderr


def test_annealing_cools_by_a_budget_in_binaries(here):
    trials = tune("mvt", strategy="anneal", binaries=6, start="none", **QUICK).trials
    heat = [note["temperature"] for note in trials.note if note]
    assert heat[-1] < heat[0] / 10


@pytest.mark.parametrize(
    ("strategies", "given", "message"),
    [
        ("walk", {}, "two or more"),
        ("walk,gentic", {}, "Did you mean 'genetic'"),
        ("walk,random", {"repeats": 0}, "from 1 to"),
        ("walk,random", {"target_speedup": 1}, "above 1"),
        ("walk,random", {"patience": 5}, "not a setting of a comparison"),
        ("walk,random", {"strategy_settings": {"population": 3}}, "none of the strategies"),
        ("walk,random", {"strategy_settings": {"wak.root": "s1b"}}, "Did you mean 'walk'"),
        ("walk,standard", {"start": "none"}, "cannot use standard"),
    ],
)
def test_mistakes_show_before_anything_is_stored(here, strategies, given, message):
    with pytest.raises(InputError, match=message):
        compare("atax", strategies, **QUICK | given)
    assert list_studies().empty
