"""Puts numbers in place of the series and formulas among the keys of a market and its traders."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Entry, Parameters
from acesim.inputs.calendar import in_words
from acesim.inputs.formula import parsed
from acesim.inputs.series import Numbers, Series, Source
from acesim.scenario.drafts import NUMBER, TEXT, Draft
from acesim.scenario.folder import LISTED, TableFolder
from acesim.scenario.keys import with_path
from acesim.scenario.series.period import Period
from acesim.scenario.settings import Settings
from acesim.scenario.validation import validated
from acesim.scenario.varying import OF_A_SERIES, is_a_draw, standing_for_numbers

if TYPE_CHECKING:
    from acesim.scenario.series.file import SeriesFile

DIGITS, EXACT_POWERS = 15, 22


class Term(NamedTuple):
    """A series as it is read: the sum of some columns of a file, or listed values."""

    source: Source
    file: "SeriesFile | None"
    headers: tuple[str, ...]


class Recipe(NamedTuple):
    """For one key of one unit. A plain series is the formula `x`."""

    formula: str
    named: tuple[tuple[str, float | Term], ...]
    scale: float = 1.0
    offset: float = 0.0

    @property
    def terms(self) -> list[Term]:
        return [own for _, own in self.named if isinstance(own, Term)]


def _rounded(numbers: Floats) -> Floats:
    """To 15 digits, as other prices are read, so that 0.1 + 0.2 is 0.3."""
    with np.errstate(divide="ignore"):
        decimals = DIGITS - 1 - np.floor(np.log10(np.abs(numbers)))
    powers = (10.0 ** np.arange(EXACT_POWERS + 1))[decimals.clip(0, EXACT_POWERS).astype(np.intp)]
    return np.rint(numbers * powers) / powers + 0.0


class Values:
    """For one case. Its period is settled by the first drafts, and holds for its events too."""

    def __init__(self, tables: TableFolder, settings: Settings) -> None:
        self.tables, self._settings = tables, settings
        self._series: dict[int, tuple[Any, Series | None]] = {}
        self.period: Period | None = None

    def fill_in(
        self,
        drafts: Mapping[str, list[Draft]],
        models: Mapping[str, type[Parameters]],
        faults: list[Fault],
    ) -> None:
        wanted: list[tuple[str, Draft, str, Recipe]] = []
        found: list[Fault] = []
        for side, own in drafts.items():
            for draft in own:
                for path, given in list(standing_for_numbers(draft.keys, models[side])):
                    if not is_a_draw(given):
                        draft.keys = with_path(draft.keys, path, 1)  # a fault is then told once
                        key = ".".join(path)
                        with _noting(found):
                            wanted.append((side, draft, key, self._recipe(given, draft, key)))
        if faults or found:  # the period would be that of only some series
            faults += dict.fromkeys(found)
            return
        with _noting(found):
            self._read([(side, term) for side, _, _, own in wanted for term in own.terms])
            self._make_room({own for *_, own in wanted if own.terms})
            for _, draft, key, recipe in wanted:
                with _noting(found):
                    value = self._value(recipe, draft, key)
                    draft.keys = with_path(draft.keys, key.split("."), value)
                    if not recipe.terms:
                        draft.worked_out |= {key}
                if len(found) > limits.FAULTS_SOUGHT:
                    break
        faults += dict.fromkeys(found)

    def name_owners(self, drafts: list[Draft], model: type[Entry], faults: list[Fault]) -> None:
        """A formula gives a number, such as a region's, which is then the owner's name."""
        found: list[Fault] = []
        for draft in drafts if "owner" in model.model_fields else ():
            if not (
                isinstance(given := draft.keys.get("owner"), dict) and given.keys() & OF_A_SERIES
            ):
                continue
            with _noting(found):
                if (recipe := self._recipe(draft.keys.pop("owner"), draft, "owner")).terms:
                    raise InputError([Fault(f"{draft.entry}.owner", "cannot follow a series")])
                draft.keys["owner"] = f"{self._value(recipe, draft, 'owner'):.15g}"
        faults += dict.fromkeys(found)

    def _recipe(self, given: Any, draft: Draft, key: str) -> Recipe:
        place, faults = f"{draft.entry}.{key}", list[Fault]()
        if id(given) not in self._series:  # the rows of a table share it
            self._series[id(given)] = given, validated(Series, given, place, faults)
        if (series := self._series[id(given)][1]) is None:
            raise InputError(faults)
        if series.formula is None:
            return Recipe("x", (("x", self._term(series, draft, place)),))
        else:
            inputs = {
                name: own if isinstance(own, float) else self._term(own, draft, place)
                for name, own in series.inputs.items()
            }
            names = parsed(series.formula).names
            named = ((n, inputs[n] if n in inputs else draft.cell(NUMBER, n, place)) for n in names)
            return Recipe(series.formula, tuple(named), series.scale, series.offset)

    def _term(self, source: Source, draft: Draft, place: str) -> Term:
        headers = (
            (draft.cell(TEXT, named, place),) if (named := source.column_from) else source.columns
        )
        file = self.tables.series_file(source) if source.file or source.time else None
        return Term(source, file, headers or (LISTED,))

    def _read(self, terms: list[tuple[str, Term]]) -> None:
        headers: dict[SeriesFile, dict[str, None]] = {}
        for _, term in terms:
            if term.file:
                headers.setdefault(term.file, {}).update(dict.fromkeys(term.headers))
        faults: list[Fault] = []
        for file, own in headers.items():
            with _noting(faults):
                file.read(own)
        if faults:
            raise InputError(faults)
        lengths = {len(t.file.rows if t.file else t.source.values) for _, t in terms}
        if (known := self.period) and not known.has_dates:  # an event may bring a longer series
            known.rounds = max({*lengths, known.rounds or 0}) or None
        elif not known:
            dated = [file for file in headers if file.stamps]
            leading = {term.file for side, term in terms if side == "buyer" and term.file}
            self.period = Period(dated, leading, lengths, self._settings)

    def _key(self, recipe: Recipe) -> Any:
        assert self.period is not None
        return recipe, self.period.rounds, self.period.calendar, self._settings.timezone

    def _make_room(self, recipes: set[Recipe]) -> None:
        loaded, rounds = self.tables.loaded, (self.period and self.period.rounds) or 0
        new = sum(self._key(recipe) not in loaded for recipe in recipes)
        if new and (new + len(loaded)) * rounds > limits.SERIES_NUMBERS:
            raise InputError(
                f"{new + len(loaded):,} different series of {rounds:,} rounds are past the "
                f"limit of {limits.SERIES_NUMBERS:,} numbers in all cases; give a longer step, or "
                "a start and an end"
            )

    def _value(self, recipe: Recipe, draft: Draft, key: str) -> float | Series:
        if recipe.terms and (known := self.tables.loaded.get(self._key(recipe))):
            return known
        named = {n: self._numbers(own) if isinstance(own, Term) else own for n, own in recipe.named}
        arrays = {name: own for name, own in named.items() if isinstance(own, np.ndarray)}
        if len(set(map(len, arrays.values()))) > 1:
            rounds = (self.period and self.period.rounds) or 0
            named |= {name: np.resize(own, rounds) for name, own in arrays.items()}
        with np.errstate(all="ignore"):
            result = (
                recipe.scale * np.atleast_1d(parsed(recipe.formula).value(named)) + recipe.offset
            )
        if not (is_sound := np.abs(result) <= limits.MAGNITUDE).all():
            place = int(is_sound.argmin())
            problem = "has a number past the limit of 1e15"
            if not np.isfinite(result[place]):
                problem = "has a formula that gives no number, as a division by 0 does"
            where = ", ".join(filter(None, (draft.row, f"{draft.entry}.{key}")))
            raise InputError([Fault(where, problem + self._when(place) * bool(arrays))])
        if not arrays:
            return float(_rounded(result)[0])
        series = self.tables.loaded[self._key(recipe)] = Series(values=Numbers(_rounded(result)))
        return series

    def _when(self, place: int) -> str:
        calendar = self.period and self.period.calendar
        if calendar and calendar.start is not None:
            return f", at {in_words(calendar.edges[place], calendar.zone)}"
        return f", in round {place + 1:,}"

    def _numbers(self, term: Term) -> Floats:
        source, file, period = term.source, term.file, self.period
        assert period is not None
        if file is None or file.stamps is None:
            numbers = sum(map(file.undated, term.headers)) if file else source.numbers.array
            numbers = _fitted(np.asarray(numbers), source, period.rounds or 0)
        elif source.repeat or not (period.calendar and period.has_dates):
            problem = "cannot repeat" if source.repeat else "cannot join series that have none"
            advice = 'To take its rows as they come, add time = ""'
            raise InputError([Fault(file.name, f"has dates, so it {problem}. {advice}")])
        else:
            zone, calendar = period.zone_of(file), period.calendar
            numbers = np.asarray(
                sum(file.dated(h, zone, calendar, source.hold) for h in term.headers)
            )
        return source.scale * numbers + source.offset


def _fitted(numbers: Floats, source: Source, rounds: int) -> Floats:
    """A series with no dates. Listed values may be shorter than the period, and start over."""
    if len(numbers) == rounds:
        return numbers
    lengths = f"has {len(numbers):,} rows with no dates, and a pass has {rounds:,} rounds"
    if rounds % len(numbers):
        problem = (
            f"{lengths}, so they would drift apart; a series with no dates must fit a pass a whole "
            "number of times"
        )
    elif source.hold:
        return numbers.repeat(rounds // len(numbers))
    elif source.repeat or not source.file:
        return numbers
    else:
        problem = (
            f"{lengths}. Beside the file's name, add repeat = true "
            f"to start it over, or hold = true to keep each row for "
            f"{rounds // len(numbers):,} rounds"
        )
    raise InputError([Fault(source.file or LISTED, problem)])


@contextmanager
def _noting(faults: list[Fault]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults += error.faults
