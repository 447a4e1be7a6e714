"""The pictures of one run that a market may name, and the words that explain them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes

from acesim.plots.foresight import plot_deviation, plot_values
from acesim.plots.frequencies import plot_frequencies
from acesim.plots.power import plot_merit_order, plot_price_duration
from acesim.plots.probabilities import plot_probabilities
from acesim.plots.run import RunView
from acesim.plots.sellers import plot_offers, plot_profit_curve
from acesim.plots.supply_demand import plot_supply_demand
from acesim.plots.tournament import plot_matches, plot_ranking, plot_shares


class RunPicture(NamedTuple):
    title: str
    help: str
    draw: Callable[[Axes, RunView], None]
    over_time: bool = False


OF_THE_MARKET = {
    "supply-demand": RunPicture(
        "Supply and demand",
        "The last round's offers, beside true values and costs. Offers trade where they overlap.",
        plot_supply_demand,
    ),
    "merit-order": RunPicture(
        "Merit order",
        "The units by cost, and what was offered in the last round.",
        plot_merit_order,
    ),
    "price-duration": RunPicture(
        "Price duration",
        "The last pass's prices, from the highest down. Of many runs, a band holds 80%.",
        plot_price_duration,
    ),
    "probabilities": RunPicture(
        "What each has learned",
        "A row for each trader: the darker, the likelier its choice. Grey is not open to it.",
        plot_probabilities,
    ),
    "values": RunPicture(
        "Values and policy", "What each state is worth, and the best action there.", plot_values
    ),
    "deviation": RunPicture(
        "After a deviation",
        "Greedy play, with one trader forced once to its best reply. Colluders punish it.",
        plot_deviation,
    ),
    "ranking": RunPicture("Ranking", "Each entry's mean score over its matches.", plot_ranking),
    "matches": RunPicture(
        "Matches", "What the entry of each row scores against that of each column.", plot_matches
    ),
    "shares": RunPicture(
        "Evolutionary tournament",
        "From equal shares, each entry grows in proportion to its score against the population.",
        plot_shares,
    ),
    "offers": RunPicture("Posted prices", "The price that each seller asked.", plot_offers, True),
}
# Named as "<picture> of <trader>", or for the first trader by the picture alone.
OF_A_TRADER = {
    "profit-curve": RunPicture(
        "Profit curve",
        "What each choice would pay against any rivals' last ones, and what the seller has tried.",
        plot_profit_curve,
    ),
    "frequencies": RunPicture(
        "Choices",
        "How often each action has been played. Markers show the equilibria, in the same colours.",
        plot_frequencies,
        True,
    ),
}


def find_picture(what: str, traders: Sequence[str]) -> RunPicture | None:
    kind, _, trader = what.partition(" of ")
    if kind in OF_A_TRADER and (not trader or trader in traders):
        picture, place = OF_A_TRADER[kind], traders.index(trader) if trader else 0
        draw = partial(picture.draw, trader=place)  # type: ignore[call-arg]
        return picture._replace(title=f"{picture.title} of {traders[place]}", draw=draw)
    return OF_THE_MARKET.get(what)
