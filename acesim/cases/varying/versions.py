"""The market at each joint value of the keys that vary, and what holds over all of them."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.base.errors import Fault, InputError, listing
from acesim.cases.events import Terms
from acesim.cases.varying.draw import Draw
from acesim.cases.varying.keys import Place, terms_at
from acesim.cases.varying.schedule import Schedule
from acesim.core.market import Market, set_terms
from acesim.core.needs import Need

# Up to so many versions are all kept, and traced into the round. More are made as needed.
FEW = 256
# What the engine and the rules settle once, and so must be alike in all versions.
SETTLED = {
    **dict.fromkeys(("measures", "tallies", "details"), "what is measured"),
    **dict.fromkeys(("state_count", "feature_count"), "the number of states"),
    "provides": "what the market provides",
    "discount": "the discount that rules are told",
    "horizon": "the horizon that rules are told",
}
THEORY = ("benchmarks", "references")  # which take one solution
NOTE = (
    "These keys vary: {}. Benchmarks are worked out for each value, as if all traders knew it, "
    "and averaged over {}."
)


class Versions:
    """A *version* is the market on the terms of one joint value, and is found by its number.

    Attributes:
        usual: the market at the usual values. Versions start as copies of it, so whatever a market
            settles only once, such as a grid around its benchmarks, is alike in all.
        kept: the versions that need not be made again.
    """

    def __init__(self, usual: Market, schedule: Schedule, history: tuple[Terms, ...]) -> None:
        self.usual, self._schedule = usual, schedule
        self.are_few = schedule.count <= FEW
        self.kept: dict[int, Market] = {}
        self._known = {} if self.are_few else _known_of(type(usual), repr(history))

    def __getitem__(self, number: int) -> Market:
        if number in self.kept:
            return self.kept[number]
        values = self._schedule.values(number)
        try:
            version = self._at(values)
        except InputError:
            for place, value in values.items():  # to name the one at fault, if one alone is
                self._at({place: value})
            raise
        if self.are_few:
            self.kept[number] = version
        return version

    def _at(self, values: Mapping[Place, float]) -> Market:
        version, usual = copy.copy(self.usual), self.usual
        try:
            set_terms(version, *terms_at(usual.parameters, usual.units, values))
            for name, words in SETTLED.items():
                if getattr(version, name, None) != getattr(usual, name, None):
                    raise InputError(f"{words} cannot change during a run")
        except InputError as error:
            problems = list(map(str, error.faults))
        except ValidationError as error:
            problems = [own["msg"].removeprefix("Value error, ") for own in error.errors()]
        else:
            return version
        raise InputError(Fault(f"with {self._listed(values)}", own) for own in problems)

    def _listed(self, values: Mapping[Place, float]) -> str:
        return listing(f"{at.dotted(self.usual.units)} = {own:g}" for at, own in values.items())

    def in_words(self, number: int, places: Collection[Place] | None = None) -> str:
        values = self._schedule.values(number).items()
        return self._listed({at: own for at, own in values if places is None or at in places})

    def of_each(self, method: str, numbers: Iterable[int] | None = None) -> list[Any]:
        numbers = list(range(self._schedule.count) if numbers is None else numbers)
        for number in (own for own in numbers if (method, own) not in self._known):
            version = self[number]
            for name in THEORY if method in THEORY else [method]:
                self._known[name, number] = getattr(version, name)()
        return [self._known[method, number] for number in numbers]

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        if "bounds" not in self._known:
            traders = len(self.usual.traders)
            found = [
                [np.full(traders, end, float) for end in own]
                for own in self.of_each("payoff_bounds")
            ]
            self._known["bounds"] = np.min(found, axis=0)[0], np.max(found, axis=0)[1]
        return self._known["bounds"]

    def expected(self, need: Need, context: int) -> Array:
        """Given what each trader sees. A whole number, such as an action, must follow from that."""
        facts = np.array(self.of_each(need.name))
        found = facts[0].copy()
        for place, trader in enumerate(() if (facts == found).all() else self.usual.traders):
            chances = self._schedule.chances_given(self._schedule.levels_seen(place, context))
            possible = facts[chances > 0, place]
            if need.dtype is not float and (possible != possible[0]).any():
                raise InputError(
                    f'{need.words} of "{trader.name}" changes with a key that it does not observe; '
                    "choose another rule"
                )
            mean = np.tensordot(chances, facts[:, place], 1)
            found[place] = mean if need.dtype is float else possible[0]
        return found

    def expected_payoffs(self, actions: Integers, trader: int, number: int) -> Floats:
        """Foregone ones, given what a trader can know of this joint value. For a picture."""
        known, levels = self._schedule.known_to(trader), self._schedule.levels(number)
        chances = self._schedule.chances_given({place: levels[place] for place in known})
        if np.count_nonzero(chances) > FEW:
            sample = chances.cumsum().searchsorted(np.random.default_rng(0).random(FEW))
            chances = np.bincount(sample) / FEW
        numbers = np.flatnonzero(chances).tolist()
        payoffs = [self[own].foregone_payoffs(actions) for own in numbers]
        return np.tensordot(chances[numbers], payoffs, 1)

    def mean(self, method: str, rounds: range | None = None) -> Any:
        (numbers,) = (chances := self._schedule.chances(rounds)).nonzero()
        return mean_of(self.of_each(method, numbers.tolist()), chances[numbers].tolist())

    def references_over(self, rounds: range) -> Any:
        if self.usual.period == 1:
            return self.mean("references", rounds)
        # The market follows series of its own, which go together with any others round by round.
        stretches = [(rounds, 1.0)]
        if self._schedule.period > 1:
            period = max(self.usual.period, self._schedule.period)
            alike = (rounds[first::period] for first in range(min(period, len(rounds))))
            stretches = [(range(own[0], own[0] + 1), len(own) / len(rounds)) for own in alike]
        parts, shares = [], []
        for own, share in stretches:
            for number in np.flatnonzero(chances := self._schedule.chances(own)).tolist():
                parts.append(self[number].references_over(own))
                shares.append(share * chances[number])
        return mean_of(parts, shares)

    def at_the_ends(self, method: str, learners: Bools) -> dict[int, list[Any]]:
        """With every key at its lowest, and at its highest."""
        ends = sorted({0, self._schedule.count - 1})
        return {own: list(getattr(self[own], method)(learners)) for own in ends}

    def notes(self, learners: Bools) -> list[str]:
        found, notes = self.at_the_ends("notes", learners), []
        if self._schedule.count > 1:
            varying = self._schedule.now
            kinds = {"the draws" if isinstance(v, Draw) else "the rounds" for v in varying.values()}
            keys = listing(dict.fromkeys(place.key for place in varying))
            notes.append(NOTE.format(keys, " and ".join(sorted(kinds))))
        for number, own in found.items():
            for note in own:
                is_general = all(note in others for others in found.values())
                notes.append(note if is_general else f"With {self.in_words(number)}: {note}")
        return list(dict.fromkeys(notes))


@lru_cache(4)
def _known_of(kind: type[Market], terms: str) -> dict[Any, Any]:
    """A job builds its market many times, and thousands of versions take seconds to solve."""
    return {}


def mean_of(values: Sequence[Any], shares: Sequence[float]) -> Any:
    """Of JSON values, number by number. What is not alike in all, and has no mean, is None."""
    first = values[0]
    if all(own == first for own in values):
        return first
    if all(isinstance(own, dict) for own in values):
        return {key: mean_of([own.get(key) for own in values], shares) for key in first}
    if all(isinstance(own, list) and len(own) == len(first) for own in values):
        return [mean_of(column, shares) for column in zip(*values, strict=True)]
    if all(isinstance(own, int | float) and not isinstance(own, bool) for own in values):
        return float(f"{np.dot(values, shares):.12g}")
    return None
