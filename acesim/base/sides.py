"""The sides of a market, and the section of a scenario that lists the traders of each."""

_SECTIONS = {"buyer": "buyers", "seller": "sellers", "storage": "storage", "player": "players"}
_SIDES = {section: side for side, section in _SECTIONS.items()}

SIDES = tuple(_SIDES)
"""By their sections."""


def section_of(side: str) -> str:
    """As "sellers" for "seller"."""
    return _SECTIONS.get(side, f"{side}s")


def side_of(section: str) -> str:
    return _SIDES[section]


def one_of(side: str) -> str:
    """What one of its members is called. Storage cannot be counted, but its units can."""
    return f"{side} unit" if section_of(side) == side else side
