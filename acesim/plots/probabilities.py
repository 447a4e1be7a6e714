"""What each trader is likely to do next, as a heat map."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.image import PcolorImage

from acesim.core.arrays import Floats
from acesim.plots.run import RunView
from acesim.plots.style import COLOURS, Entries, colour_bar, finish, name_ticks, reference_style

MOST_ROWS, MOST_NAMES, COLUMNS = 200, 12, 300
RECENT_ROUNDS = 50
# The root of the chance sets the shade, so that an even spread over many actions still shows.
SHADES = colormaps["Blues"].with_extremes(bad="#E4E4E4")
ROOT = 0.5


def _chances(run: RunView, trader: int) -> Floats:
    """For a rule that gives none, each action's share of the latest rounds."""
    given = run.probabilities[trader]
    if given is not None:
        return given
    recent = run.path.actions[-RECENT_ROUNDS:, trader]
    return np.bincount(recent, minlength=run.market.action_counts[trader]) / max(len(recent), 1)


def _row(values: Floats, chances: Floats, columns: Floats) -> Floats:
    """Each column takes the chance of the nearest value, and none outside the trader's range."""
    values, places = np.unique(values, return_inverse=True)
    chances = np.bincount(places, chances).astype(float)
    gaps = np.diff(values) if len(values) > 1 else np.full(1, 6 * (columns[1] - columns[0]))
    row = chances[(values[:-1] + np.diff(values) / 2).searchsorted(columns)]
    row[(columns < values[0] - gaps[0] / 2) | (columns > values[-1] + gaps[-1] / 2)] = np.nan
    # Where values lie closer than columns, a peak must not fall between two of them.
    np.fmax.at(row, columns.searchsorted(values).clip(max=len(columns) - 1), chances)
    return row


def plot_probabilities(ax: Axes, run: RunView) -> None:
    market = run.market
    # A side that does not learn is left out: a load that bids 1,000 would squeeze all the rest.
    sides = np.array([trader.side for trader in market.traders])
    shown = np.flatnonzero(np.isin(sides, sides[run.learners]) | (not any(run.learners)))
    if len({next(iter(market.actions[trader].axes), None) for trader in shown.tolist()}) > 1:
        shown = np.flatnonzero(run.learners) if any(run.learners) else shown
    traders = shown[np.unique(np.linspace(0, len(shown) - 1, MOST_ROWS).round().astype(int))]
    actions, entries = [market.actions[trader] for trader in traders], Entries()
    chances = [_chances(run, trader) for trader in traders]
    axes = {next(iter(own.axes), None) for own in actions}
    if len(axes) == 1 and (axis := axes.pop()):
        values = [own.axes[axis] for own in actions]
        low, high = min(own.min() for own in values), max(own.max() for own in values)
        pad = max(np.diff(np.sort(own)).max(initial=0.0) for own in values) / 2
        pad = max(pad, (high - low) / 100) or 1.0
        extent, x_label = (low - pad, high + pad), run.label(axis)
        columns = np.linspace(*extent, 2 * COLUMNS + 1)[1::2]
        pairs = zip(values, chances, strict=True)
        rows = np.array([_row(v, p.reshape(len(v), -1).sum(axis=1), columns) for v, p in pairs])
        for place, (theory, value) in enumerate(run.references_within(axis, *extent).items()):
            line = ax.axvline(value, **reference_style(theory, place))
            line.set_color(COLOURS[1])
            entries.append((line, theory))
    else:
        labels = [[own.label(action) for action in range(len(own))] for own in actions]
        places = {name: 0 for own in labels for name in own}
        places = {name: place for place, name in enumerate(places)}
        rows = np.full((len(traders), len(places)), np.nan)
        for row, own, chance in zip(rows, labels, chances, strict=True):
            row[[places[name] for name in own]] = chance
        extent, x_label = (-0.5, len(places) - 0.5), "Action"
        name_ticks(ax.xaxis, list(places), most=5, longest=32 // min(len(places), 5))
    norm, edges = PowerNorm(ROOT, 0, 1), (*extent, len(traders) - 0.5, -0.5)
    # Unlike imshow this does no resampling, which is most of the time of a live frame.
    cells = (np.linspace(*extent, rows.shape[1] + 1), np.arange(len(traders) + 1) - 0.5)
    colours = SHADES(norm(np.ma.masked_invalid(rows)), bytes=True)
    ax.add_image(PcolorImage(ax, *cells, colours, extent=edges))
    ax.set(xlim=edges[:2], ylim=edges[2:])
    marks = ["*" if run.probabilities[trader] is None else "" for trader in traders]
    names = [market.traders[t].name + mark for t, mark in zip(traders, marks, strict=True)]
    name_ticks(ax.yaxis, names, MOST_NAMES, longest=14)
    colour_bar(ax, SHADES, norm, "Chance (* recent share)" if any(marks) else "Chance of choosing")
    finish(ax, x_label, "", entries, grid=False)
