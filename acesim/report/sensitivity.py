"""What a sweep over ranges shows: a table of sensitivities, and maps."""

from functools import partial

import numpy as np

from acesim.analysis.as_text import MISSING, figure, in_a_row, labels_in_words
from acesim.analysis.sensitivity import has_enough_points, slices
from acesim.analysis.verdicts import where_in_words
from acesim.base.words import capitalised, key_in_words, lowered
from acesim.report.figures import Drawing, filling
from acesim.report.text import Section, TextTable
from acesim.results.results import Results

MOST_SLICES = 8
# The usual mark of an efficient market (Nicolaisen, Petrov and Tesfatsion, 2001).
LEVELS = {"efficiency": 90.0}
NOTE = (
    "The share of the variance between cases that each key explains alone, with a 95% interval. "
    "The rest comes from keys acting together, and from sampling error. Where that is large, more "
    "runs are needed."
)


def sensitivity_section(results: Results) -> Section | None:
    keys, parts = results.manifest["ranges"], list(slices(results))
    if len(keys) < 2 or len(parts) > MOST_SLICES or not has_enough_points(results):
        return None
    names = [name for name, each in results.run_measures.items() if each.headline]
    names.sort(key=lambda name: name not in ("efficiency", "consumer_cost"))
    if asked := results.manifest.get("verdict_measure"):
        names = list(dict.fromkeys([asked, *names]))
    table, rows, drawings = results.sensitivity(names), [], []
    records = iter(table.to_dict("records"))
    for labels, _ in parts:
        for name in names:
            own = [next(records) for _ in keys]
            cells = ["{first_order:.0%} ({ci_low:.0%} to {ci_high:.0%})".format(**r) for r in own]
            cells = [cell.removesuffix(" (nan% to nan%)") for cell in cells]
            cells.append(f"{own[0]['sampling_error']:.0%}")
            cells = [MISSING if "nan" in cell else cell for cell in cells]
            rows.append([*map(figure, labels.values()), results.run_measures[name].words, *cells])
    lead = results.run_measures[names[0]]
    weights = table[table["measure"] == lead.name].groupby("key")["first_order"].mean()
    over = [key for key in keys if key in weights.fillna(0).nlargest(2).index]
    for labels, _ in parts:
        level = LEVELS.get(lead.name)
        title = ", ".join(filter(None, (lead.words, labels_in_words(labels))))
        draw = partial(filling, partial(results.plot_map, lead.name, over, labels, level))
        drawings.append(Drawing(title, "The mean of each case's runs.", draw))
    words = {key: key_in_words(key, results.axes) for key in (*parts[0][0], *keys)}
    header = [*map(capitalised, words.values()), "Sampling error, at most"]
    header.insert(len(parts[0][0]), "Measure")
    # Part by part: under two rules, a mean of 100% and 2% would be true of neither.
    shares = table.loc[table["measure"] == lead.name, "first_order"].to_numpy(float)
    largest = [
        f"{words[keys[np.nanargmax(own)]]} ({np.nanmax(own):.0%})"
        + f" under {where_in_words(labels)}" * bool(labels)
        for (labels, _), own in zip(parts, shares.reshape(len(parts), -1), strict=True)
        if not np.isnan(own).all()
    ]
    found = [
        "Of the keys swept over a range, the one that explains most of the variance in "
        f"{lowered(lead.words)} is {in_a_row(largest)}."
    ] * bool(largest)
    return Section(
        "Sensitivity", found, [TextTable("", header, rows, NOTE, 1 + len(parts[0][0]))], drawings
    )
