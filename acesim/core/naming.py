"""The traders that a user means by a name: that of a trader, of an entry, or of a side."""

from collections.abc import Callable, Iterable

from acesim.base.errors import InputError, suggestion
from acesim.base.sides import section_of
from acesim.core.market import Market


def finder(market: Market) -> Callable[[str], list[int]]:
    """A function from a name to the positions of its traders."""
    sides: dict[str, list[int]] = {}
    entries: dict[str, list[int]] = {}
    for position, trader in enumerate(market.traders):
        for side in {trader.side, section_of(trader.side)}:
            sides.setdefault(side, []).append(position)
        for entry in {market.units[unit].keys.name for unit in trader.units} - {None}:
            entries.setdefault(entry, []).append(position)
    own = {trader.name: [position] for position, trader in enumerate(market.traders)}
    known = sides | entries | own

    def find(name: str) -> list[int]:
        if name not in known:
            hint = suggestion(str(name), own | known)
            raise InputError(f'no trader, entry or side is named "{name}"; {hint}')
        return known[name]

    return find


def positions_of(market: Market, names: str | Iterable[str]) -> list[int]:
    """Of all the traders that these names cover, each once."""
    found = map(finder(market), [names] if isinstance(names, str) else names)
    return list(dict.fromkeys(position for positions in found for position in positions))
