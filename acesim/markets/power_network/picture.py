"""The network: its buses in the colours of their prices, and the lines that were full."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from acesim.base.arrays import Bools, Floats, Integers
from acesim.markets.power_network.layout import WIDTH, Places, places_of
from acesim.markets.power_network.market import PowerNetwork
from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.scales import briefly, inner_limits, is_flat, usual_range
from acesim.plots.style import (
    COLOURS,
    GREY,
    OVER_LINES,
    Entries,
    Style,
    colour_bar,
    finish,
    shortened,
    width_of,
)

MOST_NAMED, MOST_ARROWS, MOST_SHAPED, LONGEST_NAME = 14, 25, 150, 14
SHADES = colormaps["viridis"].with_extremes(bad="white", over="#F781BF", under="#A6E1FF")
FULL, EDGE = COLOURS[1], "#333333"
# A scale spans at least this share of the prices, or a cent would look like a gulf.
LEAST_SPAN = 0.05
# By whether a bus has sellers, plus 2 if it has load.
SHAPES = (("o", 0.3, ""), ("s", 0.85, "Generation"), ("o", 1.0, "Load"), ("D", 0.75, "Both"))
ALONG = np.linspace(0, 1, 9)
ARROW = np.array([0.6, -0.4 + 0.42j, -0.4 - 0.42j])
# In units of the box's height: the room around it, and a letter and a line of a name.
MARGIN, LETTER, LINE = 0.05, 0.034, 0.068


class Scale(NamedTuple):
    norm: Normalize
    extend: str


def _points(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


def _courses(places: Places, ends: Integers) -> Places:
    """[lines, points along each]. Lines between the same two buses bow apart."""
    pairs = ends.min(axis=0) * len(places) + ends.max(axis=0)
    _, group, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    ranks = group.argsort(kind="stable").argsort() - (counts.cumsum() - counts)[group]
    sideways = (ranks - (counts[group] - 1) / 2) * np.sign(ends[1] - ends[0])
    starts, spans = places[ends[0]], places[ends[1]] - places[ends[0]]
    gaps = np.minimum(0.3, 0.09 / np.maximum(np.abs(spans), 1e-9)) / np.sqrt(counts[group] / 2)
    bows = (sideways * gaps)[:, None] * 4 * ALONG * (1 - ALONG)
    return starts[:, None] + spans[:, None] * (ALONG + 1j * bows)


def _draw_lines(ax: Axes, run: RunView, courses: Places, size: float) -> Entries:
    """`size` is 1 in a small network, and less in a larger."""
    table, serving = run.case.table("lines"), run.market.topology.in_service
    flows, shares = (np.nan_to_num(table[n].to_numpy(float)) for n in ("flow", "congested_share"))
    is_full, thin = shares > 0, max(1.1 * size, 0.3)
    full = max(size, 0.6) * np.array([1.1, 4.0])  # the widths at shares of 0 and 1
    widths = np.where(is_full, np.interp(shares, [0, 1], full), thin)
    colours = np.where(is_full, FULL, np.where(serving, GREY, "black"))
    drawn = courses if len(courses) <= 500 else courses[:, ::4]
    for chosen, dashes in ((serving & ~is_full, "-"), (serving & is_full, "-"), (~serving, "--")):
        own = np.maximum(widths[chosen], 0.9 * (dashes != "-"))
        style: Style = {"colors": colours[chosen], "linewidths": own, "linestyles": dashes}
        if chosen.any():
            ax.add_collection(LineCollection(list(_points(drawn[chosen])), zorder=1, **style))

    are_few, middle = len(courses) <= MOST_ARROWS, len(ALONG) // 2
    carries = np.abs(flows) > 1e-7 * np.abs(flows).max(initial=0.0)
    if (shown := carries & serving & (is_full | are_few)).any():
        headings = np.exp(1j * np.angle((courses[:, -1] - courses[:, 0]) * np.sign(flows)))
        lengths = 0.035 * size + 0.016 * widths
        heads = courses[:, middle, None] + (headings * lengths)[:, None] * ARROW
        style = {"facecolors": colours[shown], "linewidths": 0}
        ax.add_collection(PolyCollection(list(_points(heads[shown])), zorder=2, **style))
        remark(ax, "An arrow is the way of the mean flow" + " on a full line" * (not are_few) + ".")

    entries: Entries = []
    if is_full.any():
        named = zip(full, ("Seldom full", "Always full"), strict=True)
        entries += [(Line2D([], [], color=FULL, linewidth=own), words) for own, words in named]
    elif run.has_played:
        remark(ax, "No line was ever full.")
    if not serving.all():
        entries.append((Line2D([], [], color="black", ls="--", lw=0.9), "Out of service"))
        remark(ax, "A dashed line was out of service in the last round.")
    return entries


def _scale(ax: Axes, prices: Floats) -> Scale:
    known = prices[~np.isnan(prices)]
    low, high = usual_range(known)
    if is_flat(low, high):
        which = "bus" if len(known) == len(prices) else "other bus"
        remark(ax, f"Every {which} has the same mean price, {briefly(high, 4)}.")
    spare = max(LEAST_SPAN * max(-low, high) - (high - low), 0.0) / 2
    spare = 1.0 if is_flat(0, max(-low, high)) else spare
    low, high = inner_limits(ax, low - spare, high + spare)
    above, below = known[known > high], known[known < low]
    for own, colour, way, end in ((above, "Pink", "up", max), (below, "Pale blue", "down", min)):
        if len(own):
            remark(ax, f"{colour} is off the scale: {way} to {briefly(end(own), 4)}.")
    ends = ("neither", "max", "min", "both")[bool(len(above)) + 2 * bool(len(below))]
    return Scale(Normalize(low, high), ends)


def _kinds(market: PowerNetwork) -> Integers:
    """Each bus's place among the SHAPES."""
    terms, topology = market.terms, market.topology
    buses, buys = topology.bus_of[: len(terms.units)], np.arange(len(terms.units)) < terms.buyers
    takes, gives = terms.supplies.highest > 0, terms.supplies.lowest < 0
    kinds = np.zeros(len(topology.buses), np.int64)
    kinds[buses[np.where(buys, gives, takes)]] |= 1
    kinds[buses[buys & takes]] |= 2
    return kinds


def _draw_buses(ax: Axes, run: RunView, places: Places, prices: Floats, size: float) -> Entries:
    fills = np.ones((len(prices), 4))
    if (is_known := ~np.isnan(prices)).any():
        if not is_known.all():
            remark(ax, "A white bus has no price, since nothing can trade there.")
        norm, extend = _scale(ax, prices)
        fills = SHADES(norm(np.ma.masked_invalid(prices)))
        words = "Marginal price" if run.market.parameters.pricing == "pay-as-bid" else "Mean price"
        colour_bar(ax, SHADES, norm, run.label("price").replace("Price", words, 1), extend)
    are_shaped, entries = len(prices) <= MOST_SHAPED, Entries()
    kinds = _kinds(run.market) if are_shaped else np.full(len(prices), 2)
    edges = np.where(is_known & (len(prices) > 500), 0.0, 0.6 * max(size, 0.4))
    for kind, (marker, share, words) in enumerate(SHAPES):
        if (own := kinds == kind).any():
            style: Style = {"marker": marker, "edgecolors": EDGE, "linewidths": edges[own]}
            x, y = _points(places[own]).T
            ax.scatter(x, y, 130 * size**2 * share, fills[own], zorder=3, **style)
            if words and are_shaped:
                mark = Line2D([], [], marker=marker, ls="", color=EDGE, mfc="none", mew=0.7, ms=5)
                entries.append((mark, words))
    return entries


def _named(prices: Floats) -> Bools:
    """Of many buses, the dearest and the cheapest."""
    chosen = np.full(len(prices), len(prices) <= MOST_NAMED)
    if not (np.isnan(prices).all() or is_flat(np.nanmin(prices), np.nanmax(prices))):
        chosen[[np.nanargmin(prices), np.nanargmax(prices)]] = True
    return chosen


def _name_buses(
    ax: Axes, names: list[str], places: Places, prices: Floats, courses: Places, margin: float
) -> None:
    """Each name goes where it covers least: beside its bus, or in a crowd, off on a stroke."""
    taken, ways = np.append(places.repeat(4), courses), np.exp(2j * np.pi * np.arange(16) / 16)
    ways /= np.maximum(np.abs(ways.real), np.abs(ways.imag))
    are_few, centre = len(names) <= MOST_NAMED, np.array([WIDTH / 2, 0.5])
    rings = np.array([[0.06]] if are_few else [[0.05], [0.13], [0.22], [0.32]])
    spot = complex(np.inf)  # of the name before, which a stroke must not cross
    for bus in np.flatnonzero(_named(prices)):
        rows = [shortened(names[bus], LONGEST_NAME)]
        rows[0] = f"Bus {rows[0]}" if rows[0].isdigit() else rows[0]  # or it would pass for a price
        rows += [] if np.isnan(prices[bus]) else [briefly(prices[bus], 4)]
        x, y = LETTER * max(map(width_of, rows)) / 2, LINE * len(rows) / 2
        spots = (places[bus] + (x + rings) * ways.real + 1j * (y + rings) * ways.imag).ravel()
        gaps = taken - spots[:, None]
        covered = ((np.abs(gaps.real) < x + 0.03) & (np.abs(gaps.imag) < y + 0.03)).sum(axis=1)
        beyond = (np.abs(_points(spots) - centre) - (centre + margin - (x, y))).clip(0).sum(axis=1)
        strokes = places[bus] + (spots - places[bus])[:, None] * ALONG
        covered += 100 * (np.abs(strokes - spot) < 0.15).any(axis=1) * (not are_few)
        spot = spots[(covered + 1e4 * beyond + abs(spots - places[bus])).argmin()]
        taken = np.append(taken, (spot + np.array([0, x, -x, 1j * y, -1j * y])).repeat(4))
        style: Style = {"ha": "center", "va": "center", "fontsize": 7.5, "parse_math": False}
        behind = OVER_LINES | {"pad": 0.5, "alpha": 0.7 if are_few else 0.9}
        ax.text(spot.real, spot.imag, "\n".join(rows), bbox=behind, zorder=4, **style)
        if not are_few:
            taken = np.append(taken, (spot + (places[bus] - spot) * ALONG).repeat(20))
            back = places[bus] - spot
            edge = spot + back / max(abs(back.real) / x, abs(back.imag) / y)
            ax.plot(*_points(np.array([edge, places[bus]])).T, color="black", lw=0.5, zorder=4)
    if len(names) > MOST_NAMED and _named(prices).any():
        remark(ax, "The dearest and the cheapest bus are named.")


def _explain(ax: Axes, run: RunView) -> None:
    if not run.has_played:
        return remark(ax, "There are no prices or flows before the first round.")
    span = "the measured rounds of all runs" if run.is_stored else "the latest rounds"
    remark(ax, f"Means are over {span}.")
    if (pricing := run.market.parameters.pricing) == "pay-as-bid":
        remark(ax, "A price is that of one more unit at the bus. Sellers are paid their own asks.")
    elif pricing == "zonal":
        remark(ax, "Prices are zonal, and flows are those after redispatch.")


def plot_network(ax: Axes, run: RunView) -> None:
    topology, places = run.market.topology, places_of(run.market)
    prices, courses = (
        run.case.table("buses")["price"].to_numpy(float),
        _courses(places, topology.ends),
    )
    size = float(np.clip((MOST_NAMED / len(places)) ** 0.38, 0.13, 1.0))
    margin = MARGIN + 0.16 * (len(places) <= MOST_NAMED)
    _explain(ax, run)
    entries = _draw_lines(ax, run, courses, size) + _draw_buses(ax, run, places, prices, size)
    _name_buses(ax, topology.buses, places, prices, courses, margin)
    ax.set(xlim=(-margin, WIDTH + margin), ylim=(-margin, 1 + margin))
    ax.set_axis_off()
    finish(ax, "", "", entries, grid=False)
