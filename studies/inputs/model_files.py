"""Models as JSON, which may be gzipped: in files, in the package and inside studies."""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...evaluator.errors import InputError, suggestion
from ...evaluator.files import MEGABYTE, decoded, read_bytes, user_path
from ...search.learning.model import FORMAT, Model
from ..outputs import FileKind, check_output, write_whole
from ..records.versions import check_version

SHIPPED = ("time", "size")
SUFFIXES = (".json", ".json.gz")
_MOST_MEGABYTES = 256


def _is_model(path: Path) -> bool:
    try:
        return bool(load_model(path))
    except InputError:
        return False


_MODEL = FileKind("a model", _is_model)


def load_model(source: str | Path, folder: str = "") -> Model:
    """A file, or `time` or `size` for a model that comes with Phasewright."""
    if source in SHIPPED:
        return _shipped(str(source))
    if not (path := user_path(str(source), folder)).exists():
        hint = suggestion(str(source), [*SHIPPED, *(p.name for p in path.parent.glob("*.json*"))])
        raise InputError(f"{source}: no such file, and not {' or '.join(SHIPPED)}.{hint}")
    return _parsed(read_bytes(path, _MOST_MEGABYTES), str(source))


def check_model_output(path: Path) -> None:
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(f"cannot write {path}: a model's name ends in {' or '.join(SUFFIXES)}")
    check_output(path, _MODEL)


def save_model(model: Model, path: Path) -> None:
    data = _zipped(model) if path.suffix.lower() == ".gz" else _plain(model)
    write_whole(path, _MODEL, lambda draft: draft.write_bytes(data))


def packed(model: Model) -> dict[str, str]:
    """For a study to keep. Zipped, since listing a storage reads every study's attributes."""
    return {"gzip": b64encode(_zipped(model)).decode()}


def unpacked(data: Mapping[str, Any]) -> Model:
    return _parsed(b64decode(data["gzip"]), "in the study")


@cache
def _shipped(name: str) -> Model:
    return _parsed(read_bytes(Path(__file__).with_name(f"{name}.json.gz")), name)


def _plain(model: Model) -> bytes:
    data = {"format": model.format, **model.model_dump(mode="json", exclude_defaults=True)}
    return json.dumps(data, separators=(",", ":")).encode() + b"\n"


def _zipped(model: Model) -> bytes:
    return gzip.compress(_plain(model), mtime=0)


def _parsed(data: bytes, shown: str) -> Model:
    try:
        if data.startswith(b"\x1f\x8b"):
            unzipping = zlib.decompressobj(16 + zlib.MAX_WBITS)
            data = unzipping.decompress(data, _MOST_MEGABYTES * MEGABYTE)
            if not unzipping.eof:
                raise ValueError(f"it is cut off, or holds over {_MOST_MEGABYTES} MB")
        document = json.loads(decoded(data, shown))
    except (ValueError, RecursionError, zlib.error) as error:
        raise InputError(f"cannot read the model {shown}: {error}") from None
    if isinstance(document, dict):
        check_version(f"the model {shown}", document.get("format"), FORMAT)
    if not (isinstance(document, dict) and "lessons" in document):
        raise InputError(f"{shown} is not a model: make one with phasewright model train")
    try:
        return Model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{part}: " for part in [".".join(map(str, first["loc"]))] if part)
        problem = first["msg"].removeprefix("Value error, ")
        raise InputError(f"cannot read the model {shown}: {place}{problem}") from None
