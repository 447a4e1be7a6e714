"""`acesim fit`."""

import csv
import itertools
from pathlib import Path
from typing import Any

from acesim.analysis.as_text import MISSING
from acesim.base.errors import listing
from acesim.cli.overrides import pairs
from acesim.cli.terminal import say, show_notes, show_table
from acesim.estimation.fits import Fit, unused
from acesim.estimation.fitting import fit
from acesim.report.text import TextTable

SCORES = {"log_likelihood": "Log-likelihood", "aic": "AIC", "bic": "BIC", "held_out": "Held out"}


def _shown(value: float, form: str) -> str:
    return MISSING if value != value else format(value, form)


def lists_in(option: str, example: str, given: list[str] | None) -> dict[str, list[str]]:
    """Of an option whose values may be listed with commas, or by repeating it."""
    found: dict[str, list[str]] = {}
    for each in given or ():
        ((key, values),) = pairs(option, example, [each]).items()
        found.setdefault(key, []).extend(filter(None, map(str.strip, next(csv.reader([values])))))
    return found


def _score_table(found: Fit) -> TextTable:
    rows = [
        [row["rule"], str(row["parameters"]), *(_shown(row[key], ",.2f") for key in SCORES)]
        for row in found.scores.to_dict("records")
    ]
    note = "Held out is the log-likelihood of subjects left out of the fit; higher is better."
    for row in found.scores.query("ruled_out > 0").itertuples():
        note += f" {row.rule} gives no chance to {row.ruled_out:,} of the choices."
    return TextTable("Scores", ["Rule", "Parameters", *SCORES.values()], rows, note)


def _estimate_table(found: Fit) -> TextTable:
    rows = []
    for rule, key, *values, flag in found.estimates.itertuples(index=False):
        estimate, low, high = (_shown(value, ".4g") for value in values)
        rows.append([rule, key, estimate, f"{low} to {high}", flag])
    header = ["Rule", "Key", "Estimate", "95% interval", "Flag"]
    return TextTable("Estimates", header, rows, "The intervals are from resampling subjects.", 5)


def fit_rules(choices: Path, out: Path | None, **options: Any) -> None:
    names = (Path("results", f"fit-{choices.stem}-{number}") for number in itertools.count(1))
    folder = unused(out) if out else next(name for name in names if not name.exists())
    say("Fitting.", "dim", stderr=True)
    found = fit(choices, progress=lambda rule: say(f"Done: {rule}", "dim", stderr=True), **options)
    roles = listing(found.traders)
    say(f"{found.choices:,} choices of {found.subjects:,} subject(s), who play as {roles}.\n")
    show_table(_score_table(found))
    show_table(_estimate_table(found))
    show_notes(found.notes)
    say(found.toml())
    found.save(folder)
    say(f"Results: {folder}")
