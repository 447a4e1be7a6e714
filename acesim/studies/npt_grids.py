"""The NPT study's 3 × 3 grids as heat maps, with the original rule beside the modified."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from acesim.analysis.as_text import with_margin
from acesim.report.figures import Drawing
from acesim.studies.npt_cells import SHOWN, Cells

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RULES = ("original", "modified")
ACROSS_ROWS, ACROSS_COLUMNS = "Sellers per buyer (RCON)", "Buyers' capacity over\nsellers' (RCAP)"
TITLES = {
    "efficiency": "Efficiency (%)",
    "buyer_market_power": "Buyers' market power",
    "seller_market_power": "Sellers' market power",
}


def grids(cells: Cells) -> list[Drawing]:
    caption = (
        "In the last round. The original Roth-Erev rule is beside the modified, with a row for "
        "each set of parameters."
    )
    return [
        Drawing(f"{title} in the nine cells", caption, partial(_draw, cells, measure), (3.7, 5.6))
        for measure, title in TITLES.items()
    ]


def _draw(cells: Cells, measure: str, figure: "Figure") -> None:
    from acesim.plots.cases import plot_grid  # Matplotlib is slow to import

    estimates = {cell: cells.estimate(cell, measure) for cell in cells}
    reach = max(abs(each.mean) for each in estimates.values())
    limits = (0.0, 100.0) if measure == "efficiency" else (-reach, reach)
    sets = list(dict.fromkeys(cell.parameter_set for cell in cells))
    edges = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.06, "hspace": 0.24}
    axes = figure.subplots(len(sets), len(RULES), squeeze=False, gridspec_kw=edges)
    for row, name in enumerate(sets):
        for column, rule in enumerate(RULES):
            own = [cell for cell in cells.under(rule) if cell.parameter_set == name]
            own.sort(key=lambda cell: (-cell.concentration, cell.capacity))
            summary = pd.DataFrame(
                [(estimates[cell].mean, estimates[cell].margin) for cell in own],
                columns=["mean", "margin"],
            )
            ax, first, lowest = axes[row, column], column == 0, row == len(sets) - 1
            plot_grid(
                ax,
                TITLES[measure] if (row, column) == (len(sets) // 2, 1) else "",
                (ACROSS_ROWS * first, list(dict.fromkeys(str(cell.concentration) for cell in own))),
                (ACROSS_COLUMNS * lowest, list(dict.fromkeys(str(cell.capacity) for cell in own))),
                summary,
                partial(with_margin, decimals=SHOWN[measure][1]),
                limits,
            )
            ax.set_title(f"{rule}, {name}", fontsize="small", pad=3)
            ax.yaxis.label.set_fontsize("small")
            ax.xaxis.label.set_fontsize("small")
            ax.xaxis.set_visible(lowest)
            ax.yaxis.set_visible(first)
