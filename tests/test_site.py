"""The manual as a site. These need the extra `site`, and some a built site in ACESIM_SITE."""

import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import chromium, expect
from support import ROOT, write

pytest.importorskip("myst_nb")

SITE = os.environ.get("ACESIM_SITE")
needs_site = pytest.mark.skipif(not SITE, reason="ACESIM_SITE names no built site")
README = (
    "# Home\n\n{}\n\n## Manual\n\n| Part | Pages |\n|---|---|\n| All | [A page](docs/page.md) |\n"
)


def build(text):
    Path("docs").mkdir(exist_ok=True)
    write("README.md", README.format(text))
    write("docs/page.md", "# Page\n\n## Rule `five-bits`\n")
    write("market.toml", "rounds = 1\n")
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-c", ROOT / "docs", ".", "site"]
    return subprocess.run(command, capture_output=True, text=True)


def test_good_links_build_and_source_files_come_along():
    built = build("[a](docs/page.md#rule-five-bits) [b](#manual) [c](market.toml)")
    assert built.returncode == 0, built.stderr
    assert 'href="docs/page.html#rule-five-bits"' in Path("site/index.html").read_text("utf-8")
    assert [path.read_text() for path in Path("site").rglob("market.toml")] == ["rounds = 1\n"]


@pytest.mark.parametrize("target", ["docs/gone.md", "docs/page.md#gone", "#gone", "gone.toml"])
def test_a_broken_link_or_anchor_fails_the_build(target):
    built = build(f"[a]({target})")
    assert built.returncode != 0
    assert "gone" in built.stderr


def test_a_page_that_the_readme_leaves_out_fails_the_build():
    Path("docs").mkdir()
    write("docs/orphan.md", "# Orphan\n")
    built = build("")
    assert built.returncode != 0
    assert "orphan" in built.stderr


@pytest.fixture
def page():
    """The home page, in a browser that fails on any request beyond loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, chromium() as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        yield page
        server.shutdown()


@needs_site
def test_search_finds_pages_and_notebooks(page):
    page.get_by_placeholder("Search").fill("pivotal")
    page.keyboard.press("Enter")
    results = page.locator("#search-results")
    expect(results).to_contain_text("Glossary")
    results.get_by_role("link", name="Would pay-as-bid cost consumers less?").first.click()
    expect(page.locator(".cell_output img").first).to_be_visible()


@needs_site
def test_every_page_fits_a_phone_and_needs_no_network(page):
    page.set_viewport_size({"width": 390, "height": 844})
    pages = page.eval_on_selector_all(".sidebar-tree a", "links => links.map(link => link.href)")
    assert len(pages) > len(list(ROOT.glob("docs/*.md")))
    for url in pages:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, url
