"""Database URLs as people type them, whose passwords must never be shown."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

_URL = re.compile(r"[\w+]+:/|postgres\w*(:|//)|[^/]*:[^/]*@|.*password\s*=", re.IGNORECASE)
_SCHEME = re.compile(r"(postgres[\w+]*(:/*|/+)|[\w+]+:/+)?", re.IGNORECASE)
_PLACE = re.compile(r"(\[[^\]]*\]|[^:/]*)(?::(\d*))?(?:/(.*))?")


class Url(NamedTuple):
    """The parts as typed, each with its punctuation, but for the password."""

    scheme: str
    user: str
    password: str | None
    place: str
    query: str

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Users, passwords and queries may each hold an unescaped @, and passwords anything."""
        scheme = "".join(_SCHEME.findall(text)[0][:1])
        rest = text.removeprefix(scheme)
        starts = (match.start() for match in re.finditer(r"\?\w+=", rest))
        # A query starts where what comes before it ends in a host.
        end = next((i for i in starts if _PLACE.fullmatch(rest[:i].rpartition("@")[2])), len(rest))
        who, at, place = rest[:end].rpartition("@")
        user, colon, password = who.partition(":")
        return cls(scheme, user, password if colon else None, at + place, rest[end:])

    def connection(self) -> dict[str, str]:
        """libpq's keywords. Raises ValueError."""
        place = _PLACE.fullmatch(self.place.removeprefix("@"))
        if not place:
            raise ValueError
        parts = place[1].strip("[]"), place[2], place[3], self.user, self.password
        named = zip(("host", "port", "dbname", "user", "password"), parts, strict=True)
        return {key: unquote(part) for key, part in named if part} | dict(parse_qsl(self.query[1:]))


def is_url(text: str) -> bool:
    """Also one that is mistyped."""
    return bool(_URL.match(text))


def masked(text: str) -> str:
    """Without its password, if it is a URL or a connection string."""
    if not is_url(text):
        return text
    url = Url.parse(text)
    hidden = "" if url.password is None else ":***"
    shown = f"{url.scheme}{url.user}{hidden}{url.place}{url.query}"
    return re.sub(r"(?i)(password\s*=).*", r"\1***", shown)
