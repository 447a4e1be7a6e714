"""A judgement's report."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from acesim.analysis.as_text import measured, with_margin
from acesim.analysis.endings import MEANINGS
from acesim.analysis.manifest import Manifest
from acesim.base.words import key_in_words
from acesim.judging.judgement import Judgement
from acesim.report.downloads import scenario_file
from acesim.report.figures import Drawing, filling
from acesim.report.methods import methods_of
from acesim.report.page import TEMPLATES, publish
from acesim.report.text import TextTable

WIDTH, HEIGHT_OF_A_ROW = 4.5, 0.15  # inches
INTERVALS = "The intervals all hold together with 95% confidence."


def write_page(
    judgement: Judgement,
    manifest: Manifest,
    judged: Manifest,
    options: Mapping[str, object],
    folder: Path,
) -> None:
    """`manifest` is of what was played, and `judged` of the scenario that `options` judge again."""
    judgement = _in_words(judgement)
    table, (base, value) = judgement.table, judgement.compared
    rows = [
        [
            row.rule,
            row.variation,
            row.ending,
            f"{row.rounds:,}",
            measured(row.baseline),
            with_margin(row.difference, row.ci_high - row.difference),
        ]
        for row in table.itertuples()
    ]
    header = ["Rule", "Variation", "Ending", "Rounds", f"Under {base}", "Difference"]
    height = HEIGHT_OF_A_ROW * (len(table) + 1.5 * table["variation"].nunique())
    caption = f"{value} less {base}, run by run. {INTERVALS}"
    counts = table["ending"].value_counts()
    endings = [[name, MEANINGS[name][0], f"{count:,}"] for name, count in counts.items()]
    flags = [f"--{name}={value}" for name, value in options.items()]
    context = {
        "manifest": manifest,
        "judgement": judgement,
        "has_own_rules": table["rule"].str.startswith("your ").any(),
        "plot": Drawing(
            "Every difference", caption, partial(filling, judgement.plot), (WIDTH, height)
        ),
        "differences": TextTable("Every difference", header, rows, INTERVALS, text_columns=3),
        "endings": TextTable("Endings", ["Ending", "Meaning", "Comparisons"], endings, "", 2),
        "methods": methods_of(manifest | {"axes": ["rule", "assumptions", options["by"]]}),
        "scenario": (scenario := scenario_file(judged)),
        "command": shlex.join(["acesim", "judge", scenario.name, *flags]),
    }
    template = TEMPLATES.get_template("judgement.html.jinja")
    publish(folder, lambda gallery: template.render(gallery=gallery, **context))


def _in_words(judgement: Judgement) -> Judgement:
    """With the keys of its variations as a reader says them. The stored files keep the keys."""
    names = judgement.table["variation"]
    keys = {name.partition(" = ")[0] for name in names if " = " in name}
    if not keys:
        return judgement
    pattern = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, sorted(keys)))})(?!\.?[\w-])")
    worded = partial(pattern.sub, lambda found: key_in_words(found[0], keys))
    return replace(
        judgement,
        sentence=worded(judgement.sentence),
        reversals=list(map(worded, judgement.reversals)),
        notes=list(map(worded, judgement.notes)),
        table=judgement.table.assign(variation=names.map(worded)),
    )
