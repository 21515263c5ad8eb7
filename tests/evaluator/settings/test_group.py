"""One declaration is all that a setting needs."""

import inspect
import re
import tomllib

import pytest
import typer
from typer.testing import CliRunner

from phasewright.evaluator.settings import spelling
from phasewright.evaluator.settings.group import Group, setting
from phasewright.evaluator.settings.mistakes import SettingError
from phasewright.studies.cli.options import taking
from phasewright.studies.keywords import keywords_of


class Kitchen(Group, title="Cooking"):
    boil_for: float = setting(180.0, "Until it is firm.", "TIME", read=spelling.seconds)
    eggs: int = setting(1, "How many.", le=6)
    spices: tuple[str, ...] = setting((), "Repeat it.", flag="--spice", read=spelling.names)
    salt: bool = setting(True, "A pinch.")


TYPED = Kitchen(boil_for=90, eggs=2, spices=("dill", "chives"), salt=False)


def test_it_has_a_flag_and_help():
    app, found = typer.Typer(), []

    @app.command()
    @taking(Kitchen)
    def cook(**settings):
        found.append(Kitchen.read(settings))

    for words in ("", "--boil-for 1m30s --eggs 2 --spice dill --spice chives --no-salt"):
        CliRunner().invoke(app, words, catch_exceptions=False)
    assert found == [Kitchen(), TYPED]
    said = CliRunner().invoke(app, "--help").stdout
    assert all(text in said for text in ("Cooking", "Until it is firm.", "TIME", "180"))


def test_it_has_a_keyword():
    cook = keywords_of(Kitchen)(lambda **settings: Kitchen.read(settings))
    assert str(inspect.signature(cook)) == "(*, boil_for=180.0, eggs=1, spices=(), salt=True)"
    assert cook(boil_for="90s", eggs=2, spices=["dill", "chives"], salt=False) == TYPED


def test_it_has_a_key_in_a_file_and_is_stored():
    text = 'Boil-For = "90s"\neggs = 2\nspices = "dill, chives"\nsalt = false'
    assert Kitchen.read(tomllib.loads(text)) == TYPED == Kitchen.read(TYPED.to_json())


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"eggs": 7}, "eggs: should be less than or equal to 6, not 7"),
        ({"egs": 1}, "egs: no such setting. Did you mean 'eggs'?"),
        ({"boil_for": "soon"}, "boil_for: takes a time such as"),
    ],
)
def test_it_is_checked(given, problem):
    with pytest.raises(SettingError, match=re.escape(problem)):
        Kitchen.read(given)
