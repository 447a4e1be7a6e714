"""Numbers and notes as text, with no more digits or lines than they deserve."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from acesim.base.words import key_in_words

MISSING = "–"
ITEMS_SHOWN, NOTES_SHOWN, MOST_DECIMALS = 12, 10, 6
DIGITS, DIGITS_AS_TYPED = 4, 6
# A result smaller than this is a rounding error, and so is a margin of a smaller share of its mean.
NEGLIGIBLE, NEGLIGIBLE_SHARE = 1e-9, 1e-6
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def figure(value: object, digits: int | None = None) -> str:
    """A number to so many digits, a dash for one that does not exist, and all else as it is.

    By default a number that someone might have typed keeps its digits, and any other has four.
    """
    if isinstance(value, dict | list):
        return _nested(value, figure)
    if value is None or value != value:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if digits is None:
        is_short = math.isclose(float(f"{value:.{DIGITS_AS_TYPED}g}"), value, rel_tol=1e-12)
        digits = DIGITS_AS_TYPED if is_short else DIGITS
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    number, _, power = f"{value + 0.0:,.{digits}g}".partition("e")
    return f"{number} × 10{str(int(power)).translate(RAISED)}" if power else number


def measured(value: object) -> str:
    """A result that has no margin: four digits, and 0 for a rounding error."""
    if isinstance(value, dict | list):
        return _nested(value, measured)
    return figure(0.0 if isinstance(value, float) and abs(value) < NEGLIGIBLE else value, DIGITS)


def with_minus_signs(text: str) -> str:
    """For print. The terminal keeps the hyphen, which can be pasted into a program."""
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "−", text)


def labels_in_words(labels: Mapping[str, object]) -> str:
    """A case's swept keys, as in "pricing = uniform, k = 0.5"."""
    given = ((key, value) for key, value in labels.items() if value is not None)
    return ", ".join(f"{key_in_words(key, labels)} = {figure(value)}" for key, value in given)


def rounded(number: float, digits: int = 3) -> str:
    """To so many significant digits, as a sentence would give it: 15,200 or 0.034."""
    return figure(float(f"{number:.{digits}g}"))


def in_a_row(words: Sequence[str]) -> str:
    """As in "a, b and c". Of many, the first few."""
    if len(words) > ITEMS_SHOWN:
        words = [*words[: ITEMS_SHOWN - 1], f"{len(words) - ITEMS_SHOWN + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _nested(value: dict[str, object] | list[object], shown: Callable[[object], str]) -> str:
    """A list of tables gets a line for each."""
    if isinstance(value, dict):
        parts = {key: shown(inner) for key, inner in value.items()}
        bracketed = (key for key, inner in value.items() if isinstance(inner, dict | list))
        parts |= {key: f"({parts[key]})" for key in bracketed}
        return ", ".join(f"{key} {part}" for key, part in parts.items())
    items = [f"[{shown(v)}]" if isinstance(v, list) else shown(v) for v in value[:ITEMS_SHOWN]]
    items += ["..."] * (len(value) > ITEMS_SHOWN)
    return ("\n" if any(isinstance(item, dict) for item in value) else ", ").join(items) or "none"


def with_margin(mean: float, margin: float, decimals: int | None = None) -> str:
    """`mean ± margin`; by default with as many digits as the margin supports, or alone."""
    if math.isnan(mean) or math.isnan(margin):
        return measured(mean) if decimals is None or math.isnan(mean) else f"{mean:z,.{decimals}f}"
    if decimals is None:
        if margin < max(NEGLIGIBLE, NEGLIGIBLE_SHARE * abs(mean)):
            return measured(mean)
        if math.isinf(margin):
            return f"{measured(mean)} ± ∞"
        decimals = 1 - math.floor(math.log10(float(f"{margin:.2g}")))
        if decimals > MOST_DECIMALS:
            return f"{measured(mean)} ± {figure(margin, 2)}"
        if decimals < 0:  # three digits, so that few of them are zeros
            mean, margin, decimals = round(mean, decimals + 1), round(margin, decimals + 1), 0
    return f"{mean:z,.{decimals}f} ± {margin:,.{decimals}f}"


def summed_up(notes: Sequence[Sequence[str]]) -> list[str]:
    """The commonest of the cases' notes, each once."""
    counts = Counter(note for own in notes for note in own).most_common(NOTES_SHOWN)
    return [note if n == len(notes) else f"In {n:,} of the cases: {note}" for note, n in counts]
