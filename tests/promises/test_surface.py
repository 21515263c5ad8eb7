"""What users' programs and scripts rely on. The files beside this one may only grow."""

import inspect
import re
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

import typer

from phasewright import studies
from phasewright.studies.cli.app import app

HERE = Path(__file__).parent
PACKAGES = "studies", "graphs", "operators", "search"
MEMBERS = {
    "Study": "finished front name results settings trials",
    "Watcher": "begin boards finished stage trial",
    "Phase": "name parameters parse",
    "PhaseOrder": "names splice to_json",
    "Candidate": "codegen from_json frontend options order to_json with_order",
    "PhaseGraph": "counts digraph from_orders occurrences phases starts successors walk weight",
    "SearchSpace": "admits bases forms graph knobs repair seeds",
    "Task": "objectives seed space trials try_starts",
    "Proposal": "candidate id note profile",
    "Feedback": "code features proposal spent values",
    "Strategy": "ask tell",
}
CONSTRUCTED = "Phase", "PhaseOrder", "Candidate", "PhaseGraph", "Proposal"
RETURNED = {
    "apply": "to_json",
    "build": "metrics replay to_json",
    "evaluate": "to_json",
    "compare": "to_json",
    "compare_studies": "to_json",
    "summary": "to_json",
    "verify": "holds to_json",
    "reduce": "candidate commands to_json",
    "train_model": "graph to_json",
    "describe_model": "graph to_json",
    "evaluate_model": "to_json",
}
# Their keys are the user's words, such as the names of programs.
OPEN_ENDED = "baselines metrics options parts files held_out shares statuses speedups settings"
OPEN_ENDED += " features genes programs needs invalid failures first_guesses"


def parameters(function):
    """A positional one has its place, and an optional one its default."""
    derived = inspect.isfunction(function) and hasattr(function, "__signature__")
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if derived and each.name not in inspect.getargs(function.__code__).args:
            yield f"{each.name}="  # a setting
        elif each.name != "self":
            shown = "..." if isinstance(each.default, dict) else str(each.default).replace(" ", "")
            default = "" if each.default is each.empty else f"={shown}"
            yield f"{'' if each.kind is each.KEYWORD_ONLY else f'{place}:'}{each.name}{default}"


def has(kind, member):
    own = [each.name for each in fields(kind)] if is_dataclass(kind) else []
    assigned = re.findall(r"self\.(\w+)(?::.*)? =", inspect.getsource(kind))
    return hasattr(kind, member) or member in (*own, *assigned)


def python_surface():
    for package in PACKAGES:
        module = import_module(f"phasewright.{package}")
        yield package, module.__all__
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing) or name in CONSTRUCTED:
                yield f"{name}()", parameters(thing)
            if inspect.isclass(thing) and issubclass(thing, Enum):
                yield name, [f"{each.name}={each.value}" for each in thing]
            for member in MEMBERS.get(name, "").split():
                yield name, [member] * has(thing, member)
                if callable(method := getattr(thing, member, None)):
                    yield f"{name}.{member}()", parameters(method)
    for name, members in RETURNED.items():
        kind = get_type_hints(getattr(studies, name))["return"]
        yield f"{name}() gives", [member for member in members.split() if has(kind, member)]


def commands(group=None, path=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def flags(command):
    for each in command.params:
        if each.param_type_name == "argument":
            yield each.name.upper(), "..." * (each.nargs < 0)
        else:
            value = "" if each.is_flag else "=..." if each.multiple else "="
            yield from ((flag, value) for flag in (*each.opts, *each.secondary_opts))


def command_surface():
    return ((name, map("".join, flags(command))) for name, command in commands())


def keys(data, above=""):
    for each in data if isinstance(data, list) else [data]:
        for key, value in each.items() if isinstance(each, dict) else ():
            yield f"{above}{key}"
            if key not in OPEN_ENDED.split():
                yield from keys(value, f"{above}{key}.")


def json_surface(cli):
    quick = "--objective size --dataset mini --trials 40"
    for name, rest in {
        "tune": f"ludcmp {quick}",
        "resume": "ludcmp",
        "summary": "ludcmp",
        "build": "ludcmp -o ludcmp",
        "export": "ludcmp -o a.recipe.json",
        "verify": "a.recipe.json",
        "report": "ludcmp",
        "compare": f"atax --strategies walk,random --repeats 2 {quick} --trials 2",
        "eval": "atax --passes sroa --objective size --dataset mini",
        "list": "",
        "doctor": "",
        "cache show": "",
        "graph show": "O1",
        "graph walk": "",
        "model show": "size",
        "model evaluate": "size --program atax",
        "model features": "atax --dataset mini",
    }.items():
        yield name, keys(cli.json(*name.split(), *rest.split()))
    study = studies.load("ludcmp", storage=cli.folder / "phasewright.db")
    for frame in ("results", "trials", "front"):
        yield f"Study.{frame}", getattr(study, frame).columns


def as_pairs(surface):
    return {(owner, word) for owner, words in surface for word in words}


def check(surface, file):
    lines = (line.split(": ") for line in (HERE / file).read_text().splitlines())
    promised, present = as_pairs((owner, rest.split()) for owner, rest in lines), as_pairs(surface)
    assert not promised - present, "these were promised, and are gone or have changed"
    assert not present - promised, f"these are new: if they are meant to last, add them to {file}"


def test_python_names_and_arguments():
    check(python_surface(), "python.txt")


def test_commands_and_flags():
    check(command_surface(), "commands.txt")


def test_json_keys_and_columns(cli):
    check(json_surface(cli), "keys.txt")


def test_a_flag_is_a_switch_in_every_command_or_in_none():
    kinds = {(flag, bool(value)) for _, each in commands() for flag, value in flags(each)}
    assert not {flag for flag, value in kinds if flag[0] == "-" and (flag, not value) in kinds}


def test_the_reference_names_all_of_it():
    page = (HERE.parent.parent / "docs" / "reference.md").read_text()
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", page))))
    names = [name for each in PACKAGES for name in import_module(f"phasewright.{each}").__all__]
    members = " ".join([*MEMBERS.values(), *RETURNED.values(), *dict(commands())])
    assert {*names, *members.split()} <= words
