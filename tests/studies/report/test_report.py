import os
import shutil
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from phasewright.studies import InputError, tune, write_report

from made_up import invent

HOSTILE = '<img src=x onerror="document.title=1">$_^\\&%'
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1100,900"
)


@pytest.fixture(scope="module")
def browser():
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    assert all(programs), "install Chromium and its driver (on Debian: chromium chromium-driver)"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    # No name resolves, so nothing can leave this machine.
    flags = [*QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as browser:
        yield browser


def opened(browser, path):
    """The names of its figures, once it is seen to be whole."""
    browser.get(path.as_uri())
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.execute_script("return [...document.images].every(i => i.naturalWidth > 500)")
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    figures = browser.execute_script(
        "return [...document.images].map(i => [i.parentNode.dataset.name, i.src])"
    )
    assert len(figures) == len(browser.find_elements(By.TAG_NAME, "figure"))
    svgs = {name: ElementTree.fromstring(b64decode(src.partition(",")[2])) for name, src in figures}
    return {name: " ".join(svg.itertext()) for name, svg in svgs.items()}


def test_one_real_program_with_a_front_and_its_files(browser, cli, here):
    tune("bicg", objective="size,time", dataset="mini", trials=32, llvm=22)
    files = cli.json("report", "bicg", "--figures", "figures", "--tables", "tables")["files"]
    figures = opened(browser, here / "report.html")
    assert {"convergence", "winners", "trials", "levels", "front", "graph"} <= figures.keys()
    assert "gain in time over -O0" in figures["levels"]
    assert "The confirmed fronts" in browser.page_source
    starts = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}
    for name, (suffix, start) in ((name, each) for name in figures for each in starts.items()):
        assert (here / "figures" / f"{name}.{suffix}").read_bytes().startswith(start)
    assert {f"{here}/tables/summary.{suffix}" for suffix in ("csv", "md", "tex")} <= set(files)
    assert (here / "figures" / "graph.dot").read_text().startswith("digraph")


def test_thirty_programs_and_names_that_stay_text(browser, here):
    programs = [HOSTILE, "\u65e5\u672c\x07", *(f"kernel-{n}" for n in range(28))]
    for name, best in ((HOSTILE, 3), ("_plain", 2)):
        speedups = dict.fromkeys(programs, 1) | {HOSTILE: best, "kernel-0": 1.5}
        invent("phasewright.db", name, speedups, message="</pre><script>1</script>", batch=best)
    write_report([HOSTILE, "_plain"], "r.html")
    figures = opened(browser, here / "r.html")
    assert browser.title == f"{HOSTILE}, _plain - Phasewright"
    assert browser.find_elements(By.TAG_NAME, "script") == []
    assert "_plain" in figures["convergence"]
    for name in ("convergence-by-program", "winners", "trials", "levels", "front"):
        assert all(part in figures[name] for part in ("kernel-27", "<img src", "$_^\\&%"))
    assert "+55.0%" in figures[f"contributions-{HOSTILE}"]
    assert "The data cannot tell" in browser.find_element(By.CLASS_NAME, "headline").text

    failure = browser.find_element(By.XPATH, "//summary[starts-with(., 'kernel-3: 8 ')]")
    message, replay = failure.find_elements(By.XPATH, "../pre")
    assert not replay.is_displayed()
    failure.click()
    assert message.text == "</pre><script>1</script>"
    assert replay.text.startswith("phasewright eval gemm")


def test_an_unfinished_study_and_a_choice_of_programs(here):
    invent("phasewright.db", "s", {"a": 2, "b": None}, lucky=1.5)
    [page] = write_report("s", programs="b")
    assert "b: 1.500x (unconfirmed)" in page.read_text()
    assert "Not finished: s." in page.read_text()
    for given, message in (
        ({"programs": "c"}, "have no 'c'"),
        ({"output": "phasewright.db"}, "ends in .html"),
        ({"figures": "report.html"}, "is a file"),
    ):
        with pytest.raises(InputError, match=message):
            write_report("s", **given)
