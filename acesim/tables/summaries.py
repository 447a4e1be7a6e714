"""Finds totals, subtotals and footers, which would otherwise be read as plants or hours."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, listing
from acesim.tables.cells import Cells
from acesim.tables.grid import Grid

# These are never a name. The others can be: Soma is a power station, and Max a subject.
CERTAIN = re.compile(
    r"(grand |sub-? ?|sous-)?(totals?|sum|average|mean|totale|totaal|totalt|totaux|gesamt|"
    r"insgesamt|(gesamt|zwischen)?summe|gesamtergebnis|mittelwert|durchschnitt|moyenne|promedio|"
    r"gemiddelde|итого|всего|合计|总计|合計|小计|小計|합계)\W*",
    re.IGNORECASE,
)
WORDS = {
    "sum": r"(?:sub|sous|grand)?-?tota(?:ls?|le|li|al|lt|ux)|sums?|somme|somma|suma|summa|soma?|"
    r"(?:ins)?gesamt\S*|\S*summe|razem|ogółem|celkem|összesen|yhteensä|i alt|toplam|overall|all|"
    r"итого|всего|сумма|разом|σύνολο|合计|总计|合計|小计|小計|합계|σ|∑",
    "mean": r"average|mean|avg|mittel(?:wert)?|durchschnitt|ø|moyenne|m[eé]dia|promedio|"
    r"gemiddelde?|średnia|среднее|平均",
    "max": r"m[aá]x|m[aá]xim(?:um|o|al)|massimo|maks\S*|peak|highest|макс\S*|最大",
    "min": r"m[ií]n|m[ií]nim(?:um|o|al)|lowest|мин|минимум|最小",
    "other": r"median|std|st\.? ?dev|standard deviation|count",
}
EDGE = r"[\s:.()\[\]*_-]"
COMPANY = re.compile(r"total[\s_-]*(direct )?[eé]nergie", re.IGNORECASE)
COUNTS_ROUNDS = r"^(\d[\d\s.,:/+TZ-]*([AP]M)?)?$"
LEAST_ROWS_SUMMED, ROUNDING, MOST_LABELS, MOST_COLUMNS, NEAR_AN_END = 8, 1e-3, 2000, 20, 5


def _labelled(words: str) -> str:
    return rf"^{EDGE}*(?:{words})(?:{EDGE}|$)|{EDGE}(?:{words}){EDGE}*$"


class _Label(NamedTuple):
    position: int
    place: int
    text: str
    kind: str
    rest: str  # what stands beside the word, as coal does in "Total coal"
    is_once: bool


def summaries(
    grid: Grid, headers: list[str], wanted: Mapping[int, bool], chosen_by: Collection[int]
) -> tuple[list[Fault], list[str]]:
    """The rows to refuse, and a note of those that are only named like a summary.

    `wanted` says whether each wanted column is numeric. `chosen_by` are those of `only`.
    """
    numeric = [place for place, is_numeric in wanted.items() if is_numeric]
    labels = sorted(_labels(grid, chosen_by))[:MOST_LABELS]
    judge = _Judge(grid, labels, numeric)
    found = {label.position: label.text for label in labels if judge.is_summary(label)}
    problem = "looks like a summary of the other rows; delete the row, or rename it"
    faults = [Fault(f"row {grid.rows[at]}", f'"{text}" {problem}') for at, text in found.items()]
    named = [
        f'"{label.text}" in row {grid.rows[label.position]}'
        for label in labels
        if label.place < min(numeric, default=2)
        and label.is_once
        and any(map(CERTAIN.fullmatch, label.text.split()))
    ]
    note = f"has {listing(named)}, read as data since the numbers do not show a summary"
    return faults or _last_row_of_sums(grid, headers, wanted, numeric), [note] if named else []


def _labels(grid: Grid, skipped: Collection[int]) -> Iterator[_Label]:
    for place, column in enumerate(grid.columns):
        if place in skipped or not column.has_words():
            continue
        positions = np.flatnonzero(column.matching(_labelled("|".join(WORDS.values()))))
        texts, which = column.take(positions).distinct()
        counts = np.bincount(which)
        for position, own in zip(positions[:MOST_LABELS], which, strict=False):
            text = texts[own]
            # What most rows say describes them all.
            if (counts[own] > 1 and 2 * counts[own] > len(column)) or COMPANY.match(text):
                continue
            for kind, words in WORDS.items():
                rest, found = re.subn(_labelled(words), "", text, count=1, flags=re.IGNORECASE)
                if found:
                    rest = re.sub(rf"^{EDGE}+|{EDGE}+$", "", rest)
                    yield _Label(int(position), place, text, kind, rest, counts[own] == 1)
                    break


def _values(column: Cells) -> Floats:
    """Under the likelier mark, since one in doubt is refused later."""
    quick = column.plain()
    if quick and (not quick[1] or column.soon_shows(quick[1])):
        return quick[0]
    figures = column.figures()
    return figures.comma if figures.marks == {","} else figures.either


class _Judge:
    """A label alone seldom settles it. The row's position or its numbers do."""

    def __init__(self, grid: Grid, labels: list[_Label], numeric: list[int]) -> None:
        self.grid, self.numeric = grid, numeric
        self.is_data = np.ones(len(grid.rows), np.bool_)
        for label in labels:
            # A remark such as "peak unit" or "30 min" does not keep a row out of a total.
            self.is_data[label.position] &= bool(label.rest) and label.kind not in ("sum", "mean")
        self.data, self.breaks = np.flatnonzero(self.is_data), np.flatnonzero(~self.is_data)
        self.labelled = {label.position for label in labels}
        self._counting: dict[int, bool] = {}

    @cached_property
    def values(self) -> Floats:
        """[columns, rows], of the wanted numbers, or of any if none is wanted yet."""
        places = (self.numeric or range(len(self.grid.columns)))[:MOST_COLUMNS]
        return np.array([_values(self.grid.columns[place]) for place in places])

    def is_summary(self, label: _Label) -> bool:
        before = self.grid.columns[: label.place]
        if CERTAIN.fullmatch(label.text) and not any(own.at(label.position) for own in before):
            return True
        if label.place < min(self.numeric, default=2) and self._stands_for_an_hour(label):
            return True
        if label.kind == "sum":
            return any(self._adds_up(label, rows) for rows in self._groups(label))
        is_footer = all(at in self.labelled for at in range(label.position, len(self.is_data)))
        if label.kind == "mean" or (is_footer and label.is_once):
            return any(self._describes(label, rows) for rows in self._groups(label))
        return False

    def _stands_for_an_hour(self, label: _Label) -> bool:
        """Whether the other rows have numbers or times where this one has its label."""
        if label.place not in self._counting:
            others = np.setdiff1d(self.data, list(self.labelled))
            column = self.grid.columns[label.place].take(others)
            is_counting = column.filled().sum() > 1 and column.matching(COUNTS_ROUNDS).all()
            self._counting[label.place] = bool(is_counting)
        return self._counting[label.place] and not label.rest[:1].isdigit()

    def _groups(self, label: _Label) -> Iterator[Integers]:
        """The rows that it may be about: those just above or below, all, or those that it names."""
        data = self.data[self.data != label.position] if self.is_data[label.position] else self.data
        above = int(np.searchsorted(data, label.position))
        if above:
            previous = self.breaks[self.breaks < data[above - 1]]
            yield data[np.searchsorted(data, previous[-1]) if len(previous) else 0 : above]
        if above < len(data) and label.kind == "sum":
            following = self.breaks[self.breaks > data[above]]
            yield data[above : np.searchsorted(data, following[0]) if len(following) else None]
        if not label.is_once:
            return
        if min(above, len(data) - above) < NEAR_AN_END:
            yield data
        if label.rest and len(self.labelled) <= MOST_COLUMNS:
            for column in filter(Cells.has_words, self.grid.columns):
                yield data[column.take(data).matching(r"^\Q" + label.rest.replace("\\", ""))]

    def _compared(self, label: _Label, rows: Integers) -> tuple[Floats, Floats]:
        own, others = self.values[:, label.position], self.values[:, rows]
        known = ~np.isnan(own) & ~np.isnan(others).all(axis=1)
        return own[known], others[known]

    def _adds_up(self, label: _Label, rows: Integers) -> bool:
        """Some column is summed, and the others are summed or averaged."""
        own, others = self._compared(label, rows)
        if not len(own):
            return False
        summed = _close(own, np.nansum(others, axis=1))
        if len(rows) == 1:
            return bool(label.place == 0 and len(own) > 1 and summed.all())
        between = (np.nanmin(others, axis=1) <= own) & (own <= np.nanmax(others, axis=1))
        of_several = (np.nan_to_num(others) != 0).sum(axis=1) > 1
        return bool((summed & of_several).any() and (summed | between | (own == 0)).all())

    def _describes(self, label: _Label, rows: Integers) -> bool:
        """Every column is the mean, say, and not just because all its values are the same."""
        own, others = self._compared(label, rows)
        if not len(own) or not (np.nanmin(others, axis=1) < np.nanmax(others, axis=1)).any():
            return False
        if label.kind == "other":
            return not label.rest
        if label.kind == "mean":
            # A mean is mostly shown to fewer digits than it has.
            mean = np.nanmean(others, axis=1)
            is_rounded = np.any([own == mean.round(digits) for digits in range(3)], axis=0)
            is_plain = label.is_once or bool(CERTAIN.fullmatch(label.text) and label.place < 2)
            return is_plain and bool((is_rounded | _close(own, mean)).all())
        extreme = np.nanmax(others, axis=1) if label.kind == "max" else np.nanmin(others, axis=1)
        return bool(_close(own, extreme).all())


def _close(one: Floats, other: Floats) -> Bools:
    return np.isclose(one, other, rtol=ROUNDING, atol=0)


def _last_row_of_sums(
    grid: Grid, headers: list[str], wanted: Collection[int], numeric: list[int]
) -> list[Fault]:
    """One that has no label, or one in another language.

    Among few rows it could be chance, unless it also lacks a name or number that the others have.
    """
    count = len(grid.rows)
    if count < 3:
        return []
    # A glance at a few rows spares reading a long column that does not end with its sum.
    glance = np.append(np.arange(min(count - 1, 2 * LEAST_ROWS_SUMMED)), count - 1)
    for place in numeric:
        few = _values(grid.columns[place].take(glance))
        if not few[-1] * (1 + 2 * ROUNDING) >= np.nansum(few[:-1]) and count > 1000:
            continue
        values = _values(grid.columns[place])
        above = np.nan_to_num(values[:-1])
        if above.min() < 0 or not _close(values[-1], above.sum()) or (above > 0).sum() < 2:
            continue
        # A named row that lacks other text may be a plant with no owner.
        label = sorted(set(wanted) - set(numeric))[:1]
        filled = (grid.columns[own].filled() for own in (*label, *numeric))
        if (above > 0).sum() >= LEAST_ROWS_SUMMED or any(f[:-1].all() > f[-1] for f in filled):
            problem = "is the sum of the rows above; delete the row, or move it if it is no total"
            return [Fault(f'row {grid.rows[-1]}, column "{headers[place]}"', problem)]
    return []
