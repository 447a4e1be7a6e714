"""Numbers and notes as text, with no more digits or lines than they deserve."""

import math
from collections import Counter
from collections.abc import Sequence

MISSING = "–"
ITEMS_SHOWN, NOTES_SHOWN, MOST_DECIMALS = 12, 10, 10


def figure(value: object, digits: int = 7) -> str:
    """A number to so many digits, a dash for one that does not exist, and all else as it is."""
    if isinstance(value, dict | list):
        return _nested(value)
    if value is None or value != value:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    return f"{value + 0.0:,.{digits}g}" if abs(value) < 10 ** (digits - 1) else f"{value:,.0f}"


def rounded(number: float, digits: int = 3) -> str:
    """To so many significant digits, as a sentence would give it: 15,200 or 0.034."""
    return figure(float(f"{number:.{digits}g}"))


def in_a_row(words: Sequence[str]) -> str:
    """As in "a, b and c". Of many, the first few."""
    if len(words) > ITEMS_SHOWN:
        words = [*words[: ITEMS_SHOWN - 1], f"{len(words) - ITEMS_SHOWN + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _nested(value: dict[str, object] | list[object]) -> str:
    """A list of tables gets a line for each."""
    if isinstance(value, dict):
        parts = {key: figure(inner) for key, inner in value.items()}
        bracketed = (key for key, inner in value.items() if isinstance(inner, dict | list))
        parts |= {key: f"({parts[key]})" for key in bracketed}
        return ", ".join(f"{key} {part}" for key, part in parts.items())
    shown = [f"[{figure(v)}]" if isinstance(v, list) else figure(v) for v in value[:ITEMS_SHOWN]]
    shown += ["..."] * (len(value) > ITEMS_SHOWN)
    return ("\n" if any(isinstance(item, dict) for item in value) else ", ").join(shown) or "none"


def with_margin(mean: float, margin: float, decimals: int | None = None) -> str:
    """`mean ± margin`; by default with as many digits as the margin supports."""
    if math.isnan(mean) or math.isnan(margin):
        return figure(mean) if decimals is None or math.isnan(mean) else f"{mean:z,.{decimals}f}"
    if decimals is None:
        if margin <= 1e-9 * abs(mean) or margin == 0:
            return f"{figure(mean)} ± 0"
        decimals = max(0, 1 - math.floor(math.log10(margin)))
        if decimals > MOST_DECIMALS:
            return f"{figure(mean, 3)} ± {margin:.2g}"
    return f"{mean:z,.{decimals}f} ± {margin:,.{decimals}f}"


def summed_up(notes: Sequence[Sequence[str]]) -> list[str]:
    """The commonest of the cases' notes, each once."""
    counts = Counter(note for own in notes for note in own).most_common(NOTES_SHOWN)
    return [note if n == len(notes) else f"In {n:,} of the cases: {note}" for note, n in counts]
