"""Read pipeline text into a tree, without knowing any phase."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..errors import InputError

_DEEPEST = 32
_TOKEN = re.compile(r"[()]|[^\s,()<>]+(?:<[^<>]*>)*|[<>]")


@dataclass(slots=True)
class Node:
    """A phase, or, with `children`, an adaptor such as `function(...)`."""

    text: str
    children: list[Node] | None = None

    @property
    def name(self) -> str:
        return self.text.partition("<")[0]

    def leaves(self) -> Iterator[Node]:
        if self.children is None:
            yield self
        for child in self.children or ():
            yield from child.leaves()


def read_tree(text: str) -> list[Node]:
    """Commas and white space both separate phases."""
    stack: list[list[Node]] = [[]]
    for match in _TOKEN.finditer(text):
        token, siblings = match[0], stack[-1]
        if token == "(" and siblings and siblings[-1].children is None:
            if len(stack) > _DEEPEST:
                raise InputError(f"the pipeline nests more than {_DEEPEST} deep")
            siblings[-1].children = []
            stack.append(siblings[-1].children)
        elif token == ")" and len(stack) > 1:
            stack.pop()
        elif token in "()<>":
            raise InputError(f"unmatched '{token}' at character {match.end()} of the pipeline")
        else:
            siblings.append(Node(re.sub(r"\s", "", token)))
    if len(stack) > 1:
        raise InputError(f"the pipeline lacks the ')' that closes '{stack[-2][-1].text}('")
    return stack[0]
