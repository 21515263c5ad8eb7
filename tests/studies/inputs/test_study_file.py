import re
from pathlib import Path

import pytest

from phasewright.studies import InputError, load, run
from phasewright.studies.execution.launch import read_study_file

from places import ROOT

HEAD = 'programs = "atax"\ndataset = "mini"\nobjective = "size"\n'


def planned(text, encoding="utf-8"):
    Path("s.toml").write_bytes(text.encode(encoding))
    return read_study_file("s.toml", {})


def test_a_sweep_runs_each_combination_and_runs_again_to_carry_on(cli, here):
    sweep = 'strategy = ["walk", "genetic"]\nseed = [1, 2]\n[walk]\nroot = ["s1b", "s1e"]'
    (here / "s.toml").write_text(f"{HEAD}trials = 4\n{sweep}")
    names = [f"s,strategy=walk,seed={s},root={r}" for s in (1, 2) for r in ("s1b", "s1e")]
    names += [f"s,strategy=genetic,seed={s}" for s in (1, 2)]
    assert cli("run", "s.toml", "--dry-run").stdout.split() == names
    assert not (here / "phasewright.db").exists()
    assert re.search(r"s,strategy=genetic,seed=2 +4 +\d +1.\d+x", cli("run", "s.toml").stdout)
    assert load(names[1]).settings["strategy_settings"] == {"root": "s1e"}

    (here / "s.toml").write_text(f"{HEAD}trials = 6\n{sweep.replace('1, 2', '1, 3')}")
    studies = cli.json("run", "s.toml")["studies"]
    assert [study["new_trials"] for study in studies] == [2, 2, 6, 6, 2, 6]

    (here / "s.toml").write_text(f"{HEAD}max_length = 9\n{sweep}")
    assert "max_length was None, not 9" in cli("run", "s.toml", status=2).stderr


def test_paths_start_at_the_file(here, program):
    (project := here / "project").mkdir()
    program('printf("%c", getchar());').graph.sources[0].rename(project / "prog.c")
    (project / "in.txt").write_text("x")
    (project / "g.dot").write_text("digraph { sroa -> gvn }")
    (project / "s.toml").write_text(
        'programs = ["prog.c"]\nstdin = "in.txt"\ngraph = "g.dot"\nstorage = "s.journal"\n'
        'trials = 3\nllvm = 22\nname = "mine"'
    )
    [study] = run("project/s.toml")
    assert len(study.trials) == len(load("mine", storage="project/s.journal").trials) == 3


@pytest.mark.parametrize(
    ("text", "key", "values"),
    [
        ('cflags = ["-DA", "-DB"]', "cflags", [("-DA", "-DB")]),
        ('cflags = [["-DA"], []]', "cflags", [("-DA",), ()]),
        ('exclude = [["gvn"], ["licm", "sroa"]]', "exclude", [("gvn",), ("licm", "sroa")]),
        ('avoid = [["licm", "gvn"]]', "avoid", [(("licm", "gvn"),)]),
        ('avoid = [["licm gvn"], []]', "avoid", [(("licm", "gvn"),), ()]),
        ('genes = [["gvn", "dse"], ["licm"]]', "genes", [{"g1": ("gvn", "dse"), "g2": ("licm",)}]),
        ('genes = [{A = "gvn"}, {}]', "genes", [{"A": ("gvn",)}, {}]),
        ('[needs]\ngvn = "sroa, licm"', "needs", [{"gvn": ("sroa", "licm")}]),
        ('Time = ["1m", 5]', "time", [60, 5]),
        ("max-length = [5, 9]", "max_length", [5, 9]),
        ("risky = [true, false]", "risky", [True, False]),
        ('start = "-o3, Oz"', "start", [("O3", "Oz")]),
    ],
)
def test_lists_are_values_or_sweeps(here, text, key, values):
    assert [getattr(study, key) for study in planned(HEAD + text)] == values


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(here, encoding):
    assert planned(HEAD.replace("\n", "\r\n"), encoding) == planned(HEAD)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails = 5", "s.toml:4: trails: no such setting. Did you mean 'trials'?"),
        ("\n# a comment\ntrials = -5", "s.toml:6: trials: should be greater than or equal to 1"),
        ("trials = true", "s.toml:4: trials: cannot be true"),
        ('trials = "many"', "s.toml:4: trials: should be a valid integer, not 'many'"),
        ("seed = [1, 2.5]", "s.toml:4: seed: should be a valid integer, not 2.5"),
        ("seed = []", "s.toml:4: seed: is a sweep over no values"),
        ("seed = [1, 1]", "s,seed=1 twice"),
        ('strategy = ["walk", "aneal"]', "s.toml:4: strategy: no strategy is called 'aneal'. Did"),
        ('time = "soon"', "s.toml:4: time: takes a time such as"),
        ('phases = ""', "s.toml:4: phases: is blank"),
        ('start = "O4"', "s.toml:4: start: takes O1, O2"),
        (
            'exclude = ["lcm"]',
            "s.toml:4: exclude: LLVM 22 has no phase 'lcm'. Did you mean 'licm'?",
        ),
        ('[genes]\nA = "gvn"\nB = "lcm"', "s.toml:6: genes.B: LLVM 22 has no phase 'lcm'"),
        ('graph = "pur"', "s.toml:4: graph: pur: no such file, and not extended or pure. Did"),
        ("population = 5", "s.toml:4: population: no such setting. It belongs under [adaptive]."),
        ("[genetik]\npopulation = 5", "s.toml:4: genetik: no such strategy or table. Did you mean"),
        ("[genetic]\npopulation = 5", 's.toml:4: genetic: is not used: add strategy = "genetic"'),
        ("[study]\nseed = 5", "Settings stand at the top"),
        (
            'strategy = "genetic"\n[genetic]\n\npopulaton = 5',
            "s.toml:7: genetic.populaton: no such setting. Did you mean 'population'?",
        ),
        (
            'strategy = "genetic"\ngenetic.selection = "rulette"',
            "s.toml:5: genetic.selection: should be 'tournament', 'rank', 'roulette' or 'uniform', "
            "not 'rulette'. Did you mean 'roulette'?",
        ),
        ('strategy = "walk"\n[walk]\nseed = 5', "move it above [walk]"),
        ('strategy = "walk"\n[tpe]\nedit = 5', "s.toml:6: tpe.edit: no such setting. Did you"),
        ('strategy = "genetic"\n[genetic]\nelitism = 13', "elitism is 13, and the population only"),
        ('name = ["a", "b"]', "s.toml:4: name: takes one value"),
        ("max-length = 3\nmax_length = 4", "given twice"),
        ("seed = ", "s.toml: not TOML: Invalid value"),
        ("seed 3\n", "s.toml:4: not TOML: Expected '='"),
    ],
)
def test_a_mistake_is_reported_with_its_place(here, text, message):
    with pytest.raises(InputError) as raised:
        planned(HEAD + text)
    assert message in str(raised.value)
    assert [path.name for path in here.iterdir()] == ["s.toml"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "s.toml: programs: must be given"), ('programs = "gem"', "s.toml:1: .* mean 'gemm'")],
)
def test_the_programs_must_be_right(here, text, message):
    with pytest.raises(InputError, match=message):
        planned(text)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.name)
def test_the_examples_are_right(here, path):
    assert read_study_file(path, {})


def test_a_list_of_phases_is_one_prelude(here):
    [study] = planned(f'{HEAD}genes = "paper"\nprelude = ["sroa", "loop-rotate"]')
    assert study.prelude == ("sroa", "loop-rotate")


def test_a_sweep_gives_its_model_to_those_that_learn(here):
    studies = planned(f'{HEAD}strategy = ["auto", "walk"]\nmodel = "size"')
    assert [each.model for each in studies] == ["size", None]
