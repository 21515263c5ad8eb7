"""The `cache` commands."""

from typing import Annotated

from typer import Argument

from ...evaluator.errors import InputError, suggestion
from . import options as flags
from .output import print_json, print_table


def show(json: flags.Json = False) -> None:
    """List what the cache holds."""
    from ...evaluator.host.cache import GIGABYTE, cache_folder, cache_limit, entries

    present, limit = entries(), round(cache_limit())
    if json:
        rows = [e._asdict() | {"used": e.used.isoformat(timespec="seconds")} for e in present]
        print_json({"cache": str(cache_folder()), "limit": limit, "entries": rows})
        return
    if present:
        cells = [(e.name, f"{e.size / 2**20:,.0f} MB", e.used.date()) for e in present]
        print_table(("entry", "size", "last used"), cells, numeric=("size",))
    total = sum(entry.size for entry in present)
    print(f"{cache_folder()} holds {total / GIGABYTE:.1f} of at most {limit / GIGABYTE:g} GB.")


def clear(
    names: Annotated[
        list[str] | None, Argument(metavar="[ENTRY...]", help="By default, all of them.")
    ] = None,
    json: flags.Json = False,
) -> None:
    """Delete what is not in use. It is installed or built again when it is needed."""
    from ...evaluator.host.cache import entries, remove

    known = [entry.name for entry in entries()]
    for name in (name for name in names or () if name not in known):
        raise InputError(f"the cache has no entry '{name}'.{suggestion(name, known)}")
    removed = [name for name in names or known if remove(name)]
    in_use = [name for name in names or known if name not in removed]
    if json:
        print_json({"deleted": removed, "in_use": in_use})
        return
    print(f"Deleted {', '.join(removed) or 'nothing'}.")
    if in_use:
        print(f"Kept what a running command uses: {', '.join(in_use)}.")
