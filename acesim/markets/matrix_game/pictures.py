"""How often a player has played each action, against the equilibria."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from acesim.base.errors import InputError
from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.series import finish_over_time
from acesim.plots.style import COLOURS, Entries

MARKERS = ("<", "D", "s")


def plot_frequencies(ax: Axes, run: RunView, trader: int = 0) -> None:
    """From the measures named "<player> plays <action>". Of many actions, the most played."""
    prefix, lengths = f"{run.names[trader]} plays ", np.diff(run.rounds, prepend=0)
    shares = {
        name: (values * lengths).cumsum() / run.rounds
        for name, values in run.measures.items()
        if name.startswith(prefix)
    }
    if not shares:
        raise InputError('there is no plot "frequencies" of a game with so many actions')
    most_played = sorted(shares, key=lambda name: -shares[name][-1:].sum())[: len(COLOURS)]
    entries: Entries = []
    theories: dict[str, Line2D] = {}
    edge = ax.get_yaxis_transform()
    for place, name in enumerate(name for name in shares if name in most_played):
        colour = COLOURS[place]
        (line,) = ax.plot(run.rounds, shares[name], color=colour, linewidth=1.4)
        entries.append((line, name.removeprefix(prefix)))
        references = run.references(name).items()
        for marker, (theory, share) in zip(MARKERS, references, strict=False):
            ax.axhline(share, color="#999999", linestyle=":", linewidth=0.8, zorder=1)
            # Side by side, since two actions often have one share.
            at = 0.98 - 0.045 * place
            ax.plot(at, share, marker, color=colour, markeredgecolor="black", transform=edge)
            theories[theory] = Line2D([], [], color="#777777", marker=marker, linestyle=":")
    entries += [(line, theory) for theory, line in theories.items()]
    if theories:
        remark(ax, "The marks on the right are the shares in a single round's equilibrium.")
    if len(shares) > len(most_played):
        remark(ax, f"The {len(most_played)} most played of its {len(shares)} actions are shown.")
    ax.set_ylim(-0.05, 1.05)
    finish_over_time(ax, [run.rounds], "Share of all rounds so far", entries, averaged=False)
    ax.set_xlim(right=ax.get_xlim()[1] * 1.15)
