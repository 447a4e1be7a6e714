"""What a fit found."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import tomli_w

from acesim.core.errors import InputError, suggestion
from acesim.core.market import Market
from acesim.core.parameters import Parameters
from acesim.estimation.likelihood import Replay
from acesim.experiment.spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Fitted(NamedTuple):
    rule: str
    keys: dict[str, Any]
    estimates: list[tuple[Any, ...]]
    score: dict[str, float]
    replay: Replay
    parameters: Parameters


class Fit:
    """The rules that were fitted to one table of choices.

    Attributes:
        subjects, choices: how many there are.
        traders: the names of those that the subjects played.
    """

    def __init__(self, fitted: list[Fitted], market: Market, seats: list[int]) -> None:
        self._fitted, self._actions = {each.rule: each for each in fitted}, market.actions[seats[0]]
        counted = fitted[0].replay.counted
        self.subjects, self.choices = int(counted.any(axis=0).sum()), int(counted.sum())
        self.traders = [market.traders[seat].name for seat in seats]
        self._alike = len({repr(market.actions[seat]) for seat in seats}) == 1

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each rule, the best first: by `held_out`, or if there is none by `bic`.

        `ruled_out` counts the choices to which the fitted rule gives no chance.
        """
        table = pd.DataFrame({"rule": name, **own.score} for name, own in self._fitted.items())
        return table.sort_values(["held_out", "bic"], ascending=[False, True], ignore_index=True)

    @property
    def best(self) -> str:
        return self.scores["rule"][0]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each rule and key, with its 95% interval and any `flag`."""
        rows = [(name, *row) for name, own in self._fitted.items() for row in own.estimates]
        return pd.DataFrame(rows, columns=["rule", "key", "estimate", "ci_low", "ci_high", "flag"])

    def toml(self) -> str:
        """A [rules.*] table for each rule, to paste into a scenario."""
        tables = {
            f"fitted-{name}": {"type": name}
            | {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in own.keys.items()}
            for name, own in self._fitted.items()
            if own.estimates
        }
        return tomli_w.dumps({"rules": tables})

    def plot(
        self,
        what: Literal["play", "calibration"] = "play",
        rule: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Observed and predicted "play" over time, or how often choices of each chance were made.

        A prediction is of one round, knowing those before it. By default the rule is the best.
        """
        from acesim.plots import predictions, style  # Matplotlib is slow to import

        if (rule := rule or self.best) not in self._fitted:
            raise InputError(f'"{rule}" was not fitted; {suggestion(rule, self._fitted)}')
        if what not in ("play", "calibration"):
            raise InputError(f'there is no plot "{what}"; choose from: play, calibration')
        own, ax = self._fitted[rule], ax or style.new_axes()
        replay = own.replay
        rounds = (
            (chances.swapaxes(1, 2)[counted], played[counted])
            for chances, played, counted in zip(
                replay.probabilities(own.parameters), replay.played, replay.counted, strict=True
            )
        )
        if what == "play":
            width = int(np.max(replay.action_counts))
            predictions.plot_play(ax, rounds, self._actions if self._alike else None, width, rule)
        else:
            predictions.plot_calibration(ax, rounds, rule)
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


def unused(folder: Path) -> Path:
    if folder.is_file() or any(folder.glob("*")):
        raise InputError("is in use; choose a new or empty folder", str(folder))
    return folder
