"""The examples in the docs run, and the generated page is current."""

import re
import shlex
import subprocess
import sys

import make_reference
import nbclient
import nbformat
import pytest
from support import ROOT, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|toml|csv|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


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
            commands += [["-m", *shlex.split(line)[1:]] for line in lines]
        else:
            heading, _, content = text.partition("\n")
            path = write(heading.removeprefix("# "), content)
            plugins += ["--plugin", path] if language == "python" else []
            commands += [["-m", "acesim", "check", path, *plugins]] if language == "toml" else []
    for command in commands + ([[write("example.py", script)]] if script else []):
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    assert make_reference.PAGE.read_text(encoding="utf-8") == make_reference.page()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name)
def test_the_notebooks_run_and_draw(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
