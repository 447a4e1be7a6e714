"""`acesim fit`."""

import itertools
from pathlib import Path
from typing import Any

from acesim.cli.terminal import say, show_table
from acesim.core.errors import listing
from acesim.estimation.fits import unused
from acesim.estimation.fitting import fit
from acesim.experiment.wording import MISSING
from acesim.report.tables import TextTable

SCORES = {"log_likelihood": "Log-likelihood", "aic": "AIC", "bic": "BIC", "held_out": "Held out"}


def _shown(value: float, form: str) -> str:
    return MISSING if value != value else format(value, form)


def fit_rules(choices: Path, out: Path | None, **options: Any) -> None:
    names = (Path("results", f"fit-{choices.stem}-{number}") for number in itertools.count(1))
    folder = unused(out) if out else next(name for name in names if not name.exists())
    found = fit(
        choices, progress=lambda rule: say(f"Fitting {rule}.", "dim", stderr=True), **options
    )
    roles = listing(found.traders)
    say(f"{found.choices:,} choices of {found.subjects:,} subject(s), who play as {roles}.\n")
    rows = [
        [row["rule"], str(row["parameters"]), *(_shown(row[key], ",.2f") for key in SCORES)]
        for row in found.scores.to_dict("records")
    ]
    note = "Held out is the log-likelihood of subjects left out of the fit; higher is better."
    for row in found.scores.query("ruled_out > 0").itertuples():
        note += f" {row.rule} gives no chance to {row.ruled_out:,} of the choices."
    show_table(TextTable("Scores", ["Rule", "Keys", *SCORES.values()], rows, note))
    rows = [
        [
            r.rule,
            r.key,
            f"{r.estimate:.4g}",
            f"{_shown(r.ci_low, '.4g')} to {_shown(r.ci_high, '.4g')}",
            r.flag,
        ]
        for r in found.estimates.itertuples()
    ]
    header = ["Rule", "Key", "Estimate", "95% interval", "Flag"]
    show_table(
        TextTable("Estimates", header, rows, "The intervals are from resampling subjects.", 5)
    )
    say(found.toml())
    found.save(folder)
    say(f"Results: {folder}")
