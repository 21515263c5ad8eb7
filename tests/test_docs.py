import re
import shlex
import shutil

import pytest
import typer

from phasewright.studies.cli.app import app

from places import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_in(page):
    lines = re.findall(r"(?m)^ {4,}(phasewright .*)", page.read_text().replace("\\\n", ""))
    return [shlex.split(re.sub(r" \[.*?\]| &&.*", "", line), comments=True)[1:] for line in lines]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\|.*?\(docs/([\w-]+\.md)\)", PAGES[0].read_text())
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_every_command_shown_has_flags_that_exist():
    shown = [words for page in PAGES for words in commands_in(page)]
    assert len(shown) > 50
    for words in shown:
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("phasewright", words).params


def test_getting_started_runs_as_written(cli):
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    for words in commands_in(ROOT / "docs" / "getting-started.md"):
        if words[:2] != ["cache", "clear"]:  # other tests are using it
            budget = {"tune": "--trials=8", "resume": "--trials=12", "compare": "--trials=2"}
            # Only the first shows what each phase is worth, which takes longer than these searches.
            brief = ["--no-explain"] * (words[0] in ("tune", "compare") and "bicg" not in words)
            cli(*words, *filter(None, [budget.get(words[0])]), *brief)
    assert {"life", "build.sh", "report.html"} <= {path.name for path in cli.folder.iterdir()}
