"""Writes report.html: one file that needs no network."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acesim.experiment.results import CASES_IN_ROWS, Results
from acesim.report.tables import Section, benchmark_table, summary_table, trader_table, transposed
from acesim.scenario.scenario import describe_labels

CASES_DRAWN = 12
CASES_SIDE_BY_SIDE = 4
PLOTS_ACROSS = 3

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
    cases = range(len(entries))[:CASES_DRAWN] if cases is None else cases
    images = _images(results, cases)
    drawn = [
        {
            "number": number,
            "labels": describe_labels(entries[number]["labels"]),
            "pictures": entries[number]["pictures"],
            "image": images.get(number),
            "notes": entries[number]["notes"],
            "benchmarks": benchmark_table(entries[number]["benchmarks"]),
            "traders": trader_table(results, number),
        }
        for number in cases
    ]
    summary = summary_table(results)
    if entries[0]["labels"] and len(entries) <= CASES_SIDE_BY_SIDE:
        summary = transposed(summary)
    page = TEMPLATES.get_template("report.html.jinja").render(
        manifest=manifest,
        sections=sections,
        summary=summary,
        drawn=drawn,
        measures=results.run_measures.values(),
        comparisons=_comparisons(results),
        scenario=json.dumps(manifest["scenario"], indent=2, ensure_ascii=False, default=str),
    )
    path.write_text(page, encoding="utf-8")


def _comparisons(results: Results) -> list[dict[str, str]]:
    """The headline measures case by case, a few to a picture."""
    if not 1 < len(results.cases) <= CASES_IN_ROWS:
        return []
    measured = set(results.summary.query("n > 0")["measure"])
    names = [n for n, each in results.run_measures.items() if each.headline and n in measured]
    # Efficiency and market power are the usual question, so they lead.
    names.sort(key=lambda name: name != "efficiency" and not name.endswith("market_power"))
    pictures = []
    for first in range(0, min(len(names), 2 * PLOTS_ACROSS), PLOTS_ACROSS):
        shown = names[first : first + PLOTS_ACROSS]
        size = (1.5 + 3.8 * len(shown), max(3.4, 1.6 + 0.3 * len(results.cases)))
        drawing = Figure(figsize=size, layout="constrained")
        axes = drawing.subplots(1, len(shown), sharey=True, squeeze=False)[0]
        for name, ax in zip(shown, axes, strict=True):
            results.plot_cases(name, ax)
        pictures.append({"image": _data_address(drawing), "words": f"{', '.join(shown)} by case"})
    return pictures


def _images(results: Results, cases: Sequence[int]) -> dict[int, str]:
    """Each case's pictures side by side, as a data address."""
    drawings: dict[int, Figure] = {}
    comparable: dict[tuple[object, ...], list[Axes]] = {}
    for case in cases:
        entry = results.manifest["cases"][case]
        if not entry["pictures"]:
            continue
        # Fixed margins: a layout engine would draw everything twice.
        count = len(entry["pictures"])
        width = 4.3 * count
        drawings[case] = Figure(figsize=(width, 4.0))
        margins = {"left": 1.05 / width, "right": 1 - 0.2 / width, "top": 0.93, "bottom": 0.3}
        grid = drawings[case].add_gridspec(1, count, wspace=0.33, **margins)
        for place, what in enumerate(entry["pictures"]):
            ax = results.plot(what, case, drawings[case].add_subplot(grid[place]))
            if what in results.measures and len(ax.get_yticks()):
                comparable.setdefault((what, *results.references(what, case).values()), []).append(
                    ax
                )
    # On scales of their own, an efficiency of 30% would look like one of 100%.
    for axes in comparable.values():
        lows, highs = zip(*(ax.get_ylim() for ax in axes), strict=True)
        for ax in axes:
            ax.set_ylim(min(lows), max(highs))
    return {case: _data_address(drawing) for case, drawing in drawings.items()}


def _data_address(drawing: Figure) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "acesim"}):
        drawing.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
