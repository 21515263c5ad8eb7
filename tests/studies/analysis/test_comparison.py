import pytest

from phasewright.studies import InputError, compare_studies
from phasewright.studies.records.header import LlvmRecord

from made_up import invent

PROGRAMS = "abcdefg"


@pytest.fixture
def store(here):
    return lambda name, speedups, **more: invent("phasewright.db", name, speedups, **more)


def test_it_ranks_on_confirmed_results_and_groups_seeds(store):
    for seed in (0, 1):
        steady = {p: 1.2 + n / 10 + seed / 100 for n, p in enumerate(PROGRAMS)}
        store(f"s,strategy=genetic,seed={seed}", steady, strategy="genetic", seed=seed)
        store(f"s,strategy=walk,seed={seed}", dict.fromkeys(PROGRAMS, 1.04), lucky=9, seed=seed)
    found = compare_studies("s")
    best, walk = found.strategies
    assert (best.name, walk.name, best.runs, best.mean_rank, walk.mean_rank) == (
        "genetic",
        "walk",
        14,
        1,
        2,
    )
    assert (walk.speedup, *walk.interval, walk.median) == pytest.approx([1.04] * 4)
    assert 1.2 < best.interval[0] < best.speedup < best.interval[1] < 1.81
    assert best.median == pytest.approx(1.505, abs=1e-4)
    assert (best.reached_target, best.trials_to_target, walk.reached_target) == (14, 10, 0)
    assert (walk.invalid_share, walk.duplicate_share) == (0.2, 0.5)
    [pair] = found.pairs
    assert (pair.wins, pair.ties, pair.losses, pair.effect, pair.a12) == (7, 0, 0, 1, 1)
    assert (pair.verdict, pair.p_programs) == ("better", 2 / 2**7)
    assert (found.obstacles, found.caveats) == ([], [])
    assert found.settings["length"] == "0 to 140"

    itself = compare_studies(["s,strategy=genetic", "s,strategy=genetic"])
    assert (itself.pairs[0].ties, itself.pairs[0].verdict) == (7, "cannot tell apart")
    assert "cannot tell" in " ".join(itself.sentences())


def test_means_cover_the_same_programs_and_too_few_runs_say_so(store):
    store("one", {"a": 2, "b": 1.1, "c": 9})
    store("two", {"a": 1.5, "b": 1.105, "c": None}, strategy="random")
    found = compare_studies(["one", "two"])
    assert found.strategies[0].speedup == pytest.approx(2.2**0.5)
    assert (found.pairs[0].wins, found.pairs[0].ties, found.pairs[0].significant) == (1, 1, False)
    assert found.obstacles == ["Left out, since not all have a result for them: c."]
    assert found.caveats == ["Not finished: two."]
    assert "add repeats or programs" in found.sentences()[-1]


@pytest.mark.parametrize(
    ("other", "comparable", "said"),
    [
        ({"header": {"machine": {"cpu": "Loom", "architecture": "x86_64"}}}, False, "target"),
        ({"header": {"llvm": LlvmRecord("19.1.7")}}, False, "LLVM 19.1.7"),
        ({"dataset": "large"}, False, "differ for a"),
        ({"trials": 30}, True, "20 trials; 30 trials"),
        ({"max_length": 20}, True, "differ in length"),
    ],
)
def test_differences_are_flagged(store, other, comparable, said):
    store("one", {"a": 2})
    store("two", {"a": 1.5}, **other)
    found = compare_studies(["one", "two"]).to_json()
    assert found["comparable"] == comparable
    assert said in found["warnings"][0]


def test_what_cannot_be_compared_is_refused(store):
    store("one", {"a": 2})
    store("two", {"b": 2}, strategy="random")
    store("half", {"a": None}, strategy="tpe")
    for names, message in {
        ("one",): "nothing to compare",
        ("one", "two"): "no program has a result in all",
        ("one", "half"): "half has no confirmed result",
        ("one", "twoo"): "Did you mean 'two'",
    }.items():
        with pytest.raises(InputError, match=message):
            compare_studies(names)
