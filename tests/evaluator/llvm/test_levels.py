"""Each level's genome gives clang's code, in a worker and through opt and llc alike."""

from dataclasses import replace
from random import Random

import pytest

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Limits
from phasewright.graphs import OPTIMISING_LEVELS, Level
from phasewright.operators import mutate
from phasewright.polybench import bundled_program, kernel_names
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.settings import Settings

from sections import allocated_sections
from trying import each_everywhere, everywhere

# LLVM 14 cannot be told that a level's first licm must not speculate. docs/llvm.md lists these.
DIFFERENT_ON_14 = {
    "cholesky": {"O1", "O2", "O3", "Os"},
    "lu": {"O1", "O2", "O3", "Os"},
    "ludcmp": {"O2", "O3"},
    "trmm": {"O1", "O2", "Os"},
}


def sections(code):
    return allocated_sections(code.objects[0])


def through_tools(bench, builder, candidate):
    [steps] = builder.commands.objects(everywhere(candidate), bench.folder())
    commands, output = steps.commands, steps.output
    for command in commands:
        bench.tools.run(command)
    return allocated_sections(output.read_bytes())


def compiled(bench, builder, candidates):
    return [sections(code) for code in bench.map(builder.compile, each_everywhere(candidates))]


@pytest.mark.parametrize("name", [*kernel_names(), "ledger"])
def test_a_genome_gives_its_levels_text(each_bench, case, name):
    program = case(name) if name == "ledger" else bundled_program(name)
    builder = Builder(each_bench, program.graph, Limits())
    genomes = builder.commands.catalogue.levels
    different = set()
    for level, ours in zip(genomes, compiled(each_bench, builder, genomes.values()), strict=True):
        if dict(ours)[".text"] != dict(sections(builder.compile(Assignment(level))))[".text"]:
            different.add(level)
        assert ours == through_tools(each_bench, builder, genomes[level])
    assert tuple(genomes) == OPTIMISING_LEVELS
    assert not each_bench.workers.unavailable
    on_14 = each_bench.toolchain.major == 14
    assert different == (DIFFERENT_ON_14.get(name, set()) if on_14 else set())


@pytest.mark.parametrize(
    "flags",
    [
        "-march=haswell",
        "-march=haswell -ffp-contract=fast",
        "-ffast-math",
        "-g",
        "-fPIC",
        "-fno-pic",
        "-ffunction-sections -fdata-sections",
        "-mcmodel=large",
        "-falign-loops=32",
        "-fno-builtin -fstack-protector-all",
        "-fno-inline -fno-unroll-loops",
        "-mllvm -inline-threshold=20",
    ],
)
@pytest.mark.slow
def test_the_users_flags_reach_every_step(bench, case, flags):
    builder = Builder(bench, case("ledger", cflags=tuple(flags.split())).graph, Limits())
    genome = builder.commands.catalogue.levels[Level.O2]
    [ours] = compiled(bench, builder, [genome])
    assert ours == through_tools(bench, builder, genome)
    assert ours == sections(builder.compile(Assignment(Level.O2)))


def test_both_paths_agree_on_mutants(each_bench, case):
    builder = Builder(each_bench, case("ledger").graph, Limits(compile_timeout=60))
    space, rng = build_space(Settings(programs="ledger"), builder.commands.catalogue), Random(3)
    mutants = [mutate(mutate(seed, space, rng), space, rng) for seed in space.seeds * 3]
    mutants += [replace(space.seeds[1], codegen=level) for level in (0, 1)]
    expected = [through_tools(each_bench, builder, mutant) for mutant in mutants]
    assert compiled(each_bench, builder, mutants) == expected
