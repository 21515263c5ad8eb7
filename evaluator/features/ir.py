"""Read the functions of a module as `opt -S` prints them, with typed or opaque pointers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_LOCAL = re.compile(rf'%{_NAME}|"[^"]*"')  # a string is matched, so that nothing inside it is
_HEAD = re.compile(rf"\s*(?:(%{_NAME}) = )?(?:(?:must|no)?tail )?(\w+) ?(.*)", re.DOTALL)
_LABEL = re.compile(rf"({_NAME}):")
_CONTINUED = re.compile(r"    |  \]")  # a switch's cases, and the clauses of invoke and landingpad
_PIECE = re.compile(r'"[^"]*"|[][(){}<>,]')
_NO_WORK = re.compile(
    r"@llvm\.(dbg\.|lifetime\.|assume|experimental\.noalias|invariant\.|donothing|pseudoprobe)"
)
ENTRY = "%"  # stands for the label that an entry block may lack

KINDS = {
    "load": ("load", "va_arg"),
    "store": ("store", "atomicrmw", "cmpxchg"),
    "branch": ("br", "switch", "indirectbr", "callbr", "ret", "resume", "unreachable"),
    "call": ("call", "invoke"),
    "integer": ("add", "sub", "mul"),
    "division": ("udiv", "sdiv", "urem", "srem", "fdiv", "frem"),
    "bits": ("shl", "lshr", "ashr", "and", "or", "xor"),
    "float": ("fadd", "fsub", "fmul", "fneg"),
    "compare": ("icmp", "fcmp"),
    "select": ("select",),
    "address": ("getelementptr",),
    "cast": (
        *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
        *("ptrtoint", "inttoptr", "bitcast", "addrspacecast"),
    ),
    "string": (),
    "other": (),
}
_KIND_OF = {opcode: kind for kind, opcodes in KINDS.items() for opcode in opcodes}
_INTRINSICS = {
    "string": re.compile(r"@llvm\.mem(cpy|move|set)\.(inline\.)?p"),
    "float": re.compile(r"@llvm\.(fmuladd|fma|sqrt|fabs|minnum|maxnum|copysign)\."),
    "integer": re.compile(r"@llvm\.([su](min|max)|abs|[su](add|sub|mul))\."),
    "bits": re.compile(r"@llvm\.(fsh[lr]|ct(pop|lz|tz)|bswap|bitreverse)\."),
    "other": re.compile(r"@llvm\."),
}


@dataclass(frozen=True)
class Instruction:
    """`line` is its first in the module's text, and `rest` is all that follows the opcode."""

    line: int
    result: str | None
    opcode: str
    rest: str

    @cached_property
    def kind(self) -> str | None:
        """None for those that become no machine code."""
        if self.opcode in ("phi", "alloca") or _NO_WORK.search(self.rest):
            return None
        intrinsics = _INTRINSICS.items() if self.opcode == "call" else ()
        found = (kind for kind, pattern in intrinsics if pattern.search(self.rest))
        return next(found, _KIND_OF.get(self.opcode, "other"))

    @property
    def names(self) -> list[str]:
        """The values, labels and types that it mentions."""
        return [name for name in _LOCAL.findall(self.rest) if name.startswith("%")]

    @property
    def targets(self) -> list[str]:
        return re.findall(rf"\blabel (%{_NAME})", self.rest)

    @property
    def decides(self) -> bool:
        return self.opcode in ("br", "switch") and len(self.targets) > 1

    @property
    def on_vectors(self) -> bool:
        return bool(re.search(r"<(?:vscale x )?\d+ x ", self.rest))

    @property
    def incoming(self) -> list[tuple[str, str]]:
        """Of a phi: each value, and the label that it comes from."""
        pairs = (
            split(each[each.index("[ ") + 1 : -1]) for each in split(self.rest) if "[ " in each
        )
        return [(pair[0], pair[-1]) for pair in pairs]


@dataclass(frozen=True)
class Block:
    label: str
    instructions: list[Instruction] = field(default_factory=list)


@dataclass(frozen=True)
class Function:
    """`parameters` has each one's text, which ends in its name."""

    parameters: Sequence[str]
    blocks: list[Block] = field(default_factory=list)

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (each for block in self.blocks for each in block.instructions)


def read_functions(text: str) -> list[Function]:
    lines, functions, inside = text.split("\n"), list[Function](), False
    for number, line in enumerate(lines):
        if line.startswith("define "):
            named = re.search(rf"@{_NAME}\(", line)
            assert named
            functions.append(Function([p for p in split(line[named.end() :]) if "%" in p]))
            inside = True
        elif line == "}":
            inside = False
        elif not inside or _CONTINUED.match(line):
            continue
        elif label := _LABEL.match(line):
            functions[-1].blocks.append(Block(f"%{label[1]}"))
        elif head := _HEAD.match(_whole(lines, number)):
            blocks = functions[-1].blocks
            blocks += [Block(ENTRY)] * (not blocks)
            blocks[-1].instructions.append(Instruction(number, *head.groups()))
    return functions


def split(text: str) -> list[str]:
    """At the commas outside all brackets, up to a bracket that closes one from before `text`."""
    parts, depth, start, end = [], 0, 0, len(text)
    for piece in _PIECE.finditer(text):
        depth += (piece[0] in "([{<") - (piece[0] in ")]}>")
        if depth < 0:
            end = piece.start()
            break
        if piece[0] == "," and not depth:
            parts.append(text[start : piece.start()].strip())
            start = piece.end()
    return [*parts, text[start:end].strip()]


def _whole(lines: Sequence[str], first: int) -> str:
    last = first
    while _CONTINUED.match(lines[last + 1]) and not lines[last + 1].lstrip().startswith("#dbg"):
        last += 1
    return " ".join(lines[first : last + 1]) if lines[first] else ""
