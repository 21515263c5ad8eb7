import subprocess

from places import CASES

FUSING = "sroa simplifycfg loop-rotate loop-fusion"


def reproduce(cli, found):
    script = cli.folder / found["folder"] / "reproduce.sh"
    return subprocess.run(["sh", script], capture_output=True, text=True)


def test_wrong_output_is_cut_to_the_phases_and_the_file_that_cause_it(cli):
    (cli.folder / "other.c").write_text("int other(int n) { return n + 1; }")
    order = f"annotation2metadata forceattrs {FUSING} globaldce constmerge"
    found = cli.json("reduce", "other.c", CASES / "carry.c", "--passes", order, "-o", "bug")
    assert (found["status"], found["phases"][-1]) == ("wrong-output", "loop-fusion")
    assert set(found["phases"]) <= set(FUSING.split())
    assert found["file"].endswith("carry.c")
    assert reproduce(cli, found).returncode == 0
    assert subprocess.check_output([cli.folder / "bug" / "carry.tuned"]).split() == [b"100"]
    assert (
        "exists and is kept"
        in cli("reduce", CASES / "carry.c", "--passes", order, "-o", ".", status=2).stderr
    )


def test_a_studys_crash_needs_only_opt_to_show(cli, benches):
    benches(14)
    (cli.folder / "orders.txt").write_text("sroa gvn\ninstsimplify sroa chr adce\n")
    listed = "--orders", "orders.txt", "--llvm", 14, "--objective", "size"
    cli("tune", CASES / "stencil.c", *listed)
    found = cli.json("reduce", "stencil")
    assert (found["status"], found["phases"]) == ("compiler-crash", ["chr"])
    assert [command.split()[0] for command in found["commands"]] == ["opt", "llc"]
    assert "PLEASE submit a bug report" in reproduce(cli, found).stderr
    assert "no failed trial 0" in cli("reduce", "stencil", "--trial", 0, status=2).stderr


def test_an_order_that_works_leaves_nothing(cli):
    assert "nothing to reduce" in cli("reduce", CASES / "carry.c", "--passes=O2", status=2).stderr
    assert list(cli.folder.iterdir()) == []
