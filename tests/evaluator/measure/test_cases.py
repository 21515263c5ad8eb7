"""Small programs that trip phase-ordering tools, each with its right result."""

import logging
import subprocess

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.project.regions import Assignment
from phasewright.graphs import Level

from sections import allocated_sections
from trying import evaluator_of, everywhere, outcomes, parsed, printed, program_of, statuses

BLOW_UP = "function(sroa,simplifycfg,loop-mssa(loop-rotate,licm))" + ",loop-versioning" * 30


def test_a_miscompiling_order_is_caught_and_its_neighbour_is_not(each_bench, case):
    evaluator = evaluator_of(each_bench, case("carry"))
    pipeline = "function(sroa,simplifycfg,loop(loop-rotate),{}loop-fusion)"
    wrong, right = outcomes(evaluator, pipeline.format(""), pipeline.format("licm,"))
    assert (wrong.status, right.status) == ("wrong-output", "ok")
    assert wrong.message == 'line 1 is "100" where "149" was expected'
    assert wrong.metrics == {}


def test_flat_and_legacy_orders_are_nested_and_failures_are_named(each_bench, case):
    evaluator = evaluator_of(each_bench, case("stencil"))
    flat = "sroa,licm", "sroa,globalopt", "licm,gvn", "sroa, gvn"
    assert statuses(evaluator, *flat, "-mem2reg -licm -gvn -loop-unswitch") == ["ok"] * 5
    [deleted] = outcomes(evaluator, "internalize,globaldce")
    assert deleted.status == "link-error"
    assert "main" in deleted.message


def test_a_compiler_crash_ends_only_its_own_trial(benches, case):
    evaluator = evaluator_of(benches(14), case("stencil"))
    texts = ["sroa", "function(sroa,chr)"] * 3
    assert statuses(evaluator, *texts, "gvn") == [*["ok", "compiler-crash"] * 3, "ok"]


@pytest.mark.parametrize(
    ("suffix", "flags", "warning"),
    [("ll", ["-S"], "optnone"), ("bc", ["-c", "-Xclang", "-disable-O0-optnone"], "noinline")],
)
def test_ir_from_o0(each_bench, case, tmp_path, caplog, suffix, flags, warning):
    source = tmp_path / f"stencil.{suffix}"
    command = [
        each_bench.toolchain.clang,
        "-O0",
        "-emit-llvm",
        *flags,
        *case("stencil").graph.sources,
    ]
    subprocess.run([*command, "-o", source], check=True)
    before = source.read_bytes()
    program = program_of("stencil", (source,), folder=tmp_path)

    def keeps_helper(evaluator):
        """In the baseline, the level's genome, and the replay of the baseline."""
        codes = (
            evaluator.builder.compile(Assignment(Level.O2)),
            evaluator.rebuild(everywhere(parsed(evaluator, "O2"))).code,
            evaluator.rebuild(Assignment(Level.O2)).code,
        )
        return {b"blend" in code.objects[0] for code in codes}

    with caplog.at_level(logging.WARNING):
        assert keeps_helper(evaluator_of(each_bench, program)) == {True}
        assert f"marked {warning}" in caplog.text
        assert "--strip-optnone" in caplog.text
        caplog.clear()
        assert keeps_helper(evaluator_of(each_bench, program.with_graph(strip_optnone=True))) == {
            False
        }
        assert not caplog.text
    assert source.read_bytes() == before


def test_constructors_run(each_bench, case):
    evaluator = evaluator_of(each_bench, case("startup"))
    assert statuses(evaluator, "sroa") == ["ok"]
    assert printed(evaluator, "sroa") == "42"
    [code] = each_bench.map(evaluator.builder.compile, [everywhere(parsed(evaluator, "sroa"))])
    names = dict(allocated_sections(code.objects[0]))
    assert ".init_array" in names
    assert ".ctors" not in names


def test_loop_phases_that_cannot_share_an_adaptor_do_not(each_bench, case):
    evaluator = evaluator_of(each_bench, case("rowfill"))
    text = (
        "function(sroa,simplifycfg,loop(loop-rotate),simplifycfg,loop-mssa(loop-unroll-full,licm))"
    )
    assert statuses(evaluator, text) == ["ok"]
    assert printed(evaluator, text) == "7"


def test_instcombine_need_not_reach_a_fixpoint(each_bench, case):
    evaluator = evaluator_of(each_bench, case("twice"))
    assert statuses(evaluator, "instcombine", "instcombine<no-verify-fixpoint>") == ["ok", "ok"]


def test_a_blow_up_hits_the_default_caps(each_bench, case):
    evaluator = evaluator_of(each_bench, case("modes"))
    assert statuses(evaluator, BLOW_UP, "sroa") == ["compile-limit", "ok"]


@pytest.mark.parametrize("flags", [(), ("-mllvm", "-inline-threshold=20")], ids=["worker", "opt"])
@pytest.mark.slow
def test_a_blow_up_hits_either_cap_on_either_path(bench, case, flags):
    program = case("modes", cflags=flags)
    [slow] = outcomes(evaluator_of(bench, program, compile_timeout=1, compile_memory=9000), BLOW_UP)
    [big] = outcomes(evaluator_of(bench, program, compile_timeout=300, compile_memory=300), BLOW_UP)
    assert (slow.status, slow.message) == ("compile-limit", "compiling took over 1 s")
    assert (big.status, big.message) == ("compile-limit", "compiling needed over 300 MB")


def test_cpu_flags_reach_the_front_end(each_bench, case):
    def assembly(*cflags):
        evaluator = evaluator_of(each_bench, case("scale", cflags=cflags))
        [code] = each_bench.map(evaluator.builder.compile, [everywhere(parsed(evaluator, "O3"))])
        objdump = each_bench.toolchain.bindir / "llvm-objdump"
        return subprocess.check_output([objdump, "-d", "-"], input=code.objects[0]).decode()

    assert "ymm" in assembly("-march=haswell")
    assert "ymm" not in assembly()


@pytest.mark.parametrize(("contract", "value"), [("off", "0x0p+0"), ("on", "-0x1p-60")])
def test_the_reference_comes_from_the_same_flags(each_bench, case, contract, value):
    flags = "-march=haswell", f"-ffp-contract={contract}"
    evaluator = evaluator_of(each_bench, case("fused", cflags=flags))
    assert statuses(evaluator, "sroa,instcombine") == ["ok"]
    assert printed(evaluator, "sroa,instcombine") == f"0.00 {value}"


def test_a_program_without_output_is_refused(each_bench, case):
    with pytest.raises(InputError, match="no output to check"):
        evaluator_of(each_bench, case("unused"))


def test_a_stack_overflow_fails_the_candidate_and_not_the_study(each_bench, case):
    evaluator = evaluator_of(each_bench, case("bigstack"))
    assert evaluator.baselines.outcomes[Level.O0].status == "run-crash"
    assert statuses(evaluator, "instsimplify", "O3") == ["run-crash", "ok"]
