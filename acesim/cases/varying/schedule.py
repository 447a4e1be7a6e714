"""Which value each key that varies has, in each run and round, and who sees it."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats, Integers
from acesim.base.errors import Fault, InputError, listing
from acesim.cases.varying.draw import Draw
from acesim.cases.varying.keys import Place, Varying, levels_of, part_of, places_in
from acesim.core.market import Market
from acesim.inputs.series import Series
from acesim.kernels.draws import Draws
from acesim.kernels.steps import copy, step

NOBODY, EVERYONE = -2, -1


@step
def _renew(fresh: Floats, luck: Floats, persistence: Floats, quantiles: Floats) -> None:
    for row, chance in enumerate(persistence):
        for run in range(quantiles.shape[1]):
            new, old = fresh[row, run], quantiles[row, run]
            quantiles[row, run] = old if luck[row, run] < chance else new


@step
def _look_up(round: int, quantiles: Floats, tables: Any, found: Any) -> None:
    """Row by row, add its level's part of the number of the joint value, and of the contexts."""
    (rows, numbers, levels, by_phase), (values, joint, seen) = tables, found
    played = max(round - 1, 0)
    joint[:], seen[:] = by_phase[played % len(by_phase)], 0
    for row in range(len(rows)):
        start, count, is_drawn, stride, viewer, seen_stride = rows[row]
        first, end = (0, len(seen)) if viewer == EVERYONE else (max(viewer, 0), viewer + 1)
        for run in range(len(joint)):
            place = start + (int(quantiles[row, run] * count) if is_drawn else played % count)
            values[row, run] = numbers[place]
            joint[run] += stride * levels[place]
            for trader in range(first, end):
                seen[trader, run] += seen_stride * levels[place]


def _manner(draw: Draw, place: Place) -> tuple[float, int]:
    """Its persistence, and how many of its values are told apart by those who see it."""
    is_seen = place.unit is not None if draw.observed is None else draw.observed
    return draw.persistence, len(np.unique(draw.numbers)) if is_seen else 1


class Schedule:
    """For one set of terms. It has a row for each place that varies at any time in a run.

    A *joint value* has a number for every key that varies, but those that the market reads live.
    They are numbered with the series first, and then each draw as a digit.

    Args:
        ever: each such place with its first draw, or else a series. Events keep to these.

    Attributes:
        blocks: the rows of each key: one for a key of the market, or one for each unit.
        count: the number of joint values.
        contexts: the most contexts that the draws give any one trader.
    """

    def __init__(
        self, market: Market, ever: Mapping[Place, Varying], live: Collection[str]
    ) -> None:
        self._market_units, self._owners = market.units, market.owners
        self.now = places_in(market.parameters, market.units)
        self._refuse_changes(ever)
        places = self._lay_out([*ever, *map(_first_place, live)])
        given = [_at(market, place) for place in places]
        found = [np.unique(levels_of(own), return_inverse=True) for own in given]
        varied = [r for r, own in enumerate(places) if own in self.now and own.key not in live]
        self._series = {places[r]: given[r] for r in varied if isinstance(given[r], Series)}
        self._draws = {places[r]: found[r] for r in varied if isinstance(given[r], Draw)}
        self.period = math.lcm(*(len(own.values) for own in given if isinstance(own, Series)))
        self._count_joint_values()

        rows = np.zeros((len(places), 6), np.int64)
        rows[:, 1] = [len(levels) for _, levels in found]
        rows[:, 0] = rows[:, 1].cumsum() - rows[:, 1]
        rows[:, 2], rows[:, 4] = [isinstance(own, Draw) for own in given], NOBODY
        self._persistence, stride = np.zeros(len(places)), 1
        self._seen: dict[Place, tuple[int, int, Floats]] = {}  # viewer, stride and chances
        counts = np.ones(len(market.traders), object)
        for row, (place, (values, _)) in enumerate(zip(places, found, strict=True)):
            if place in self._draws:
                rows[row, 3], stride = stride, stride * len(values)
            if not isinstance(draw := ever.get(place), Draw):
                continue
            self._persistence[row], told_apart = _manner(draw, place)
            if told_apart > 1:  # the market's rows come first, so all have one stride for those
                viewer = EVERYONE if place.unit is None else int(market.owners[place.unit])
                chances = np.unique(draw.numbers, return_counts=True)[1] / len(draw.numbers)
                # A run that keeps its first draw spends all its rounds with it.
                self._seen[place] = viewer, counts[viewer], chances ** (draw.persistence < 1)
                rows[row, 4:] = viewer, counts[viewer] * isinstance(given[row], Draw)
                counts[slice(None) if viewer == EVERYONE else viewer] *= told_apart
                self._refuse_past_the_contexts(counts[viewer], place)
        self.contexts = int(counts.max())
        numbers = np.concatenate([values[levels] for values, levels in found])
        levels = np.concatenate([levels for _, levels in found]).astype(np.int64)
        self._tables = rows, numbers, levels, self._by_phase * len(self._chances)

    def _refuse_changes(self, ever: Mapping[Place, Varying]) -> None:
        for place, own in self.now.items():
            first = ever.get(place)
            if isinstance(own, Draw) and not (
                isinstance(first, Draw) and _manner(own, place) == _manner(first, place)
            ):
                problem = (
                    "must keep its persistence, whether it is observed and, if it is, its number "
                    "of levels, for the whole run"
                )
                raise InputError([Fault(place.dotted(self._market_units), problem)])

    def _lay_out(self, varied: Sequence[Place]) -> list[Place]:
        places: list[Place] = []
        self.blocks: dict[str, slice] = {}
        for own in sorted(varied, key=lambda place: place.unit is not None):
            if own.key not in self.blocks:
                units = [None] if own.unit is None else range(len(self._market_units))
                self.blocks[own.key] = slice(len(places), len(places) + len(units))
                places += [Place(unit, own.path) for unit in units]
        return places

    def _count_joint_values(self) -> None:
        columns = [np.resize(levels_of(own), self.period) for own in self._series.values()]
        table = np.column_stack(columns) if columns else np.empty((1, 0))
        self._in_series, by_phase = np.unique(table, axis=0, return_inverse=True)
        self._by_phase = by_phase.ravel().astype(np.int64)
        self.count = len(self._in_series) * math.prod(len(v) for v, _ in self._draws.values())
        if self.count > limits.JOINT_VALUES:
            names = [own.dotted(self._market_units) for own in (*self._series, *self._draws)]
            count = f"{self.count:,}" if self.count < 10**12 else "over a trillion"
            raise InputError(
                f"the keys that vary ({listing(names)}) have {count} joint values, and the market "
                f"is set up for each; the limit is {limits.JOINT_VALUES:,}. Give a draw fewer "
                "levels, draw for fewer traders, or round a series"
            )
        self._chances: Floats = np.ones(1)
        for _, levels in self._draws.values():
            self._chances = np.outer(np.bincount(levels) / len(levels), self._chances).ravel()

    def _refuse_past_the_contexts(self, count: int, place: Place) -> None:
        if count > limits.CONTEXTS:
            problem = (
                f"lets a trader tell {count:,} values apart, and it learns in each; the limit is "
                f"{limits.CONTEXTS:,}. Give fewer levels, or observed = false"
            )
            raise InputError([Fault(place.dotted(self._market_units), problem)])

    def levels(self, number: Any) -> dict[Place, Any]:
        """Of each draw in a joint value, or in an array of them."""
        levels = {}
        for place, (values, _) in self._draws.items():
            number, levels[place] = divmod(number, len(values))
        return levels

    def values(self, number: int) -> dict[Place, float]:
        """One joint value."""
        row, levels = self._in_series[number // len(self._chances)], self.levels(number).items()
        drawn = {place: float(self._draws[place][0][level]) for place, level in levels}
        return dict(zip(self._series, row.tolist(), strict=True)) | drawn

    def chances(self, rounds: range | None = None) -> Floats:
        """Of each joint value, over these rounds or a whole pass."""
        rounds, period = rounds or range(1, self.period + 1), len(self._by_phase)
        passes, rest = divmod(len(rounds), period)
        visits = passes + ((np.arange(period) - rounds.start + 1) % period < rest)
        return np.outer(np.bincount(self._by_phase, visits) / len(rounds), self._chances).ravel()

    def _seen_by(self, trader: int) -> list[tuple[Place, int, Floats]]:
        return [(p, *own[1:]) for p, own in self._seen.items() if own[0] in (trader, EVERYONE)]

    def share(self, trader: int, context: int) -> float:
        """Of a run's rounds, that the trader can expect in this context; 0 if it has no such."""
        seen = self._seen_by(trader)
        exists = context < math.prod(len(chances) for *_, chances in seen)
        return exists * math.prod(own[context // stride % len(own)] for _, stride, own in seen)

    def levels_seen(self, trader: int, context: int) -> dict[Place, int]:
        return {place: context // stride % len(own) for place, stride, own in self._seen_by(trader)}

    def known_to(self, trader: int) -> list[Place]:
        """The draws that it sees, or that hold for a whole run."""
        seen = self.levels_seen(trader, 0)
        return [own for own in self._draws if own in seen or self.now[own].persistence == 1]  # type: ignore[union-attr]

    def chances_given(self, known: Mapping[Place, int]) -> Floats:
        """Of each joint value, given the levels of some draws."""
        chances = self.chances()
        for place, levels in self.levels(np.arange(self.count)).items():
            chances *= levels == known.get(place, levels)
        return chances / chances.sum()

    def draw(self, random: Draws, quantiles: Floats, afresh: bool = False) -> None:
        """Steps. A draw depends on its key and unit, and not on what else is drawn."""
        for key, rows in self.blocks.items():
            own, persistence = quantiles[rows], self._persistence[rows]
            fresh = random.common.uniform(f"key {key}", len(own))[0]
            if afresh or not persistence.any():
                copy(fresh, own)
            else:
                luck = random.common.uniform(f"key {key}/kept", len(own))[0]
                _renew(fresh, luck, persistence, own)

    def look_up(self, round: int, quantiles: Floats, *found: Floats | Integers) -> None:
        """A step that finds values[rows, runs], joint[runs] and the contexts, [traders, runs]."""
        _look_up(round, quantiles, self._tables, found)


def _first_place(key: str) -> Place:
    first, *rest = key.split(".")
    return Place(None, tuple(rest)) if first == "market" else Place(0, (first, *rest))


def _at(market: Market, place: Place) -> Any:
    """NaN for a unit that has no number there."""
    keys = market.parameters if place.unit is None else market.units[place.unit].keys
    found = reduce(part_of, place.path, keys)
    return found if isinstance(found, Varying | float | int) else math.nan
