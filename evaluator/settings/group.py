"""Declare a setting once. Its flag, keyword, key in a file, check and help all follow from that.

Only reading imports pydantic, so that `--help` is quick.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

_Reader = Callable[[Any], Any]


class Declaration(NamedTuple):
    """`read` takes a value as people write it, and `check` takes it once it has its type.

    Both raise ValueError. A setting without `help` has no flag. `shown` is its default in words.
    """

    help: str
    metavar: str | None
    flag: str | None
    shown: str | None
    read: _Reader | None
    check: _Reader | None
    stored: bool
    bounds: Mapping[str, Any]


def setting(
    default: Any,
    help: str = "",
    metavar: str | None = None,
    *,
    flag: str | None = None,
    shown: str | None = None,
    read: _Reader | None = None,
    check: _Reader | None = None,
    stored: bool = True,
    **bounds: Any,
) -> Any:
    """A `default` that is callable makes one. `bounds` are pydantic's, such as `ge`."""
    own = {"declared": Declaration(help, metavar, flag, shown, read, check, stored, bounds)}
    if callable(default):
        return field(default_factory=default, metadata=own, repr=stored)
    return field(default=default, metadata=own, repr=stored)


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True)
class Group:
    """Settings that belong together. Each subclass is a frozen dataclass of them.

    `--help` lists those that a subclass declares under its `title`.
    """

    title: ClassVar[str | None] = None

    def __init_subclass__(cls, title: str | None = None) -> None:
        cls.title = title
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    def declared(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declared"] for each in fields(cls)}

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """Raises `SettingError`. A value of None counts as not given."""
        from .validation import model_of, validated

        checker = model_of(cls)  # type: ignore[arg-type]  # mypy takes the class for unhashable
        model = validated(checker, {k: v for k, v in given.items() if v is not None})
        return cls(**{name: getattr(model, name) for name in model.model_fields_set})

    @classmethod
    def of(cls, whole: "Group") -> Self:
        """This part of a larger group."""
        return cls(**{name: getattr(whole, name) for name in cls.declared()})

    def changed(self, **changes: Any) -> Self:
        """The values are not checked."""
        return replace(self, **changes)

    def to_json(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name, how in self.declared().items() if how.stored}
        return dict(json.loads(json.dumps(stored)))
