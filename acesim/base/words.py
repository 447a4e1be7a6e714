"""A scenario's dotted keys as a reader would say them, for labels and sentences."""

from collections.abc import Iterable

from acesim.base.sides import SIDES

# After a side these begin a key, as in "sellers.cost.scale". Any other word there is a name.
KEYS_WITH_PARTS = ("capacity", "cost", "value")


def key_in_words(key: str, among: Iterable[str] = ()) -> str:
    """As "pricing" for `market.pricing`, or "rule of plants" for `sellers.plants.rule`.

    It says more where it would otherwise read the same as another key `among` these.
    """
    short, whole = _forms(key)
    return whole if any(other != key and _forms(other)[0] == short for other in among) else short


def capitalised(words: str) -> str:
    """To begin a label or a sentence. A symbol, such as k, stays as it is."""
    return words[0].upper() + words[1:] if words[:2].isalpha() and len(words) > 1 else words


def lowered(words: str) -> str:
    """To stand within a sentence."""
    return words[:1].lower() + words[1:]


def _forms(key: str) -> tuple[str, str]:
    section, *path = key.split(".")
    if not path:
        return (_spaced([key]),) * 2
    if section in SIDES and (len(path) == 1 or path[0] in KEYS_WITH_PARTS):
        return (f"{section}'{'s' * (section[-1] != 's')} {_spaced(path)}",) * 2
    if section in SIDES:
        return (words := f"{_spaced(path[1:])} of {path[0]}"), f"{words} ({section})"
    if section == "rules" and len(path) > 1:
        words = "rule" if path[1:] == ["type"] else _spaced(path[1:])
        return words, f"{words} of {path[0]}"
    whole = _spaced([section, *path])
    return _spaced(path) if section == "market" and path != ["type"] else whole, whole


def _spaced(path: list[str]) -> str:
    return " ".join(part for part in path if part != "inputs").replace("_", " ")
