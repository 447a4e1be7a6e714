"""The pictures that suit any market, and how a picture is found by its name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from acesim.core.outputs import Output, Picture, by_name, loaded

SHARED = (
    Picture(
        "probabilities",
        "What each has learned",
        "The fuller the colour, the likelier the choice.",
        "acesim.plots.probabilities:plot_probabilities",
    ),
    Picture(
        "deviation",
        "After a deviation",
        "Exploration is switched off, and one trader is forced once to its best reply.",
        "acesim.plots.deviation:plot_deviation",
    ),
    Picture(
        "offers",
        "Posted prices",
        "The price asked.",
        "acesim.plots.sellers:plot_offers",
        over_time=True,
    ),
    Picture(
        "profit-curve",
        "Profit curve",
        "What each choice would pay the seller.",
        "acesim.plots.sellers:plot_profit_curve",
        of_a_trader=True,
    ),
)


def find_picture(what: str, outputs: Iterable[Output], traders: Sequence[str]) -> Picture | None:
    """Among a market's `outputs` and the shared ones. One of a trader is bound to that trader."""
    pictures, (name, _, trader) = by_name((*SHARED, *outputs), Picture), what.partition(" of ")
    picture = pictures.get(name)
    if picture and picture.of_a_trader and (not trader or trader in traders):
        place = traders.index(trader) if trader else 0
        draw = partial(loaded(picture.draw), trader=place)
        return replace(picture, title=f"{picture.title} of {traders[place]}", draw=draw)
    return pictures.get(what)
