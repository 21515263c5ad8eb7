"""Let assembly in a C file include another file, as with `.incbin`.

Only clang's own code generator looks in the -I folders. Every other tool that reads or writes the
IR assembles that text too, so the file gets its absolute path in the IR.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..host.tools import Command

INCLUDES_A_FILE = re.compile(rb"incbin|\.include\b", re.IGNORECASE)
_RESOLVE = (
    "opt=$1 ir=$2; shift 2; grep -oE '\\.inc(bin|lude) +.22[^\\/][^\\]*' \"$ir\""
    " | while read -r directive name; do for folder; do name=${name#?22};"
    ' [ -f "$folder/$name" ] || continue;'
    " place=$(printf %s \"$folder\" | od -An -v -tx1 | tr -d '\\n' | sed 's/ /\\\\\\\\/g');"
    ' sed -i "s|\\($directive  *.22\\)\\($name.22\\)|\\1$place/\\2|" "$ir"; break; done; done;'
    ' exec "$opt" "$ir" -o "$ir"'
)


def embeds_files(source: Path) -> bool:
    """By its text, since its bitcode cannot be written until this is known."""
    return source.is_file() and bool(INCLUDES_A_FILE.search(source.read_bytes()))


def resolving(opt: Path, ir: Path, folders: Sequence[str]) -> Command:
    """Turns that IR from text into bitcode, in place."""
    return ["sh", "-c", _RESOLVE, "sh", opt, ir, *folders]
