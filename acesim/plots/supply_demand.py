"""Supply and demand, true and as offered."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from acesim.plots.style import COLOURS, finish, reference_style

# Bids this many times above every ask would press the supply curve flat.
OUT_OF_SCALE = 3


def plot_supply_demand(ax: Axes, traders: pd.DataFrame, competitive_price: float | None) -> None:
    """`traders` has side, capacity, true_price and offer, which is missing for one that sat out."""
    traders = traders[traders["capacity"] > 0]
    prices = traders[["true_price", "offer"]]
    top, bottom = prices.max(axis=None), prices.min(axis=None)
    dearest_ask = prices[traders["side"] == "seller"].max(axis=None)
    if top > OUT_OF_SCALE * dearest_ask > 0:
        highest, top = top, 1.15 * max(dearest_ask, competitive_price or 0)
        if highest > top:
            ax.set_title(
                f"Demand starts above the plot, at {highest:g}", fontsize="small", loc="left"
            )
    margin = 0.06 * (top - bottom) or 1.0

    entries: list[tuple[Artist, str]] = []
    for side, curve, colour in (("buyer", "Demand", COLOURS[0]), ("seller", "Supply", COLOURS[1])):
        for column, words in (("true_price", "true"), ("offer", "as offered")):
            own = traders[traders["side"] == side].dropna(subset=column)
            own = own.sort_values(column, ascending=side == "seller")
            edge = bottom - margin if side == "buyer" else top + margin
            style = (
                {"linewidth": 3.5, "alpha": 0.35} if column == "true_price" else {"linewidth": 1.4}
            )
            quantities = np.concatenate([[0], own["capacity"].cumsum()])
            (line,) = ax.step(quantities, [*own[column], edge], where="post", color=colour)
            line.set(**style)
            entries.append((line, f"{curve}, {words}"))
    if competitive_price is not None:
        entries.append((ax.axhline(competitive_price, **reference_style()), "Competitive price"))
    if len(traders):
        ax.set_ylim(bottom - margin, top + margin)
    ax.set_xlim(left=0)
    finish(ax, "Quantity", "Price", entries)
