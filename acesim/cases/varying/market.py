"""A market whose keys vary, made of one ordinary market for each joint value."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from types import MethodType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.cases.events import Terms
from acesim.cases.varying.draw import Draw
from acesim.cases.varying.keys import Place, Varying, places_in, terms_at, usual_value
from acesim.cases.varying.schedule import Schedule
from acesim.cases.varying.versions import Versions
from acesim.core import state
from acesim.core.actions import Actions
from acesim.core.market import Assumption, Market, Outcome, Unit, set_terms, shape_of, takes_wanted
from acesim.core.needs import Need
from acesim.kernels import steps
from acesim.kernels.numbering import combined, mark_in_use, pick
from acesim.kernels.steps import Program, compiled, in_python, is_compiled, is_tracing, step, when

BYTES_KEPT = 200_000_000  # of versions, where there are many
DESCRIPTIONS = ("name", *inspect.get_annotations(Market))

Results = Callable[[Market], Iterable[Any]]


@step
def _by_trader(values: Floats, pairs: Integers, weights: Floats, out: Floats) -> None:
    """A trader with several units has their mean, and one with none NaN."""
    for target in pairs[:, 1]:
        out[target] = 0.0
    for pair, weight in enumerate(weights):
        for run in range(out.shape[1]):
            out[pairs[pair, 1], run] += weight * values[pairs[pair, 0], run]


class VaryingMarket(Market):
    """Stands in for a market, so that neither that market nor the engine knows that keys vary.

    Its `parameters` and `units` hold the draws and series. Each of its `versions` that is in use
    plays all the runs, from a copy of the state. Each run then keeps the results and the state of
    its own version.

    Attributes:
        usual: the market at the usual values, which has any attribute that is not found here.
        version_numbers: [runs], those of the latest round.
    """

    usual: Market
    version_numbers: Integers
    _quantiles: Floats
    _values: Floats
    _seen: Integers
    _runs: Integers | None = None  # those for which the versions in `_playing` were started
    _room = 0  # how many versions are kept, where there are many
    _context = 0  # of the rule to which it is being introduced

    def __init__(
        self,
        kind: type[Market],
        parameters: Any,
        units: Sequence[Unit],
        ever: Mapping[Place, Varying],
    ) -> None:
        self._kind, self._ever = kind, ever
        self.parameters, self.units = parameters, tuple(units)
        self._first_terms = parameters, self.units
        self.usual = usual = kind(*self._usual_terms())
        self.traders, self.owners = usual.traders, usual.owners
        self.actions, self.action_counts = self.prepare(), usual.action_counts

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "usual":
            raise AttributeError(name)
        for need in self.usual.provides:
            if need.name == name:
                method = partial(VaryingMarket._provide, need=need)
                return MethodType(compiled(method), self)
        return getattr(self.usual, name)

    def _usual_terms(self) -> Terms:
        found = places_in(self.parameters, self.units).items()
        values = {at: usual_value(own) for at, own in found if at.key not in self._kind.live_keys}
        return terms_at(self.parameters, self.units, values)

    def prepare(self) -> Sequence[Actions]:
        self.schedule = schedule = Schedule(self, self._ever, self._kind.live_keys)
        if hasattr(self, "versions"):
            self.usual = copy.copy(self.usual)
            set_terms(self.usual, *self._usual_terms())
        usual = self.usual
        vars(self).update({n: getattr(usual, n) for n in DESCRIPTIONS if hasattr(usual, n)})
        self.period = max(usual.period, schedule.period)
        self.context_shares = self._shares(range(len(self.traders)))
        self._name_the_draws()
        self.versions = Versions(
            usual, schedule, (self._first_terms, (self.parameters, self.units))
        )
        self._playing: dict[int, Market] = {}
        if hasattr(self, "_clock"):
            self._look_up()
            self._start_those_traced()
        return usual.actions

    def _shares(self, traders: Iterable[int]) -> list[float]:
        contexts, share = range(self.schedule.contexts), self.schedule.share
        seen = [max(share(trader, own) for trader in traders) for own in contexts]
        return np.kron(self.usual.context_shares, seen).tolist()

    def _name_the_draws(self) -> None:
        """Each key that is drawn is a further detail of the traders that it concerns."""
        names: dict[str, int] = {}
        pairs, traders = [], len(self.traders)
        for place in (place for place, own in self._ever.items() if isinstance(own, Draw)):
            first = traders * names.setdefault(place.key, len(names))
            row = self.schedule.blocks[place.key].start + (place.unit or 0)
            concerned = range(traders) if place.unit is None else [self.owners[place.unit]]
            pairs += [(row, first + trader) for trader in concerned]
        self._pairs = np.array(pairs, np.int64).reshape(-1, 2)
        self._weights = 1 / np.bincount(self._pairs[:, 1])[self._pairs[:, 1]]
        self.details += tuple(f"drawn_{key.replace('.', '_')}" for key in names)

    def setup(self) -> None:
        """The draws of round 0 are the ones that persist into round 1, and that set state up."""
        rows = max(own.stop for own in self.schedule.blocks.values())
        for name, shape in (("_quantiles", rows), ("_values", rows)):
            self.state(name, shape)
        for name, shape in (("version_numbers", ()), ("_seen", len(self.traders))):
            self.state(name, shape, dtype=np.int64)
        self._catch_up()
        self._take_over()
        first = self._started(int(self.version_numbers[0]))
        if any(own.stays for own in first._declared.values()):
            raise InputError(f'no key of a "{self.name}" can vary, since it has state that stays')
        self._declared |= first._declared
        self._shared = list(first._declared)
        vars(self).update(state.saved(first))
        for number in np.unique(self.version_numbers).tolist():
            self._keep_state(self._started(number), number)
        self._start_those_traced()

    def _start_those_traced(self) -> None:
        """A market's `setup` must not be traced."""
        self._take_over()
        for number in range(self.schedule.count if self.versions.are_few else 0):
            self._started(number)

    def _catch_up(self) -> None:
        """A picture starts a market in a later round, whose draws may have persisted since 0."""
        round, self._clock.round = self._clock.round, 0
        self._draw(afresh=True)
        if round > 1:
            with steps.tracing() as trace:
                self._clock.advance()
                self._draw()
            Program(trace).repeat(self._clock.now, steps.cell(round - 1))
        self._clock.round = round

    def _draw(self, afresh: bool = False) -> None:
        self.schedule.draw(self.random, self._quantiles, afresh)
        self._look_up()

    def _look_up(self) -> None:
        self.schedule.look_up(
            self.round, self._quantiles, self._values, self.version_numbers, self._seen
        )

    def _take_over(self) -> None:
        """Until it begins a round, a fork follows the versions of the market that it came from."""
        if self._runs is not self._clock.runs:
            self._runs, self._playing = self._clock.runs, {}

    def _started(self, number: int) -> Market:
        is_own = self._runs is self._clock.runs
        if is_own and number in self._playing:
            return self._playing[number]
        version = self._playing.get(number) or self.versions[number]
        if hasattr(version, "_clock"):
            version = state.fork(version, self._clock, np.zeros(self.runs, np.int64))
        else:
            version._clock, version._declared, version.random = self._clock, {}, self.random
            self._give_live(version)
            version.setup()
            self.versions.kept[number] = version
        if is_own:
            self._playing[number] = version
        return version

    def _give_live(self, version: Market) -> None:
        blocks = self.schedule.blocks
        version.live = {key: self._values[blocks[key]] for key in self._kind.live_keys}

    def _ready(self, number: int) -> Market:
        """With a copy of the state of all runs."""
        version = self._started(number)
        self._give_live(version)
        for name in self._shared:
            own = getattr(self, name)
            if own.dtype != object and is_compiled(version.clear):
                steps.copy(own, getattr(version, name))
            else:
                setattr(version, name, copy.deepcopy(own) if own.dtype == object else own.copy())
        return version

    def _keep(self, given: Any, number: int, target: Array, run_axis: int = -1) -> None:
        """The results of the runs that have this joint value."""
        if not is_tracing():
            later_axes = (1,) * (target.ndim - 1 - run_axis % target.ndim)
            np.copyto(
                target, given, "unsafe", (self.version_numbers == number).reshape(-1, *later_axes)
            )
        elif target.size:
            given, rows = np.asarray(given), (-1, self.runs)
            if given.shape != target.shape or not given.flags.c_contiguous:
                whole = np.empty(target.shape, given.dtype)
                steps.copy(given, whole if whole.ndim > 1 else whole[None])
                given = whole
            pick(given.reshape(rows), self.version_numbers[None], number, target.reshape(rows))

    def _keep_state(self, version: Market, number: int) -> None:
        for name in self._shared:
            axis = self._declared[name].run_axis
            self._keep(getattr(version, name), number, getattr(self, name), axis)

    def _can_trace(self, method: str) -> bool:
        declared = (self._declared[name] for name in self._shared)
        is_plain = all(
            own.run_axis == own.initial.ndim - 1 and own.initial.dtype != object for own in declared
        )
        return is_plain and is_compiled(getattr(self.usual, method))

    def _each_run(self, method: str, results: Results, *targets: Array, changes: bool) -> None:
        """Fill the targets with the `results` of a method, which perhaps `changes` the state."""
        programs: WeakKeyDictionary[Market, Program] = WeakKeyDictionary()

        def play(number: int) -> None:
            version = self._ready(number)
            for given, target in zip(results(version), targets, strict=True):
                self._keep(given, number, target)
            if changes:
                self._keep_state(version, number)

        def replay(number: int) -> None:
            if (version := self._started(number)) not in programs:
                with steps.tracing() as trace:
                    play(number)
                programs[version] = Program(trace)
            programs[version].play()

        def those_in_use(work: Callable[[int], None]) -> None:
            for number in sorted(set(self.version_numbers.tolist())):
                work(number)

        if not (is_tracing() and self._can_trace(method)):
            in_python(those_in_use, play)
        elif not self.versions.are_few:
            in_python(those_in_use, replay)
        else:
            mark_in_use(
                self.version_numbers, in_use := np.empty((self.schedule.count, 1), np.int64)
            )
            for number, own in enumerate(in_use):
                with when(own):
                    play(number)

    def _make_room(self) -> None:
        """The earliest are kept: each pass through a series would push out the latest in turn."""
        kept = self.versions.kept
        if kept and not self._room:
            rows = (
                len(self.tallies) + len(self.traders) * len(self.details) + self.action_counts.sum()
            )
            each = _bytes_of(next(iter(kept.values()))) + 16 * rows * self.runs
            self._room = 1 + BYTES_KEPT // each
        for own in (kept, self._playing):
            while len(own) > self._room:
                own.popitem()

    @compiled
    def begin_round(self) -> Bools | None:
        self._take_over()
        self._draw()
        if not self.versions.are_few:
            in_python(self._make_room)
        if self._kind.begin_round is Market.begin_round:
            return None
        taking_part = np.ones(self._seen.shape, bool)

        def begin(version: Market) -> list[Any]:
            return [np.ones_like(taking_part) if (own := version.begin_round()) is None else own]

        self._each_run("begin_round", begin, taking_part, changes=True)
        return taking_part

    @compiled
    def context(self) -> Integers:
        if len(self.usual.context_shares) == 1:
            return self._seen
        own = np.zeros_like(self._seen)
        self._each_run("context", lambda version: [version.context()], own, changes=False)
        return combined(own, self.schedule.contexts, self._seen)

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        payoffs, tallies = np.zeros(actions.shape), np.zeros((len(self.tallies), self.runs))
        details, own = np.full((len(self.details), *actions.shape), np.nan), len(self.usual.details)
        terminated, truncated, never = np.zeros((3, self.runs), bool)

        def clear(version: Market) -> Iterator[Any]:
            found = version.clear(_given(actions))
            yield from (found.payoffs, found.tallies if self.tallies else tallies)
            yield found.payoffs[None] if found.details is None else found.details
            yield from (never if f is None else f for f in (found.terminated, found.truncated))

        targets = payoffs, tallies, details[:own], terminated, truncated
        self._each_run("clear", clear, *targets, changes=True)
        if len(self._pairs):
            _by_trader(
                self._values, self._pairs, self._weights, details[own:].reshape(-1, self.runs)
            )
        return Outcome(payoffs, tallies, details, terminated, truncated)

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        payoffs = np.zeros(shape_of(Need.FOREGONE_PAYOFFS, self))
        more = [wanted] * takes_wanted(self._kind)

        def work_out(version: Market) -> list[Floats]:
            return [version.foregone_payoffs(_given(actions), *more)]

        self._each_run("foregone_payoffs", work_out, payoffs, changes=False)
        return payoffs

    @compiled
    def restart(self, runs: Bools) -> None:
        self._each_run("restart", lambda own: own.restart(_given(runs)) or (), changes=True)  # type: ignore[func-returns-value]

    def _provide(self, need: Need) -> Array:
        if need.known == "start":
            return self.versions.expected(need, self._context)
        found: Array = np.zeros(shape_of(need, self), need.dtype)
        self._each_run(need.name, lambda own: [getattr(own, need.name)()], found, changes=False)
        return found

    @property
    def present(self) -> Market:
        """The version of the first run, in the latest round."""
        return self._ready(int(self.version_numbers[0]))

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        return self.versions.payoff_bounds()

    def price_range(self) -> tuple[float, float]:
        lows, highs = zip(*self.versions.of_each("price_range"), strict=True)
        return min(lows), max(highs)

    def benchmarks(self) -> dict[str, Any]:
        found = self.versions.mean("benchmarks")
        if self.usual.period > 1 and self.schedule.period > 1:  # the series go together
            return found | self.references().get(self.theory, {})
        return found

    def references(self) -> dict[str, dict[str, float | None]]:
        return self.references_over(range(1, self.period + 1))

    def references_over(self, rounds: range) -> dict[str, dict[str, float | None]]:
        return {name: own for name, own in self.versions.references_over(rounds).items() if own}

    def check(self, learners: Bools) -> Iterable[Fault]:
        return dict.fromkeys(chain(*self.versions.at_the_ends("check", learners).values()))

    def notes(self, learners: Bools) -> list[str]:
        return self.versions.notes(learners)

    def assumptions(self) -> list[Assumption]:
        varied = {place.path[0] for place in self._ever}
        return [own for own in self.usual.assumptions() if own.key not in varied]

    def without(self, unit: Unit) -> Unit:
        return self.usual.without(unit)


def _given(array: Array) -> Array:
    """Python code may keep or change what it is given."""
    return array if is_tracing() else array.copy()


def _bytes_of(thing: Any, depth: int = 3) -> int:
    """A guess, from the arrays that it holds."""
    if isinstance(thing, np.ndarray):
        return thing.nbytes
    parts = thing if isinstance(thing, list | tuple) else getattr(thing, "__dict__", {}).values()
    return 100 + sum(_bytes_of(own, depth - 1) for own in (parts if depth else ()))


def in_context(market: Market, traders: Sequence[int], context: int) -> Market:
    """The market as it is to be introduced to the rule of these traders in one context."""
    if not isinstance(market, VaryingMarket):
        return market
    twin = copy.copy(market)
    twin.context_shares, twin._context = market._shares(traders), context % market.schedule.contexts
    return twin


def by_run(market: Market, key: str) -> Floats | None:
    """A key of the market in the round that has begun, as [runs], or None if it is always 0."""
    if isinstance(own := getattr(market.parameters, key), Varying):
        assert isinstance(market, VaryingMarket)
        return market._values[market.schedule.blocks[f"market.{key}"].start]
    return np.full(market.runs, own, float) if own else None


def present(market: Market) -> Market:
    """The market on the terms of the first run's latest round."""
    return market.present if isinstance(market, VaryingMarket) else market
