"""A measure over two keys that are swept over ranges."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.tri import Triangulation

from acesim.base.arrays import Floats
from acesim.core.measures import Measure
from acesim.plots.captions import remark
from acesim.plots.scales import fit_axis, is_logarithmic, widened
from acesim.plots.style import Entries, Style, colour_bar, finish

LEVEL = "#D55E00"


def plot_map(
    ax: Axes,
    measure: Measure,
    keys: list[str],
    points: Floats,
    means: Floats,
    limits: tuple[float, float],
    level: float | None,
    filled: bool,
) -> None:
    """A dot for each of points[cases, 2]. If no other key varies, the space between is `filled`."""
    low, high = widened(*limits)
    colours = colormaps["viridis"].with_extremes(bad="#E4E4E4")
    norm = Normalize(low, high)
    entries = Entries()
    known = ~np.isnan(means)
    even = np.column_stack([np.log(own) if is_logarithmic(own) else own for own in points.T])
    scaled = (even - even.min(axis=0)) / np.ptp(even, axis=0)
    filled = filled and np.linalg.matrix_rank(np.column_stack([scaled, known])[known]) == 3
    if filled:
        # Triangles are found on equal scales, or they would all be slivers.
        triangles = Triangulation(scaled[:, 0], scaled[:, 1]).triangles
        mesh = Triangulation(points[:, 0], points[:, 1], triangles, ~known[triangles].all(axis=1))
        values = np.where(known, means, low)
        ax.tricontourf(
            mesh, values, np.linspace(low, high, 25), cmap=colours, norm=norm, extend="both"
        )
        if level is not None and means[known].min() < level < means[known].max():
            ax.tricontour(mesh, values, [level], colors=LEVEL, linewidths=1.6)
            entries.append((Line2D([], [], color=LEVEL), f"{measure.words} = {level:g}"))
        style: Style = {"color": "white", "markersize": 3, "mec": "#333333", "mew": 0.4}
        entries.append((ax.plot(*points.T, "o", **style)[0], "A case"))
        remark(ax, "Between the cases, the colours are interpolated.")
    else:
        ax.scatter(points[:, 0], points[:, 1], 14, colours(norm(np.ma.masked_invalid(means))))
    fit_axis(ax, "x", points[:, 0])
    fit_axis(ax, "y", points[:, 1])
    colour_bar(ax, colours, norm, measure.label)
    finish(ax, keys[0], keys[1], entries, grid=False)
