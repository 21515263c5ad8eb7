import csv
import hashlib
import logging
from io import StringIO

import pytest

from phasewright.studies import (
    InputError,
    build,
    compare_studies,
    export,
    import_results,
    list_studies,
    load,
    resume,
    summary,
    write_report,
)
from phasewright.studies.thesis.columns import COLUMNS
from phasewright.studies.thesis.csv_reader import read_rows

from made_up import invent

WALKS = "2023-04-05 09:30:00.123456"
STUDY = f"r,strategy=s1a,id={hashlib.sha1(WALKS.encode()).hexdigest()[:8]}"
LATE = 'TimeoutExpired: Command "./a", timed out\\n'


def row(program, sequence, cycles, error="", size=9000, strategy="s1a", when=WALKS, suite="Demo"):
    head = f'{when},LLVM 12,AArch64,mini,{suite},"[2,4]","2",{strategy},N/A,4,2,{program}'
    tail = f'{bool(error)},"{error}",{cycles},{size},31,{",".join(["None"] * 12)}'
    return f"{head},{sequence},{sequence};-tti,{tail}"


def level(program, flag, cycles):
    return row(program, flag, cycles, strategy=flag, when=f"2023-04-05 08:00:00.00000{flag[2]}")


ROWS = [
    *(level(p, flag, n) for p in "ab" for flag, n in (("-O0", 9000), ("-O2", 3000), ("-O3", 3600))),
    *(row("a", "-sroa -domtree", cycles, size=7200) for cycles in (1000, 1500, 9999)),
    row("b", "-sroa -domtree", 4000),
    row("b", "-gvn", 4000, LATE),
    row("b", "-licm", 2400, LATE),  # it worked, but ghopper's flag sticks
]
TEXT = "\n".join([",".join(COLUMNS), *ROWS, ""])


@pytest.fixture
def results(here):
    (here / "r.csv").write_text(TEXT)
    return here / "r.csv"


def test_an_import_has_medians_baselines_and_failures(cli, results):
    done = cli("import", "r.csv")
    assert "1 rows repeat an earlier error" in done.stderr
    found = cli.json("summary", STUDY)
    best = [(r["baseline"], r["verdict"], r["speedup"], r["phases"]) for r in found["results"]]
    assert best == [
        ("O2", "unconfirmed", 2, ["sroa", "domtree"]),
        ("O2", "no-improvement", 1, None),
    ]
    assert found["results"][0]["note"] == {"trial": 0, "max_length": 4, "cardinality": 2}
    assert found["overall"]["speedup"] == pytest.approx((2 * 0.75) ** 0.5)
    assert found["invalid"] == {"run-timeout": 2}
    assert found["failures"][0]["message"] == 'TimeoutExpired: Command "./a", timed out\n'
    assert summary(STUDY, metric="executable-size").lines[0].speedup == 1.25
    standard, _ = list_studies().study
    assert [line.speedup for line in summary(STUDY, standard).lines] == [2, 0.75]
    assert [line.speedup for line in summary(standard, "O0").lines] == [3, 3]
    assert list(list_studies().state) == ["imported"] * 2
    assert "neither checked" in write_report("r")[0].read_text()

    assert [each.new for each in import_results("r.csv")] == [False, False]
    for refused in (lambda: resume(STUDY), lambda: build(STUDY, "x"), lambda: compare_studies("r")):
        with pytest.raises(InputError, match="imported"):
            refused()
    with pytest.raises(InputError, match="other rows"):
        import_results("r.csv", recover=True)
    recovered = import_results("r.csv", name="all", recover=True)[1].study
    assert summary(recovered).lines[1].speedup == 1.25


def test_what_is_written_is_read_back(results):
    import_results("r.csv")
    export(STUDY, "again.csv", format="thesis-csv")
    assert {
        len(cells) for cells in csv.reader(results.with_name("again.csv").read_text().splitlines())
    } == {31}
    again = import_results("again.csv")[1].study
    assert load(again).trials.equals(load(STUDY).trials)
    assert [line.speedup for line in summary(again).lines] == [2, 1]

    invent("phasewright.db", "timed", {'=a,"b"': 2})
    export("timed", "timed.csv", format="thesis-csv")
    timed = load(import_results("timed.csv")[1].study).trials
    assert list(timed.phases) == list(load("timed").trials.phases)
    assert list(timed.status) == list(load("timed").trials.status)
    assert set(timed.program) == {'=a,"b"'}


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (",", "utf-8")]
)
def test_a_spreadsheet_s_copy_reads_the_same(results, delimiter, encoding):
    sound = [cells for cells in csv.reader(TEXT.splitlines()) if "True" not in cells]
    changed = [
        [{"False": "FALSE", "1500": "1.500", "1000": "1000,0"}.get(c, c) for c in cells]
        for cells in sound
    ]
    csv.writer(text := StringIO(), delimiter=delimiter).writerows(
        [["My results"], [], *changed, [""] * 31]
    )
    (copy := results.with_name("copy.csv")).write_text(text.getvalue(), encoding)
    was, now = (
        [(r.experiment, r.sequence, r.metrics) for r in read_rows(str(p)) if not r.error]
        for p in (results, copy)
    )
    assert now == was


def test_a_comma_in_a_label_is_read_with_a_warning(results, caplog):
    results.write_text(f"{TEXT}{row('c', '-gvn', 5, LATE, suite='Poly, small')}")
    with caplog.at_level(logging.WARNING):
        last = read_rows("r.csv")[-1]
    assert (last.experiment["suite"], last.program, last.metrics["cycles"]) == (
        "Poly, small",
        "c",
        5,
    )
    assert "r.csv:14: a label has a comma" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "no column experiment_datetime"),
        (",".join(COLUMNS), "has no rows"),
        (TEXT.replace("cpu_cycles", "cycles"), "lacks the column cpu_cycles"),
        (TEXT + ROWS[0][:50], "r.csv:14: this row has"),
        (TEXT.replace(",1500,", ",fast,"), "r.csv:9: cpu_cycles is a whole number, not 'fast'"),
        (TEXT.replace("-licm", "-li(cm"), "r.csv:13: sequence_requested"),
    ],
    ids=range(6),
)
def test_bad_files_store_nothing(results, text, message):
    results.write_text(text)
    with pytest.raises(InputError, match=message):
        import_results("r.csv")
    assert list_studies().empty
