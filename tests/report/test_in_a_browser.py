"""A report that was copied alone, in Chromium."""

import functools
import http.server
import io
import shutil
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from browser import CHROMIUM, chromium
from PIL import Image
from support import auction

import acesim
from acesim.report import downloads

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")

A4 = round((210 - 2 * 14) / 25.4 * 96)  # pixels between the page's margins
VIEWS = {"laptop": ("screen", 1366), "phone": ("screen", 390), "print": ("print", A4)}
# What a reader would miss: the text of each thing that is cut off, split or hidden.
FAULTS = r"""() => {
  const found = [], edge = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > edge) found.push("wide: the page");
  for (const own of document.querySelectorAll("td, pre, img")) {
    const text = own.textContent || own.alt;
    if (!text) continue;
    if (!own.checkVisibility()) found.push(`hidden: ${text}`);
    const right = Math.min(edge, own.closest("body").getBoundingClientRect().right);
    if (own.getBoundingClientRect().right > right + 1) found.push(`cut: ${text}`);
    if (own.scrollWidth > own.clientWidth + 1) found.push(`cut: ${text}`);
    const numbers = own.matches("td") ? text.matchAll(/(?<![\w.,])\d[\d.,]*\d(?!\w)/g) : [];
    for (const number of numbers) {
      const range = document.createRange();
      range.setStart(own.firstChild, number.index);
      range.setEnd(own.firstChild, number.index + number[0].length);
      const lines = new Set([...range.getClientRects()].filter(r => r.width).map(r => r.top));
      if (lines.size > 1) found.push(`split: ${number[0]}`);
    }
  }
  return found;
}"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def opened(folder):
    """The report alone, once its folder is gone."""
    Path("alone").mkdir()
    shutil.copy(Path(folder, "report.html"), "alone")
    shutil.rmtree(folder)
    handler = functools.partial(Quiet, directory=str(Path("alone").absolute()))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, chromium() as tabs:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = tabs.new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/report.html")
            yield page
        finally:
            server.shutdown()


def download(page, link):
    with page.expect_download() as coming:
        link.click()
    coming.value.save_as(path := Path(coming.value.suggested_filename))
    return path


def faults(page, view):
    """On a screen the reader opens what is folded. In print, nobody can."""
    media, width = VIEWS[view]
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.eval_on_selector_all(
        "details", "(all, open) => all.forEach(own => own.open = open)", media == "screen"
    )
    return page.evaluate(FAULTS)


def test_figures_tables_and_the_scenario_download_from_the_file_alone():
    results = acesim.run("power-week", runs=3, rounds=168, out="out")
    numbers, first = results.runs, sorted(Path("out/figures").glob("01-*"))
    stored_png, stored_svg = (path.read_bytes() for path in first)
    with opened("out") as page:
        figure = page.locator("figure").first
        assert download(page, figure.get_by_text("SVG")).read_bytes() == stored_svg
        drawn = Image.open(download(page, figure.get_by_text("PNG")))
        latex = download(page, page.locator("a[download='results.tex']")).read_text("utf-8")
        markdown = download(page, page.locator("a[download='results.md']")).read_text("utf-8")
        scenario = download(page, page.get_by_role("link", name="power-week.toml"))
    stored = Image.open(io.BytesIO(stored_png))
    assert drawn.width == pytest.approx(stored.width * 300 / 200, rel=0.01)
    shades = [np.ravel(own.convert("L").resize((60, 30))) for own in (drawn, stored)]
    assert np.corrcoef(shades)[0, 1] > 0.9
    assert r"\toprule" in latex
    assert "| Case | Pricing | Rule of plants |" in markdown
    assert acesim.run(scenario).runs.equals(numbers)


def test_a_long_scenario_comes_zipped(monkeypatch):
    monkeypatch.setattr(downloads, "LARGEST_UNZIPPED", 100)
    numbers = acesim.run("chicken", runs=2, rounds=20, out="out").runs
    with opened("out") as page:
        zipped = download(page, page.get_by_role("link", name="chicken.toml.zip"))
    zipfile.ZipFile(zipped).extractall()
    assert acesim.run("chicken.toml").runs.equals(numbers)


def long_names():
    names = ["a_name_with_no_place_to_break_it_" * 3, "東京電力の発電所 " * 5, "b"]
    sweep = {"sweep": {"setting": {n: {"market.k": k / 4} for k, n in enumerate(names)}}}
    scenario = auction([(1e6, 123456.7)], [(1e6, 987654.3)], rounds=4, runs=3, top=sweep)
    acesim.run(scenario.updated({"sellers.rule": "random"}), out="out")


REPORTS = {
    "power-week": lambda: acesim.run("power-week", runs=3, rounds=168, out="out"),
    "axelrod": lambda: acesim.reproduce("axelrod", runs=3, out="out"),
    "npt": lambda: acesim.reproduce("npt", runs=2, out="out"),
    "judgement": lambda: acesim.judge(
        acesim.load("pricing-rules", {"rounds": 20}), "pricing", runs=2, budget=0, out="out"
    ),
    "long names": long_names,
}


@pytest.mark.parametrize("name", REPORTS)
def test_no_table_is_cut_off_in_print_or_at_either_width(name):
    REPORTS[name]()
    with opened("out") as page:
        assert page.locator("td").count() > 50
        assert {view: faults(page, view) for view in VIEWS} == {view: [] for view in VIEWS}


def test_those_checks_find_what_they_look_for():
    long_names()
    spoilers = {
        "cut": ("phone", "tr { display: table-row !important } td { white-space: pre !important }"),
        "split": (
            "laptop",
            "td.figure { max-width: 2em; white-space: normal; word-break: break-all }",
        ),
        "hidden": ("print", "::details-content { content-visibility: hidden !important }"),
    }
    with opened("out") as page:
        for kind, (view, style) in spoilers.items():
            added = page.add_style_tag(content=style)
            assert kind in {own.partition(":")[0] for own in faults(page, view)}
            added.evaluate("own => own.remove()")
