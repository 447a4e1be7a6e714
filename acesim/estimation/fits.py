"""What a fit found."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import tomli_w

from acesim.base.errors import InputError, listing, suggestion
from acesim.base.parameters import Parameters
from acesim.estimation import predictions
from acesim.estimation.estimates import Found, Problem
from acesim.storage.spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BY_CHANCE = (
    "Chance decides what some other actions would have paid. Under {}, subjects are taken to learn "
    "from the mean of that, given their own payoff. If they saw more of the draw, the estimates "
    "understate their response to it."
)


class Fit:
    """The rules that were fitted to one table of choices.

    Attributes:
        subjects, choices: how many there are.
        traders: the names of those that the subjects played.
        notes: what a reader of the estimates should know.
    """

    def __init__(
        self, problems: list[Problem], found: list[Found], notes: Sequence[str] = ()
    ) -> None:
        names = [problem.space.kind.name for problem in problems]
        self._problems = dict(zip(names, problems, strict=True))
        self._found = dict(zip(names, found, strict=True))
        replay, market = problems[0].replay, problems[0].terms.first
        self.subjects, self.choices = (
            int(replay.counted.any(axis=0).sum()),
            int(replay.counted.sum()),
        )
        self.traders = [market.traders[seat].name for seat in replay.seats]
        averaged = listing(name for name, own in self._problems.items() if own.replay.averaged)
        self.notes = [*notes, BY_CHANCE.format(averaged)] if averaged else [*notes]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each rule, the best first: by `held_out`, or if there is none by `bic`.

        `ruled_out` counts the choices to which the fitted rule gives no chance.
        """
        table = pd.DataFrame({"rule": name, **own.score} for name, own in self._found.items())
        return table.sort_values(["held_out", "bic"], ascending=[False, True], ignore_index=True)

    @property
    def best(self) -> str:
        return self.scores["rule"][0]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each rule and key, with its 95% interval and any `flag`."""
        rows = [(name, *row) for name, own in self._found.items() for row in own.estimates]
        return pd.DataFrame(rows, columns=["rule", "key", "estimate", "ci_low", "ci_high", "flag"])

    def table_of(self, rule: str) -> dict[str, Any]:
        """A fitted rule as a table of a scenario's `rules`."""
        keys = self._problem(rule).space.keys_at(self._found[rule].peak)
        rounded = {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in keys.items()}
        return {"type": rule, **rounded}

    def toml(self) -> str:
        """A [rules.*] table for each rule, to paste into a scenario."""
        estimated = [name for name, found in self._found.items() if found.estimates]
        return tomli_w.dumps({"rules": {f"fitted-{r}": self.table_of(r) for r in estimated}})

    def _problem(self, rule: str) -> Problem:
        if rule not in self._problems:
            raise InputError(f'"{rule}" was not fitted; {suggestion(rule, self._problems)}')
        return self._problems[rule]

    def _at_its_peak(self, rule: str | None) -> tuple[Problem, Parameters]:
        ranked = sorted(self.scores["rule"], key=lambda name: name == "random")
        problem = self._problem(rule := rule or ranked[0])
        return problem, problem.space.parameters_at(self._found[rule].peak)

    def play(self, rule: str | None = None) -> pd.DataFrame:
        """For each round, the `observed` and `predicted` share of each label, or mean choice.

        A prediction is of one round, knowing those before it. By default the rule is the best but
        for random choice.
        """
        return predictions.play(*self._at_its_peak(rule))

    def plot(
        self,
        what: Literal["play", "calibration"] = "play",
        rule: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw that "play", or in "calibration" how often choices of each chance were made."""
        from acesim.plots.predictions import plot_calibration, plot_play  # Matplotlib is slow
        from acesim.plots.style import new_axes

        if what not in ("play", "calibration"):
            raise InputError(f'there is no plot "{what}"; choose from: play, calibration')
        problem, parameters = self._at_its_peak(rule)
        ax, name = ax or new_axes(), problem.space.kind.name
        if what == "play":
            plot_play(ax, predictions.play(problem, parameters), name)
        else:
            plot_calibration(ax, predictions.calibration(problem, parameters), name)
        return ax

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write estimates.csv, scores.csv, rules.toml and fit.png into a new or empty folder."""
        from matplotlib.figure import Figure

        path = unused(Path(folder))
        path.mkdir(parents=True, exist_ok=True)
        write_csv(self.estimates, path / "estimates.csv")
        write_csv(self.scores, path / "scores.csv")
        (path / "rules.toml").write_text(self.toml(), encoding="utf-8")
        figure = Figure((10, 4.4), layout="constrained")
        self.plot("play", ax=figure.add_subplot(1, 2, 1))
        self.plot("calibration", ax=figure.add_subplot(1, 2, 2))
        figure.savefig(path / "fit.png", dpi=150)

    def __repr__(self) -> str:
        return f"<Fit of {len(self._found)} rules to {self.choices:,} choices; best: {self.best}>"


def unused(folder: Path) -> Path:
    if folder.is_file() or any(folder.glob("*")):
        raise InputError("is in use; choose a new or empty folder", str(folder))
    return folder
