"""Writes report.html, which is one file that needs no network, and the folder of its figures."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from acesim.analysis.as_text import labels_in_words, with_minus_signs
from acesim.analysis.comparison import usual_measure
from acesim.report import downloads, figures, widths
from acesim.report.answer import tells_differences
from acesim.report.contents import Contents
from acesim.report.downloads import scenario_file
from acesim.report.figures import CASES_OVER_TIME, Drawing
from acesim.report.market_tables import leading_table
from acesim.results.results import Results
from acesim.storage import versions
from acesim.storage.disk import locked
from acesim.storage.layout import CAPTIONS, FIGURES, REPORT
from acesim.storage.spreadsheet import write_csv
from acesim.storage.views import edition_of, views_of

NOT_LOADED = "The pictures of run 0 are left out: give acesim report the market's --plugin."

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("acesim.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "versions": versions.in_words,
    "minus": with_minus_signs,
    "typeset": lambda text: with_minus_signs(text).replace(" ± ", "\xa0±\xa0"),
    "text_address": downloads.text_address,
    "file_name": downloads.file_name,
}
TEMPLATES.globals["widths"] = widths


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
            image = downloads.address((self.folder / f"{name}.svg").read_bytes(), "image/svg+xml")
            shown.append(self.saved[-1] | {"image": image})
        return shown


def write_page(contents: Contents) -> None:
    """Into the results' folder."""
    results = contents.results
    assert results.folder is not None
    publish(results.folder, partial(_page, contents), edition_of(results.manifest))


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
        views.publish(FIGURES, names)
        (views.drafts / REPORT).write_text(page, encoding="utf-8")
        views.publish(REPORT, [REPORT])


def _page(contents: Contents, gallery: Gallery) -> str:
    results, cases, sections = contents.results, contents.cases, contents.sections
    has_own, leading = any(section.drawings for section in sections), leading_table(results)
    in_detail, spread = contents.in_detail, figures.telling_cases(results, cases, CASES_OVER_TIME)
    most = 2 if len(cases) > 1 and not leading else None
    by_case = [] if has_own or leading else list(figures.comparisons(results))
    described = [_case(results, n, most, n in in_detail) for n in contents.described]
    opening, by_case = _opening(contents, by_case)
    if len(results.cases) == 1 == len(results.manifest["cases"][0]["learners"]) and not sections:
        # What a lone learner has found is the answer, and the measures include its exploration.
        for own in described:
            opening = [replace(one, title=f"{one.title}, in run 0") for one in own["drawings"][:1]]
            own["drawings"] = own["drawings"][1:]
    return TEMPLATES.get_template("report.html.jinja").render(
        manifest=results.manifest,
        contents=contents,
        opening=opening,
        missing=results.missing,
        leading=leading,
        gallery=gallery,
        comparisons=by_case,
        over_time=figures.over_time(results, spread, 2 if sections else None),
        cases_over_time=min(len(cases), CASES_OVER_TIME),
        cases=described,
        cases_in_detail=len(in_detail),
        scenario=scenario_file(results.manifest),
    )


def _opening(contents: Contents, by_case: list[Drawing]) -> tuple[list[Drawing], list[Drawing]]:
    """The picture of what the answer tells, be that differences or amounts; and the others."""
    results = contents.results
    if contents.comparison is None:
        return [], by_case
    if tells_differences(results):
        return contents.comparison.drawings, by_case
    title = figures.title_by_case(results.run_measures[usual_measure(results)])
    others = [own for own in by_case if own.title != title]
    return [own for own in by_case if own.title == title], others + contents.comparison.drawings


def _case(results: Results, number: int, most: int | None, drawn: bool) -> dict[str, Any]:
    entry = results.manifest["cases"][number]
    return {
        "number": number,
        "labels": labels_in_words(results.shown_labels(number)),
        "notes": [own for own in entry["notes"] if own not in results.notes]
        + [NOT_LOADED] * (drawn and not results.can_build(number)),
        "drawings": list(figures.of_first_run(results, number, most)) if drawn else [],
    }
