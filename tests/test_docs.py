"""The examples in the docs run, and the generated pages are current."""

import re
import shlex
import subprocess
import sys

import make_known_answers
import make_reference
import nbclient
import nbformat
import pytest
from support import ROOT, write

import acesim

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|toml|csv|matlab|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A page's commands share a process, since starting one takes longer than most of them.
RUN_EACH = """
import sys
from acesim.cli.main import main

for sys.argv[1:] in {!r}:
    try:
        main()
    except SystemExit as ended:
        assert ended.code == 0, sys.argv
"""


def examples(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page):
    """A file's block names it in its first line. A page's other Python blocks form one script."""
    commands, script, plugins = [], "", []
    for language, text in examples(page):
        if language == "python" and not re.match(r"# \w+\.py\n", text):
            script += text
        elif language == "console":
            lines = [line for line in text.splitlines() if line.startswith("$ acesim")]
            commands += [shlex.split(line)[2:] for line in lines]
        else:
            heading, _, content = text.partition("\n")
            path = write(heading.lstrip("#% "), content)
            plugins += ["--plugin", str(path)] if language == "python" else []
            commands += [["check", str(path), *plugins]] if language == "toml" else []
    for program in filter(None, [commands and RUN_EACH.format(commands), script]):
        call = [sys.executable, write("example.py", program)]
        done = subprocess.run(call, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("path", make_reference.PAGES, ids=lambda path: path.name)
def test_the_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == make_reference.text_of(path)


def test_the_figures_for_random_offers_are_as_they_play():
    page = (ROOT / "docs/double-auction.md").read_text(encoding="utf-8")
    keys = {"buyers.rule": "random", "sellers.rule": "random", "sweep": {"market.span": [40, 5]}}
    summary = acesim.run(acesim.load("electricity", keys)).summary.query("measure == 'efficiency'")
    for row in summary.itertuples():
        assert f"{row.mean:.1f} ± {row.ci_high - row.mean:.1f}%" in page


def test_the_page_of_known_answers_has_every_rule_and_is_as_they_play():
    page = (ROOT / "docs/known-answers.md").read_text(encoding="utf-8")
    assert page.startswith(make_known_answers.HEAD)
    rows = {
        cells[1].strip("` "): cells[2:-1]
        for cells in reversed(
            [line.split("|") for line in page.splitlines() if line.startswith("| `")]
        )
    }
    assert set(rows) == set(make_known_answers.learning_rules())
    usual = make_known_answers.USUAL
    for rule in ("q-learning", "modified-roth-erev", "ewa"):
        shown = rows[rule][list(usual).index("Slack")].strip()
        assert shown == make_known_answers.cell(usual["Slack"], rule)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name)
def test_the_notebooks_draw_and_their_text_and_answers_are_right(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    answers = path.parent / "answers" / f"{path.stem}.py"
    notebook.cells.append(nbformat.v4.new_code_cell(answers.read_text(encoding="utf-8")))
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
