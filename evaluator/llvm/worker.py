"""A process that optimises and emits code through libLLVM, until it is killed or LLVM dies.

It runs as a script and imports only the standard library, to start quickly and stay small.
Requests and replies are marshalled tuples. A reply is (True, bytes) or (False, message).
"""

import ctypes
import marshal
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import byref, c_bool, c_char_p, c_int, c_size_t, c_ubyte, c_void_p
from io import FileIO
from types import SimpleNamespace
from typing import Any, ClassVar

UNSUPPORTED = "unsupported"

_LIBC = ctypes.CDLL(None)  # conda's Python lacks os.memfd_create
_P = c_void_p
_C_API: dict[str, tuple[Any, ...]] = {  # the result's type, then the arguments'
    "ContextCreate": (_P,),
    "ContextDispose": (None, _P),
    "ContextSetDiscardValueNames": (None, _P, c_int),
    "CreateMemoryBufferWithMemoryRange": (_P, c_char_p, c_size_t, c_char_p, c_int),
    "DisposeMemoryBuffer": (None, _P),
    "ParseBitcodeInContext2": (c_int, _P, _P, _P),
    "GetTarget": (c_char_p, _P),
    "GetNamedGlobal": (_P, _P, c_char_p),
    "GetTargetFromTriple": (c_int, c_char_p, _P, _P),
    "CreateTargetMachine": (_P, _P, c_char_p, c_char_p, c_char_p, c_int, c_int, c_int),
    "DisposeTargetMachine": (None, _P),
    "CreatePassBuilderOptions": (_P,),
    "RunPasses": (_P, _P, c_char_p, _P, _P),
    "GetErrorMessage": (c_char_p, _P),
    "CreatePassManager": (_P,),
    "RunPassManager": (c_int, _P, _P),
    "DisposePassManager": (None, _P),
    "ParseCommandLineOptions": (None, c_int, _P, c_char_p),
}

# The C API cannot take an option back, write the use-list order that code generation depends on,
# or tell the code generator which C library the target has (so it calls sqrt or bcmp where llc
# inlines them). These C++ functions can. A mangled name spells out the argument types, so an LLVM
# that changes them fails to load here, and opt and llc take over.
_EMIT_PASSES = (
    "19addPassesToEmitFileERNS_6legacy15PassManagerBaseERNS_17raw_pwrite_streamEPS4_"
    "NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE"
)
_CPP_API: dict[str, tuple[list[str], tuple[Any, ...]]] = {
    "new": (["_Znwm"], (_P, c_size_t)),
    "reset_options": (["_ZN4llvm2cl25ResetAllOptionOccurrencesEv"], (None,)),
    "open_stream": (
        ["_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE"],
        (None, _P, c_int, c_bool, c_bool, c_int),
    ),
    "close_stream": (["_ZN4llvm14raw_fd_ostreamD1Ev"], (None, _P)),
    "write_bitcode": (
        [
            "_ZN4llvm18WriteBitcodeToFileERKNS_6ModuleERNS_11raw_ostreamEb"
            "PKNS_18ModuleSummaryIndexEbPSt5arrayIjLm5EE"
        ],
        (None, _P, _P, c_bool, _P, c_bool, _P),
    ),
    "make_triple": (["_ZN4llvm6TripleC1ERKNS_5TwineE"], (None, _P, _P)),
    "make_library_info": (
        ["_ZN4llvm28TargetLibraryInfoWrapperPassC1ERKNS_6TripleE"],
        (None, _P, _P),
    ),
    "add_pass": (["_ZN4llvm6legacy11PassManager3addEPNS_4PassE"], (None, _P, _P)),
    "add_emit_passes": (
        [
            f"_ZN4llvm17LLVMTargetMachine{_EMIT_PASSES}",
            f"_ZN4llvm24CodeGenTargetMachineImpl{_EMIT_PASSES}",
        ],
        (c_bool, _P, _P, _P, _P, c_int, c_bool, _P),
    ),
}
_ROOM = 16384  # bytes for a C++ object: many times what any of these takes
_RELOCATIONS = {"static": 1, "pic": 2}
_OBJECT_FILE = 1
_PR_SET_PDEATHSIG = 1


class _Twine(ctypes.Structure):
    C_STRING, EMPTY = 3, 1
    _fields_: ClassVar = [("text", c_char_p), ("unused", _P * 3), ("kinds", c_ubyte * 2)]


class Refused(Exception):
    """LLVM returned an error and is still sound."""


def _load(path: str) -> SimpleNamespace:
    library, api = ctypes.CDLL(path), SimpleNamespace()
    wanted = {name: ([f"LLVM{name}"], types) for name, types in _C_API.items()} | _CPP_API
    for name, (symbols, (result, *arguments)) in wanted.items():
        function = library[next((s for s in symbols if hasattr(library, s)), symbols[0])]
        function.restype, function.argtypes = result, arguments
        setattr(api, name, function)
    for target in ("X86", "AArch64", "ARM", "RISCV"):
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            with suppress(AttributeError):
                library[f"LLVMInitialize{target}{part}"]()
    return api


class Library:
    """`machine` is a CPU, its features, and a relocation model."""

    def __init__(self, path: str) -> None:
        self._llvm = _load(path)
        self._builder_options = self._llvm.CreatePassBuilderOptions()
        self._options: list[str] = []
        self._triples: dict[bytes, int] = {}

    def set_options(self, options: list[str]) -> None:
        if options != self._options:
            self._llvm.reset_options()
            words = [word.encode() for word in ("phasewright", *options)]
            self._llvm.ParseCommandLineOptions(len(words), (c_char_p * len(words))(*words), b"")
            self._options = options

    def optimise(self, bitcode: bytes, machine: list[str], pipeline: str) -> bytes:
        llvm = self._llvm
        # Level 0 is what opt gives its target machine.
        with self._module(bitcode, True) as module, self._target(module, machine, 0) as target:
            passes = f"{pipeline},verify".encode()
            if error := llvm.RunPasses(module, passes, target, self._builder_options):
                raise Refused(llvm.GetErrorMessage(error).decode(errors="replace"))
            return self._written(lambda to: llvm.write_bitcode(module, to, True, None, False, None))

    def emit(self, bitcode: bytes, machine: list[str], level: int) -> bytes:
        llvm = self._llvm

        def generate(stream: object) -> None:
            manager, library_info = llvm.CreatePassManager(), llvm.new(_ROOM)
            llvm.make_library_info(library_info, self._triple(llvm.GetTarget(module)))
            llvm.add_pass(manager, library_info)
            try:
                if llvm.add_emit_passes(target, manager, stream, None, _OBJECT_FILE, True, None):
                    raise Refused(UNSUPPORTED)
                llvm.RunPassManager(manager, module)
            finally:
                llvm.DisposePassManager(manager)  # and its passes

        with self._module(bitcode, False) as module, self._target(module, machine, level) as target:
            # This target machine would put them in .ctors and .dtors, which lld never runs.
            lists = (b"llvm.global_ctors", b"llvm.global_dtors")
            if any(llvm.GetNamedGlobal(module, name) for name in lists):
                raise Refused(UNSUPPORTED)
            return self._written(generate)

    def _written(self, write: Callable[[object], None]) -> bytes:
        with FileIO(_LIBC.memfd_create(b"output", 0), "r+") as file:
            stream = (c_size_t * (_ROOM // 8))()
            self._llvm.open_stream(stream, file.fileno(), False, False, 0)
            try:
                write(stream)
            finally:
                self._llvm.close_stream(stream)
            file.seek(0)
            return file.readall()

    def _triple(self, text: bytes) -> int:
        if text not in self._triples:
            self._triples[text] = self._llvm.new(_ROOM)
            twine = _Twine(text=text, kinds=(_Twine.C_STRING, _Twine.EMPTY))
            self._llvm.make_triple(self._triples[text], byref(twine))
        return self._triples[text]

    @contextmanager
    def _module(self, bitcode: bytes, discard_names: bool) -> Iterator[c_void_p]:
        llvm, module = self._llvm, c_void_p()
        context = llvm.ContextCreate()
        llvm.ContextSetDiscardValueNames(context, discard_names)
        buffer = llvm.CreateMemoryBufferWithMemoryRange(bitcode, len(bitcode), b"<stdin>", 0)
        try:
            if llvm.ParseBitcodeInContext2(context, buffer, byref(module)):
                raise Refused(UNSUPPORTED)
            yield module
        finally:
            llvm.ContextDispose(context)  # and its module
            llvm.DisposeMemoryBuffer(buffer)

    @contextmanager
    def _target(self, module: c_void_p, machine: list[str], level: int) -> Iterator[int]:
        llvm, target, error = self._llvm, c_void_p(), c_char_p()
        cpu, features, relocation = machine
        triple = llvm.GetTarget(module)
        unknown = llvm.GetTargetFromTriple(triple, byref(target), byref(error))
        if unknown or relocation not in _RELOCATIONS:
            raise Refused(UNSUPPORTED)
        created = llvm.CreateTargetMachine(
            target, triple, cpu.encode(), features.encode(), level, _RELOCATIONS[relocation], 0
        )
        try:
            yield created
        finally:
            llvm.DisposeTargetMachine(created)


def serve(path: str) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # some passes print

    def reply(*message: Any) -> None:
        replies.write(marshal.dumps(message))
        replies.flush()

    try:
        library = Library(path)
    except (OSError, AttributeError) as error:
        reply(False, str(error))
        return
    reply(True, b"")
    while requests.peek(1):
        action, seconds, options, *arguments = marshal.load(requests)
        # LLVM cannot be interrupted, so the cap is a signal that ends the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            library.set_options(options)
            result = True, getattr(library, action)(*arguments)
        except Refused as refusal:
            result = False, str(refusal)
        except MemoryError:
            sys.exit("out of memory")
        signal.setitimer(signal.ITIMER_PROF, 0)
        reply(*result)


if __name__ == "__main__":
    serve(sys.argv[1])
