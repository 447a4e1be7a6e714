"""The reply to a forced deviation from greedy play."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.series import draw_references
from acesim.plots.style import COLOURS, Entries, finish, say_within


def plot_deviation(ax: Axes, run: RunView) -> None:
    axis = next(iter(run.market.actions[0].axes), "")
    entries: Entries = []
    if (found := run.deviation()) is None:
        say_within(ax, "Play has not settled into a cycle\nto deviate from")
    else:
        deviator, choices = found
        steps = np.arange(len(choices))
        lines = {f"{run.names[deviator]}, which deviates": choices[:, deviator]}
        if len(run.names) > 1:
            rivals = "Its rival" if len(run.names) == 2 else "Its rivals' mean"
            lines[rivals] = np.delete(choices, deviator, axis=1).mean(axis=1)
            remark(ax, "Traders that collude punish the deviation, and then return.")
        for (name, values), colour, marker in zip(lines.items(), COLOURS, "os", strict=False):
            (line,) = ax.plot(steps, values.mean(axis=1), color=colour, marker=marker, markersize=3)
            entries.append((line, name))
            if values.shape[1] > 1:
                band = np.quantile(values, [0.1, 0.9], axis=1)
                ax.fill_between(steps, band[0], band[1], color=colour, alpha=0.15, linewidth=0)
        if choices.shape[2] > 1:
            remark(ax, f"A line is the mean of {choices.shape[2]:,} runs.")
            entries.append((Patch(color="#777777", alpha=0.25, linewidth=0), "Middle 80% of runs"))
    if axis:
        values = run.market.actions[0].axes[axis]
        entries += draw_references(ax, [run.references_along(axis, values.min(), values.max())])
    y_label = run.label(axis) if axis else "Position of the action"
    finish(ax, "Round (the deviation is in round 1)", y_label, entries)
