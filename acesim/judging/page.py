"""A judgement's report."""

from functools import partial
from pathlib import Path

from acesim.analysis.as_text import rounded, with_margin
from acesim.analysis.endings import MEANINGS
from acesim.analysis.manifest import Manifest
from acesim.judging.judgement import Judgement
from acesim.report.figures import Drawing, filling
from acesim.report.page import TEMPLATES, publish
from acesim.report.text import TextTable

WIDTH, HEIGHT_OF_A_ROW = 4.5, 0.15  # inches
INTERVALS = "The intervals all hold together with 95% confidence."


def write_page(judgement: Judgement, manifest: Manifest, folder: Path) -> None:
    table, (base, value) = judgement.table, judgement.compared
    rows = [
        [
            row.rule,
            row.variation,
            row.ending,
            f"{row.rounds:,}",
            rounded(row.baseline, 4),
            with_margin(row.difference, row.ci_high - row.difference),
        ]
        for row in table.itertuples()
    ]
    header = ["Rule", "Variation", "Ending", "Rounds", f"Under {base}", "Difference"]
    height = HEIGHT_OF_A_ROW * (len(table) + 1.5 * table["variation"].nunique())
    caption = f"{value} less {base}, run by run. {INTERVALS}"
    context = {
        "title": manifest["name"],
        "manifest": manifest,
        "judgement": judgement,
        "plot": Drawing(
            "Every difference", caption, partial(filling, judgement.plot), (WIDTH, height)
        ),
        "differences": TextTable("", header, rows, INTERVALS, text_columns=3),
        "endings": {name: own for name, own in MEANINGS.items() if name in set(table["ending"])},
    }
    template = TEMPLATES.get_template("judgement.html.jinja")
    publish(folder, lambda gallery: template.render(gallery=gallery, **context))
