"""Typed values to JSON and back, by their annotations."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import Field, GetPydanticSchema, TypeAdapter, ValidationError
from pydantic_core import core_schema

from ...evaluator.errors import InputError
from ...evaluator.llvm.pgo import PACKED
from ...evaluator.outcome import Outcome
from ...evaluator.project.regions import Assignment
from ...graphs import Candidate
from .settings import Budget

_Value = TypeVar("_Value")


def stored_by(read: Callable[[Any], Any], write: Callable[[Any], Any]) -> GetPydanticSchema:
    """The annotation for a type that has a JSON form of its own."""
    writer = core_schema.plain_serializer_function_ser_schema(write)
    schema = core_schema.no_info_plain_validator_function(read, serialization=writer)
    return GetPydanticSchema(lambda *_: schema)


PackedProfile = Annotated[str, Field(pattern=PACKED)]
StoredBudget = Annotated[Budget, stored_by(Budget.read, Budget.to_json)]
StoredCandidate = Annotated[Candidate, stored_by(Candidate.from_json, Candidate.to_json)]
StoredAssignment = Annotated[Assignment, stored_by(Assignment.from_json, Assignment.to_json)]
StoredOutcome = Annotated[Outcome, stored_by(Outcome.from_json, Outcome.to_json)]


def decode(kind: type[_Value], data: Any, what: str) -> _Value:
    """`what` begins the message, if it does not fit."""
    try:
        value: _Value = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{what} is damaged: {place}{': ' * bool(place)}{problem}") from None
    except (KeyError, TypeError, AttributeError, InputError) as error:
        raise InputError(f"{what} is damaged: {error}") from None
    return value


def encode(value: Any) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")  # type: ignore[arg-type]


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
