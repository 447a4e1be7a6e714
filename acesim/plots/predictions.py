"""Observed choices beside a rule's predictions."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from acesim.core.actions import Actions
from acesim.core.arrays import Floats, Integers
from acesim.plots.style import COLOURS, Entries, finish, reference_style

Rounds = Iterable[tuple[Floats, Integers]]
"""For each round, the chances[subjects, actions] and what each subject played."""

MOST_POINTS, BINS = 30, 12


def plot_play(ax: Axes, rounds: Rounds, actions: Actions | None, width: int, rule: str) -> None:
    """Each label's share of the choices, or the mean choice on a grid.

    Where the subjects' `actions` differ, it is the mean position among them.
    """
    sums = np.array(
        [(own.sum(axis=0), np.bincount(played, minlength=width)) for own, played in rounds]
    )
    starts = np.arange(0, len(sums), -(-len(sums) // MOST_POINTS))
    sums, ends = np.add.reduceat(sums, starts), np.append(starts[1:], len(sums))
    totals = sums.sum(axis=2, keepdims=True)
    shares = sums / np.where(totals > 0, totals, np.nan)  # [points, predicted or observed, actions]
    if actions is not None and actions.labels:
        most_played = np.sort(np.argsort(-sums[:, 1].sum(axis=0))[: len(COLOURS)])
        lines, label = {actions.labels[a]: shares[:, :, a] for a in most_played}, "Share of choices"
    elif actions is not None:
        axis = next(iter(actions.axes))
        lines, label = {"": shares @ actions.values(axis)}, f"Mean {axis}"
    else:
        lines, label = {"": shares @ np.arange(width)}, "Mean position of the action"
    entries: Entries = []
    for (name, values), colour in zip(lines.items(), COLOURS, strict=False):
        line = ax.plot(ends, values[:, 0], color=colour)[0]
        ax.plot(ends, values[:, 1], "o", color=colour, markersize=3.5)
        entries += [(line, name)] * bool(name)
    entries.append(
        (Line2D([], [], color="#555555", marker="o", markersize=3.5, linestyle=""), "Observed")
    )
    entries.append((Line2D([], [], color="#555555"), f"Predicted by {rule}"))
    finish(ax, "Round", label, entries)


def plot_calibration(ax: Axes, rounds: Rounds, rule: str) -> None:
    """Actions are grouped by their predicted chance. A good rule's dots lie on the diagonal."""
    fine = 40 * BINS
    sums = np.zeros((3, fine))  # how many, their chances, and how many were played
    for chances, played in rounds:
        chosen = np.arange(chances.shape[1]) == played[:, None]
        places = np.minimum(chances * fine, fine - 1).astype(np.int64).ravel()
        sums += [np.bincount(places, own.ravel(), fine) for own in (chances > 0, chances, chosen)]
    # Each group holds about as many of the expected choices.
    groups = (BINS * (sums[1].cumsum() - sums[1]) / sums[1].sum()).astype(np.int64)
    count, *totals = (np.bincount(groups, own) for own in sums)
    predicted, observed = (own[count > 0] / count[count > 0] for own in totals)
    dots = ax.plot(predicted, observed, "o", color=COLOURS[0])[0]
    ends = [min(predicted.min(), observed.min()), max(predicted.max(), observed.max())]
    diagonal = ax.plot(ends, ends, **reference_style("Competitive"))[0]
    entries: Entries = [(dots, "Actions of like chance"), (diagonal, "As predicted")]
    finish(ax, f"Chance under {rule}", "Share that were chosen", entries)
