"""No order takes away what the user's flags protect, though no ordinary run would show it."""

import re
import signal
import subprocess
from dataclasses import replace
from random import Random

import pytest

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.errors import InputError
from phasewright.evaluator.llvm.commands import Commands
from phasewright.evaluator.project.graph import Compile, Scope
from phasewright.evaluator.settings.measurement import Limits
from phasewright.evaluator.targets.boards.cross import cross_toolchain
from phasewright.evaluator.targets.target import Device
from phasewright.graphs import Candidate, Level, PhaseOrder

from trying import evaluator_of, everywhere, outcomes, parsed, with_sources

OUTLINING = {"enable-machine-outliner": "always"}
TOO_LONG = "x" * 40


def built_every_way(evaluator, candidate, folder):
    """As a search does, as its replay does, and as an export does, which has not seen the IR."""
    builder, bench = evaluator.builder, evaluator.bench
    exported = Commands(bench.toolchain, evaluator.program.graph, bench.tools)
    for command in exported.replay(everywhere(candidate), folder):
        subprocess.run(command, check=True)
    searched = builder.linker.link(builder.compile(everywhere(candidate)))
    return [
        searched.path,
        evaluator.rebuild(everywhere(candidate)).path,
        exported.executable(folder),
    ]


def assembly(bench, path, *flags):
    command = [bench.toolchain.bindir / "llvm-objdump", "-d", "--no-show-raw-insn", *flags, path]
    return subprocess.check_output(command, text=True)


def ending(path, *args):
    return subprocess.run([path, *args], capture_output=True).returncode


@pytest.mark.parametrize("scope", [Scope.ALL, Scope.WHOLE])
def test_fortify_aborts_whatever_the_order(each_bench, case, tmp_path, scope):
    program = case("fortify", cflags=("-D_FORTIFY_SOURCE=2",), scope=scope)
    evaluator = evaluator_of(each_bench, program)
    for text in "sroa", "lower-constant-intrinsics instcombine inline instcombine", "Oz":
        for path in built_every_way(evaluator, parsed(evaluator, text), tmp_path):
            assert (ending(path), ending(path, TOO_LONG)) == (0, -signal.SIGABRT), text
    assert evaluator.baselines.outcomes[Level.O0].status == "skipped"


def test_fortify_that_a_source_turns_on_survives_random_orders(bench, program):
    source = program('copy(small, argc > 1 ? argv[1] : "ok"); puts(small);').graph.sources[0]
    helper = (
        "static char small[8]; static void copy(char *to, char *s) { strcpy(to, s); }\nint main"
    )
    source.write_text(
        "#define _FORTIFY_SOURCE 2\n" + source.read_text().replace("int main", helper)
    )
    evaluator = evaluator_of(bench, with_sources(program("", "other"), source))
    phases, rng = sorted(evaluator.builder.commands.catalogue.variants()), Random(0)
    for _ in range(25):
        candidate = Candidate(PhaseOrder(rng.choices(phases, k=12)), Level.Oz)
        path = evaluator.builder.linker.link(evaluator.builder.compile(everywhere(candidate))).path
        assert ending(path, TOO_LONG) == -signal.SIGABRT, candidate


def test_a_stack_protector_survives(each_bench, program, tmp_path):
    top = "static void fill(char *s) { char a[16]; for (int i = 0; (a[i] = s[i]); i++); puts(a); }"
    body = 'fill(argc > 1 ? argv[1] : "ok");'
    evaluator = evaluator_of(each_bench, program(body, top=top, cflags=("-fstack-protector-all",)))
    for text in "sroa", "inline partial-inliner sroa":
        for path in built_every_way(evaluator, parsed(evaluator, text, OUTLINING), tmp_path):
            assert ending(path, TOO_LONG) == -signal.SIGABRT


def test_landing_pads_stay_at_the_start(each_bench, case, tmp_path):
    evaluator = evaluator_of(each_bench, case("endbr", cflags=("-fcf-protection=full",)))
    for path in built_every_way(evaluator, parsed(evaluator, "Oz", OUTLINING), tmp_path):
        assert re.findall(r"<[abc]>:\n.*\t(\w+)", assembly(each_bench, path)) == ["endbr64"] * 3


def test_code_without_guards_is_still_outlined(bench, case, tmp_path):
    evaluator = evaluator_of(bench, case("endbr"))
    for path in built_every_way(evaluator, parsed(evaluator, "Oz", OUTLINING), tmp_path):
        assert "OUTLINED_FUNCTION" in assembly(bench, path)


@pytest.mark.parametrize(
    ("flag", "bare"),
    [
        ("-mfunction-return=thunk-extern", r"\tretq?\n"),
        ("-mretpoline-external-thunk", r"\t(call|jmp)q?\t\*"),
        ("-mharden-sls=all", r"\tretq?\n(?!.*int3)"),
        ("-fpatchable-function-entry=4", r">:\n(?!.*nop)"),
    ],
)
def test_thunks_and_patch_room_are_everywhere(bench, case, tmp_path, flag, bare):
    builder = Builder(bench, case("endbr", cflags=(flag,)).graph, Limits())
    level = builder.commands.catalogue.levels[Level.Oz]
    (path := tmp_path / "tuned.o").write_bytes(
        builder.compile(everywhere(replace(level, options=OUTLINING))).objects[0]
    )
    assert "<a>:" in (text := assembly(bench, path))
    assert not re.search(bare, text)
    assert "OUTLINED" not in text


def test_branch_targets_stay_on_arm(bench, case, tmp_path):
    pi = Device("Raspberry Pi 5", "cortex-a76", "0xd0b", "aarch64", emulated=True)
    with Workbench(
        bench.toolchain, cross=cross_toolchain(bench.toolchain, replace(pi, glibc=(2, 36)))
    ) as cross:
        builder = Builder(
            cross, case("endbr", cflags=("-mbranch-protection=standard",)).graph, Limits()
        )
        code = builder.compile(everywhere(Candidate(PhaseOrder(["sroa"]), Level.O2, 2, OUTLINING)))
    (path := tmp_path / "tuned.o").write_bytes(code.objects[0])
    assert re.findall(r"<[abc]>:\n.*?\t(\w+)", text := assembly(bench, path)) == ["bti"] * 3
    assert "OUTLINED" not in text


@pytest.mark.parametrize(
    ("flag", "hook"),
    [
        ("-finstrument-functions", "__cyg_profile_func_enter"),
        ("-finstrument-functions-after-inlining", "__cyg_profile_func_enter"),
        ("-pg", "mcount"),
    ],
)
def test_hooks_are_called_whatever_the_order(each_bench, case, tmp_path, flag, hook):
    program = case("endbr", cflags=(flag,))
    program = replace(
        program, workloads=(replace(program.workloads[0], ignore_files=("gmon.out",)),)
    )
    evaluator = evaluator_of(each_bench, program.with_graph(folder=tmp_path))
    candidate = parsed(evaluator, "sroa", OUTLINING)
    assert hook in evaluator.builder.compile(everywhere(candidate)).needs
    for path in built_every_way(evaluator, candidate, tmp_path):
        assert re.search(r"\tcall", assembly(each_bench, path, "--disassemble-symbols=b"))


def test_hardening_that_only_gcc_spells_so_is_translated_or_refused(bench, case):
    def built_with(flag):
        program = case("endbr")
        return evaluator_of(
            bench, program.with_graph(compiles=(Compile(*program.graph.sources, (flag,)),))
        )

    evaluator = built_with("-mindirect-branch=thunk")
    assert "retpoline" in assembly(
        bench, evaluator.rebuild(everywhere(parsed(evaluator, "sroa"))).path
    )
    assert outcomes(built_with("-fno-harden-compares"), "sroa")[0].ok
    with pytest.raises(InputError, match="does not have -fharden-compares"):
        built_with("-fharden-compares")
