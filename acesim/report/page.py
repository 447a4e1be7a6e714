"""Writes report.html, which is one file that needs no network, and the folder of its figures."""

import base64
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from acesim.report import figures
from acesim.report.comparison import usual_comparison
from acesim.report.endings import ending_section
from acesim.report.figures import CASES_IN_DETAIL, CASES_OVER_TIME, Drawing
from acesim.report.market_tables import leading_table, market_tables
from acesim.report.sensitivity import sensitivity_section
from acesim.report.summary import summary_table
from acesim.report.tables import benchmark_table, failure_table, learned_table, trader_table
from acesim.report.text import Section, transposed
from acesim.results.results import Results
from acesim.scenario.scenario import describe_labels
from acesim.storage import versions
from acesim.storage.disk import locked
from acesim.storage.layout import CAPTIONS, FIGURES, REPORT
from acesim.storage.spreadsheet import write_csv
from acesim.storage.views import edition_of, views_of

CASES_SIDE_BY_SIDE = 4
CASES_DESCRIBED = 20
NOT_LOADED = "The pictures of run 0 are left out: give acesim report the market's --plugin."

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("acesim.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["versions"] = versions.in_words


class Gallery:
    """Saves drawings in the order that the page asks for them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.saved: list[dict[str, str]] = []

    def __call__(self, drawings: Iterable[Drawing]) -> list[dict[str, str]]:
        shown = []
        for drawing in drawings:
            name = drawing.save(self.folder, len(self.saved) + 1)
            self.saved.append({"file": name, "title": drawing.title, "caption": drawing.help})
            image = base64.b64encode((self.folder / f"{name}.svg").read_bytes()).decode()
            shown.append(self.saved[-1] | {"image": f"data:image/svg+xml;base64,{image}"})
        return shown


def write_page(
    results: Results, sections: Sequence[Section] = (), cases: Sequence[int] | None = None
) -> None:
    """Into the results' folder. A study gives its `sections`, and the `cases` worth drawing."""
    assert results.folder is not None
    publish(results.folder, partial(_page, results, sections, cases), edition_of(results.manifest))


def publish(folder: Path, render: Callable[[Gallery], str], edition: str = "") -> None:
    """Write the page that `render` gives, and its figures."""
    # An earlier report stays whole until every new figure is drawn.
    with locked(folder), views_of(folder, edition) as views:
        gallery = Gallery(views.drafts / FIGURES)
        gallery.folder.mkdir()
        page = render(gallery)
        captions = pd.DataFrame(gallery.saved, columns=["file", "title", "caption"])
        write_csv(captions, gallery.folder / CAPTIONS)
        names = [f"{FIGURES}/{file.name}" for file in sorted(gallery.folder.iterdir())]
        for name, place in views.publish(FIGURES, names).items():
            page = page if place == name else page.replace(f'href="{name}"', f'href="{place}"')
        (views.drafts / REPORT).write_text(page, encoding="utf-8")
        views.publish(REPORT, [REPORT])


def _page(
    results: Results, sections: Sequence[Section], cases: Sequence[int] | None, gallery: Gallery
) -> str:
    manifest = results.manifest
    entries, has_own = manifest["cases"], any(section.drawings for section in sections)
    cases = [n for n in (range(len(entries)) if cases is None else cases) if entries[n]["runs"]]
    headlines, whole = summary_table(results, headlines_only=True), summary_table(results)
    if entries[0]["labels"] and len(entries) <= CASES_SIDE_BY_SIDE:
        headlines = whole = transposed(whole)
    in_detail = figures.telling_cases(results, cases, 5 if len(cases) == 5 else CASES_IN_DETAIL)
    spread = figures.telling_cases(results, cases, CASES_OVER_TIME)
    others = [n for n in cases if n not in in_detail]
    described = sorted([*in_detail, *others][:CASES_DESCRIBED])
    leading = leading_table(results)
    most = 2 if len(cases) > 1 and not leading else None
    return TEMPLATES.get_template("report.html.jinja").render(
        title=manifest["name"],
        manifest=manifest,
        sections=sections,
        sensitivity=sensitivity_section(results),
        notes=results.notes,
        missing=results.missing,
        endings=ending_section(results),
        failures=failure_table(results),
        comparison=None if sections else usual_comparison(results),
        leading=leading,
        gallery=gallery,
        summary=headlines if entries[0]["labels"] else whole,
        whole=whole,
        comparisons=[] if has_own or leading else figures.comparisons(results),
        over_time=figures.over_time(results, spread, 2 if sections else None),
        cases_over_time=min(len(cases), CASES_OVER_TIME),
        cases=[_case(results, n, most, n in in_detail) for n in described],
        cases_in_detail=len(in_detail),
        measures=results.run_measures.values(),
        scenario=json.dumps(manifest["scenario"], indent=2, ensure_ascii=False, default=str),
    )


def _case(results: Results, number: int, most: int | None, drawn: bool) -> dict[str, Any]:
    entry = results.manifest["cases"][number]
    traders = None if leading_table(results) else trader_table(results, number)
    title = "Benchmarks before any event" if entry["stretches"] else "Benchmarks"
    return {
        "number": number,
        "labels": describe_labels(entry["labels"]),
        "notes": entry["notes"] + [NOT_LOADED] * (drawn and not results.can_build(number)),
        "drawings": figures.of_first_run(results, number, most) if drawn else [],
        "tables": [
            traders,
            *market_tables(results, number),
            learned_table(results, number),
            benchmark_table(entry["benchmarks"], title),
        ],
    }
