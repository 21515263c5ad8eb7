"""Make flags of the declared settings, and hold the other flags that commands share."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import MISSING
from enum import EnumType
from inspect import Parameter, get_annotations
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from typer import Argument, Option

from ...evaluator.settings.group import Group
from ...evaluator.settings.spelling import shell_words
from ..keywords import set_keywords
from ..records.settings import Order, Settings, flag_for

_Command = TypeVar("_Command", bound=Callable[..., None])


def taking(*groups: type[Group], but: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command the flags of these groups, as `**settings`. Those left out are None."""

    def extend(command: _Command) -> _Command:
        flags = (
            Parameter(
                name, Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(group, name)
            )
            for group in groups
            for name, how in group.declared().items()
            if how.help and name not in but
        )
        parameters = set_keywords(command, flags)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extend


def flag_of(group: type[Group], name: str) -> Any:
    """A switch that may be on by default gets a --no- form too."""
    how, declared = group.declared()[name], group.__dataclass_fields__[name]
    flag, default = flag_for(name, group), declared.default
    home = next(each for each in group.__mro__ if name in get_annotations(each))
    shown = how.shown or ("on" if default is True else "" if default is MISSING else default)
    return Option(
        f"{flag}/--no-{flag[2:]}" if default is True or declared.type == bool | None else flag,
        help=how.help,
        metavar=how.metavar or "|".join(_choices(declared.type)) or None,
        show_default=str(shown) if shown else False,
        rich_help_panel=getattr(home, "title", None),
    )


def option(text: str, *, shown: object = "", **more: Any) -> Any:
    """A flag of one command, which is None unless given. Its help has `shown` as the default."""
    return Option(help=text, show_default=str(shown) or False, **more)


def split_order(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings of an `Order`, and the others."""
    order = {key: value for key, value in settings.items() if key in Order.declared()}
    return order, {key: value for key, value in settings.items() if key not in order}


def _annotation(group: type[Group], name: str) -> Any:
    return Annotated[_typed_as(group, name) | None, flag_of(group, name)]


def _typed_as(group: type[Group], name: str) -> Any:
    """What has a reader is passed on as text."""
    kind, read = _without_none(group.__dataclass_fields__[name].type), group.declared()[name].read
    if get_origin(kind) in (tuple, dict) and read is not shell_words:
        return list[str]
    return kind if kind in (bool, int, float) and not read else str


def _choices(annotation: Any) -> Iterable[str]:
    kind = _without_none(annotation)
    return kind if isinstance(kind, EnumType) else get_args(kind) * (get_origin(kind) is Literal)


def _without_none(annotation: Any) -> Any:
    return get_args(annotation)[0] if type(None) in get_args(annotation) else annotation


Llvm = Annotated[str | None, flag_of(Settings, "llvm")]
Jobs = Annotated[int | None, flag_of(Settings, "jobs")]
Storage = Annotated[str, flag_of(Settings, "storage")]

_PROGRAMS = Argument(
    metavar="PROGRAM...",
    help="A bundled kernel, polybench for all 30, source or IR files, a project file, a "
    "compile_commands.json, a folder of .bc files, or a PolyBench/C tree. With --build, the "
    "project's folder.",
)
Programs = Annotated[list[str], _PROGRAMS]
ProgramsOrBuild = Annotated[list[str] | None, _PROGRAMS]
StudyName = Annotated[str, Argument(metavar="NAME", help="A stored study.")]
StudyNames = Annotated[
    list[str], Argument(metavar="NAME...", help="Stored studies, sweeps or comparisons.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="In place of standard output.")
]
TargetSpeedup = Annotated[
    float, Option(metavar="SPEEDUP", help="Count the trials that reach this.")
]
Program = Annotated[str | None, Option(metavar="NAME", help="Which one, in a study of several.")]
Pick = Annotated[
    str | None, Option(metavar="fastest|smallest|N", help="Which point of a Pareto front.")
]
RiskyWinner = Annotated[bool, Option("--risky", help="Even if it runs a risky phase.")]
