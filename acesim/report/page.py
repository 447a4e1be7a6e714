"""Writes report.html: one file that needs no network."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from acesim.experiment.results import Results
from acesim.report.tables import Section, figure, summary_table, transposed
from acesim.scenario.scenario import describe_labels

CASES_DRAWN = 12
CASES_SIDE_BY_SIDE = 4

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("acesim.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(
    results: Results,
    path: Path,
    sections: Sequence[Section] = (),
    cases: Sequence[int] | None = None,
) -> None:
    """`sections` come first. `cases` are those drawn; by default the first dozen."""
    manifest = results.manifest
    entries = manifest["cases"]
    drawn = [
        {
            "number": number,
            "labels": describe_labels(entries[number]["labels"]),
            "pictures": entries[number]["pictures"],
            "image": _picture(results, number),
            "notes": entries[number]["notes"],
            "benchmarks": {
                name.replace("_", " "): figure(value)
                for name, value in entries[number]["benchmarks"].items()
            },
        }
        for number in (range(len(entries))[:CASES_DRAWN] if cases is None else cases)
    ]
    summary = summary_table(results)
    if entries[0]["labels"] and len(entries) <= CASES_SIDE_BY_SIDE:
        summary = transposed(summary)
    page = TEMPLATES.get_template("report.html.jinja").render(
        manifest=manifest,
        sections=sections,
        summary=summary,
        drawn=drawn,
        measures=results.measures.values(),
        scenario=json.dumps(manifest["scenario"], indent=2, ensure_ascii=False, default=str),
    )
    path.write_text(page, encoding="utf-8")


def _picture(results: Results, case: int) -> str | None:
    """The case's pictures side by side, as a data address."""
    pictures = results.manifest["cases"][case]["pictures"]
    if not pictures:
        return None
    # Fixed margins: a layout engine would draw everything twice.
    width = 4.2 * len(pictures)
    drawing = Figure(figsize=(width, 4.0))
    margins = {"left": 0.75 / width, "right": 1 - 0.15 / width, "top": 0.93, "bottom": 0.3}
    axes = drawing.subplots(1, len(pictures), squeeze=False, gridspec_kw=margins | {"wspace": 0.27})
    for ax, what in zip(axes[0], pictures, strict=True):
        results.plot(what, case, ax)
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "acesim"}):
        drawing.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
