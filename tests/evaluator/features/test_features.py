"""Each family of features, on programs that are small enough to work out by hand."""

import random
from collections import Counter

import pytest
from pytest import approx

from phasewright.evaluator.llvm.parser import parse_candidate
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.profiler import Profiler
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.settings.measurement import Limits
from phasewright.polybench import Dataset, bundled_program

from trying import program_of, with_sources

MAIN = '#include <stdio.h>\nvoid kernel(void);\nint main(void) { kernel(); puts("done"); }\n'
DATA = "@data = global [16777216 x i8] zeroinitializer, align 4096"


def profiled(bench, program, *orders, **limits):
    with Evaluator(bench, program, [SIZE], Limits(**limits)) as evaluator:
        catalogue = evaluator.builder.commands.catalogue
        return [evaluator.profiler.profile(parse_candidate(order, catalogue)) for order in orders]


@pytest.fixture
def kernel(bench, tmp_path):
    """The features of a function in IR. Its caller is linked in, and so is not followed."""

    def features(body, top=""):
        source, caller = tmp_path / "kernel.ll", tmp_path / "main.c"
        source.write_text(f"{DATA}\n{top}\ndefine void @kernel() {{\n{body}\n}}\n")
        caller.write_text(MAIN)
        made = caller.with_suffix(".o")
        bench.tools.run([bench.toolchain.clang, "-c", caller, "-o", made])
        program = program_of("kernel", (source,), ldflags=(str(made),), folder=tmp_path)
        [outcome] = profiled(bench, program, "")
        assert outcome.status == "skipped", outcome.message
        return outcome.features

    return features


def loop(count, body=""):
    """2 instructions outside it, and 3 in each turn beside the body. The turn is %i."""
    return f"""
        entry:
          br label %loop
        loop:
          %i = phi i64 [ 0, %entry ], [ %next, %loop ]
          {body}
          %next = add i64 %i, 1
          %more = icmp ult i64 %next, {count}
          br i1 %more, label %loop, label %end
        end:
          ret void"""


def at(offset):
    return f"ptr getelementptr (i8, ptr @data, i64 {offset})"


def family(features, name):
    return {k.partition(".")[2]: v for k, v in features.items() if k.startswith(name) and v}


def test_the_mix_and_the_static_counts(kernel):
    body = """%x = load <2 x double>, ptr @data
              %y = fmul <2 x double> %x, %x
              store <2 x double> %y, ptr @data
              %z = shl i64 %i, 1
              %q = udiv i64 %z, 3"""
    found = kernel(loop(100, body))
    each = dict.fromkeys(("load", "float", "store", "bits", "division", "integer", "compare"), 1)
    ran = dict.fromkeys(each, 100 / 802) | {"branch": 102 / 802, "vector": 300 / 802}
    assert family(found, "mix") == approx(ran | {"instructions": 802}, rel=1e-5)
    counts = {"functions": 1, "blocks": 3, "instructions": 10, "phis": 1, "decisions": 1}
    shares = dict.fromkeys(each, 0.1) | {"branch": 0.3, "vector": 0.3}
    assert family(found, "static") == approx(counts | shares | {"loops": 1, "loop_depth": 1})


def test_parallelism_is_bound_by_chains_through_registers_and_memory_and_by_the_window(kernel):
    def widths(lines):
        found = kernel("\n".join([*lines, "ret void"]))
        return [found[f"parallelism.{window}"] for window in (32, 64, 128, 256)]

    assert widths(f"%v{n} = add i64 1, 2" for n in range(511)) == [32, 64, 128, 256]
    four_chains = (f"%v{n} = add i64 {f'%v{n - 4}' if n > 3 else 1}, 2" for n in range(399))
    assert widths(four_chains) == [4] * 4
    copies = (f"%v{n} = load i8, {at(n)}\nstore i8 %v{n}, {at(n + 1)}" for n in range(50))
    assert widths(copies) == [101 / 100] * 4


def test_register_traffic_sees_through_phis(kernel):
    # A turn: next reads the last turn's next, 3 back; more reads next; the branch reads more.
    found = family(kernel(loop(10)), "registers")
    near = {"distance_1": 20 / 29, "distance_2": 20 / 29}
    far = {f"distance_{n}": 1 for n in (4, 8, 16, 32, 64)}
    assert found == approx({"operands": 29 / 32, "uses": 29 / 20, **near, **far}, rel=1e-5)


def test_footprints(kernel):
    stores = [f"store i8 1, {at(n * 2048)}" for n in range(16)]
    straddling = f"%wide = load i64, {at(2**20 - 4)}, align 1"
    filling = f"call void @llvm.memset.p0.i64(ptr align 8 {at(2**21)[4:]}, i8 0, i64 640, i1 false)"
    never = ["ret void", "unused:", *(f"%v{n} = add i64 1, 2" for n in range(2000)), "ret void"]
    body = "\n".join([*stores, straddling, filling, *never])
    found = kernel(body, "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
    data = {"data_blocks": 16 + 2 + 10, "data_pages": 8 + 2 + 1}
    assert family(found, "footprint") == data | {"code_blocks": 2, "code_pages": 1}


def test_reuse_distances(kernel):
    def reuse(blocks):
        loads = (f"%v{n} = load i8, {at(64 * block + n % 64)}" for n, block in enumerate(blocks))
        return family(kernel("\n".join([*loads, "ret void"])), "reuse")

    assert reuse([0, 0, 1, 0, 2, 3, 4, 1]) == {"cold": 5 / 8, "0": 1 / 8, "1": 1 / 8, "4": 1 / 8}

    rng, stack, counts = random.Random(0), [], Counter()
    blocks = [rng.randrange(rng.choice((3, 20, 300))) for _ in range(1000)]
    for block in blocks:
        distance = stack.index(block) if block in stack else None
        counts["cold" if distance is None else str(2 ** distance.bit_length() // 2)] += 1
        stack = [block, *(other for other in stack if other != block)]
    assert reuse(blocks) == approx({name: count / 1000 for name, count in counts.items()})


def test_strides(kernel):
    body = f"""%a = getelementptr i64, ptr @data, i64 %i
               %b = getelementptr [500 x i8], {at(100_000)}, i64 %i
               %x = load i8, ptr %a
               %y = load i8, ptr %b
               store i8 %x, {at(900_000)}"""
    found = kernel(loop(50, body))

    def shares(access):
        return [found[f"stride.{access}_{n}"] for n in (0, 8, 64, 512, 4096, 32768, 262144)]

    assert shares("local_read") == [0, 0.5, 0.5, 1, 1, 1, 1]
    assert shares("global_read") == [0, 0, 0, 0, 0, 0, 1]
    assert shares("local_write") == shares("global_write") == [1] * 7


def test_branches(kernel):
    # The first guess is "not taken", and the last is "taken" again.
    found = family(kernel(loop(100)), "branch")
    assert (found.pop("taken"), found.pop("transitions")) == approx((0.99, 1 / 99), rel=1e-5)
    assert list(found.values()) == [0.02] * 12

    # An inner loop of 7 turns: its exit shows in 8 outcomes of history, and not in 4.
    nested = """
        entry:
          br label %outer
        outer:
          %o = phi i64 [ 0, %entry ], [ %onward, %latch ]
          br label %inner
        inner:
          %i = phi i64 [ 0, %outer ], [ %next, %inner ]
          %next = add i64 %i, 1
          %more = icmp ult i64 %next, 7
          br i1 %more, label %inner, label %latch
        latch:
          %onward = add i64 %o, 1
          %again = icmp ult i64 %onward, 5000
          br i1 %again, label %outer, label %end
        end:
          ret void"""
    found = kernel(nested)
    assert (found["static.loops"], found["static.loop_depth"]) == (2, 2)
    assert (found["branch.taken"], found["branch.transitions"]) == approx((7 / 8, 2 / 8), abs=1e-3)
    for name in ("GAg", "PAg", "GAs", "PAs"):
        missed = [found[f"branch.{name}_{history}"] for history in (4, 8, 12)]
        assert missed == approx([1 / 8, 0, 0], abs=2e-3)


def test_a_long_run_is_counted_whole_and_analysed_in_bursts(kernel):
    body = """%wrapped = and i64 %i, 262143
              %p = getelementptr [64 x i8], ptr @data, i64 %wrapped
              %x = load volatile i8, ptr %p"""
    found = kernel(loop(30_000_000, body))
    assert found["mix.instructions"] == 6 * 30_000_000 + 2
    assert (found["footprint.data_blocks"], found["footprint.data_pages"]) == (2**18, 2**12)
    assert found["stride.local_read_64"] > 0.999
    assert found["parallelism.32"] == approx(6, rel=0.01)


AWKWARD = r"""
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/wait.h>
struct pair { long a[9]; double b; } one, two;
static jmp_buf back;
static atomic_int shared;
static void (*volatile indirect)(jmp_buf, int) = longjmp;
int $odd$ __asm__("a, b%c") = 3;
static void *thread(void *given) { for (int i = 0; i < 9999; i++) shared++; return given; }
static int sum(int n, ...) {
  va_list list; va_start(list, n); int s = 0;
  while (n--) s += va_arg(list, int);
  va_end(list); return s;
}
int down(int n) { if (!n) return 0; __attribute__((musttail)) return down(n - 1); }
"""
AWKWARD_MAIN = r"""
  pthread_t other; pthread_create(&other, 0, thread, 0); thread(0); pthread_join(other, 0);
  if (!fork()) exit(0);
  wait(0);
  if (!setjmp(back)) indirect(back, 1);
  static void *labels[] = {&&first, &&second};
  goto *labels[argc % 2];
  first: puts("first");
  second: one.a[argc] = atomic_load(&shared); two = one; atomic_store(&shared, 1);
  switch (argc) { case 1: putchar('{'); case 5: putchar('"'); break; case 9: abort(); }
  __asm__ volatile("# %0, }" : : "r"(argc));
  char room[argc + 3]; memset(room, 0, sizeof room);
  printf("%ld %d %Lf\n", two.a[1], sum(2, $odd$, down(argc * 50)), argc * 1.5L + room[1]);
  fclose(stdout);
"""


def test_awkward_c_is_followed_on_every_llvm(each_bench, program):
    awkward = program(AWKWARD_MAIN, top=AWKWARD, cflags=("-g", "-pthread"))
    outcomes = profiled(each_bench, awkward, "", "O0", "O3", "O3 instnamer", "O3 dce")
    assert [each.message for each in outcomes] == [""] * 5
    raw, _, tuned, _, again = outcomes
    assert raw.features["mix.instructions"] > tuned.features["mix.instructions"] > 9999
    assert list(raw.features) == list(tuned.features)
    assert (again.duplicate, again.code) == (True, tuned.code)


def test_several_files_and_a_kernel(bench, program, tmp_path):
    (other := tmp_path / "other.c").write_text("int twice(int n) { return n << 1; }")
    main = program('printf("%d", twice(argc));', top="int twice(int);")
    [whole] = profiled(bench, with_sources(main, *main.graph.sources, other), "sroa")
    assert (whole.features["static.functions"], whole.features["mix.instructions"]) == (2, 5)
    # Three arrays of 20 x 25, 20 x 30 and 30 x 25 doubles, each from the start of a block.
    [gemm] = profiled(bench, bundled_program("gemm", Dataset.MINI), "sroa")
    assert gemm.features["footprint.data_blocks"] == 63 + 75 + 94


def test_features_do_not_depend_on_where_the_system_puts_memory(bench, program):
    body = """static int data[9000]; int stack[21] = {0}, sum = 0;
              int *heap = calloc(9000, sizeof(int)), *mapped = calloc(90000, sizeof(int));
              for (int i = 1; i < 9000; i++)
                sum += stack[i % 21] += data[i] = heap[i] = mapped[i] = data[i / 2] ^ heap[i / 3];
              printf("%d", sum);"""
    with Evaluator(bench, program(body), [SIZE]) as evaluator:
        order = parse_candidate("", evaluator.builder.commands.catalogue)
        # A profiler runs each IR once, so each run needs a new one.
        parts = bench, evaluator.builder, evaluator.baselines.sampler
        first, *others = (Profiler(*parts).profile(order).features for _ in range(8))
    assert first["footprint.data_blocks"] > 3 * 9000 * 4 / 64
    assert others == [first] * 7


def test_an_instrumented_run_is_checked(bench, program, case):
    [wrong] = profiled(bench, case("carry"), "sroa simplifycfg loop-rotate loop-fusion")
    assert (wrong.status, wrong.features) == ("wrong-output", {})
    [abrupt] = profiled(bench, program('puts("x"); fflush(stdout); _exit(0);'), "")
    assert "without calling exit" in abrupt.message


def test_memory_stays_fixed_however_much_is_touched(bench, program):
    body = """enum { SIZE = 200 << 20 }; volatile char *all = calloc(SIZE, 1); int sum = 0;
              for (long i = 0; i < SIZE; i += 64) sum += all[i];
              printf("%d", sum);"""
    [found] = profiled(bench, program(body), "sroa", run_memory=220)
    assert found.features["footprint.data_blocks"] == 200 * 2**20 // 64
