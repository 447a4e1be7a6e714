"""One run of a scenario as a Mesa model."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import repeat
from operator import attrgetter, index, setitem
from types import EllipsisType
from typing import Any

import mesa
import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.errors import ContractError, Fault, InputError, suggestion
from acesim.cases.varying.keys import varying_in
from acesim.cases.varying.market import present
from acesim.core.actions import Actions
from acesim.core.market import Market, Outcome, Unit
from acesim.core.measures import Measure
from acesim.core.naming import finder
from acesim.core.needs import Need
from acesim.engine import regret
from acesim.engine.batch import Batch
from acesim.inputs.series import lengths_in
from acesim.scenario.files import ScenarioLike, as_scenario
from acesim.scenario.varying import validated_terms

# Every trader has these, so that one reporter serves both sides.
USUAL_KEYS = ("cost", "value", "capacity")

Payoff = float | Callable[[float], float]
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator


class Trader(mesa.Agent):  # type: ignore[misc]
    """A trader whose `choose` and `learn` go to its rule. Override either, or `step`.

    Attributes:
        name, side, rule: as in the scenario.
        cost, value, capacity, and its entry's other keys: setting one between steps moves the
            trader's offers and the benchmarks, and keeps what it has learned. The first three are
            None where the trader has no such key. An owner of several units has a dict by unit.
        offer, quantity, profit: what came of the last round; in general, the market's `details`.
        regret: over the latest `average_last` rounds, for a learner, under `regret = true`.
    """

    name: str
    side: str
    rule: str
    regret = math.nan
    _keys: frozenset[str] = frozenset()

    def __init__(self, model: "MarketModel") -> None:
        position = model._position
        if position is None:
            raise InputError(
                "traders cannot be added to a running MarketModel. List the trader in the "
                "scenario with capacity = 0, and raise its capacity when it should enter"
            )
        super().__init__(model)
        facts = model.market.traders[position]
        self.position = position
        self.name, self.side, self.rule = facts.name, facts.side, facts.rule
        self.__dict__.update(dict.fromkeys(model.market.details, math.nan))
        declared = model.market.sides[self.side].model_fields.keys() - {"name", "count"}
        self._keys = frozenset({*USUAL_KEYS, *declared})

    def __getattr__(self, key: str) -> Any:
        if key not in self._keys:
            return object.__getattribute__(self, key)  # for the usual error
        market = present(self.model.market)
        values = {
            market.units[unit].name: market.live[key].item(unit)
            if key in market.live_keys
            else getattr(market.units[unit].keys, key, None)
            for unit in market.traders[self.position].units
        }
        return values if len(values) > 1 else next(iter(values.values()))

    def __setattr__(self, key: str, value: Any) -> None:
        if key in self._keys:
            self.change(**{key: value})
        else:
            super().__setattr__(key, value)

    def choose(self) -> int:
        """This round's action, as a position in `actions`: by default, what the rule proposes."""
        return self.model._proposals[self.position]

    def learn(self, payoff: Payoff | None = None) -> None:
        """Let the rule learn from this round: from `payoff`, if given, in place of the market's.

        `payoff` is a number, or a function of the market's payoff. A rule that also weighs what
        the other actions would have paid needs the function, which is applied to those too.

        A rule learns for all its traders at once, after every trader has been asked.
        """
        model = self.model
        is_number = payoff is not None and not callable(payoff)
        if (
            is_number
            and self._weighs_foregone
            and payoff != model.outcome.payoffs[self.position, 0]
        ):
            raise InputError(
                f'the rule "{self.rule}" of "{self.name}" weighs what every action would have '
                "paid, and one number says nothing of the actions that were not played. Give "
                "a function of the payoff, as in learn(payoff=lambda profit: 0.8 * profit)"
            )
        model._lessons[self.position] = payoff

    @property
    def _weighs_foregone(self) -> bool:
        return Need.FOREGONE_PAYOFFS in self.model.batch.rule_of(self.position)[0].given

    @property
    def action(self) -> int | None:
        """The position, in `actions`, of what it last played."""
        return self.model.batch.round.actions.item(self.position) if self.model.round else None

    @property
    def units(self) -> dict[str, Unit]:
        market = self.model.market
        return {market.units[u].name: market.units[u] for u in market.traders[self.position].units}

    @property
    def actions(self) -> Actions:
        return present(self.model.market).actions[self.position]

    @property
    def probabilities(self) -> Floats | None:
        """The chance of each of its actions under its rule, if the rule gives them."""
        return self.model.probabilities[self.position]

    @property
    def description(self) -> str | None:
        """What it has learned, in readable form, if its rule can say."""
        rule, row = self.model.batch.rule_of(self.position)
        return rule.describe(row, 0)

    def change(self, unit: str | None = None, **keys: Any) -> None:
        """Set keys of the trader's entry, such as `span`. What it has learned is kept.

        An owner of several units names the `unit`.
        """
        if self.model.traders.get(self.name) is not self:
            raise InputError(f'"{self.name}" has left the market')
        if fixed := {"name", "rule", "count", "owner"}.intersection(keys):
            raise InputError(f"a trader's {fixed.pop()} cannot change during a run")
        units = self.units
        name = next(iter(units)) if unit is None and len(units) == 1 else unit
        if name not in units:
            hint = suggestion(name or "", units)
            raise InputError(f'name a unit of "{self.name}", as in change(unit=...); {hint}')
        old, faults = units[name], list[Fault]()
        changed = validated_terms(type(old.keys), dict(old.keys) | keys, self.name, faults)
        if changed is None:
            raise InputError(faults)
        if any(path[0] in keys for path, _ in varying_in(changed)):
            raise InputError("a key cannot be set to vary during a run; do so with [[events]]")
        if 0 in lengths_in([vars(changed)]):
            raise InputError("during a run, give a series as its values, not as a file or formula")
        place = self.model.market.units.index(old)
        self.model._replace_units({place: replace(old, keys=changed)})

    def remove(self) -> None:
        """Take the trader out of the market."""
        model = self.model
        if model.traders.get(self.name) is self:
            market = model.market
            owned = market.traders[self.position].units
            model._replace_units({unit: market.without(market.units[unit]) for unit in owned})
            del model.traders[self.name]
        super().remove()


TraderClass = type[Trader] | Mapping[str, type[Trader]]


def classes_by_trader(market: Market, classes: TraderClass) -> dict[str, type[Trader]]:
    """From one class for all, or from a dict by trader, entry or side."""
    for kind in classes.values() if isinstance(classes, Mapping) else [classes]:
        if not (isinstance(kind, type) and issubclass(kind, Trader)):
            raise InputError(
                "trader_class must be a subclass of acesim.Trader, or a dict of them as in "
                f'{{"sellers": Mine}}, not {kind!r}'
            )
    if not isinstance(classes, Mapping):
        return dict.fromkeys((trader.name for trader in market.traders), classes)
    find = finder(market)
    named = [(find(name), kind) for name, kind in classes.items()]
    named.sort(key=lambda each: -len(each[0]))  # so that the narrowest name wins
    chosen = {position: kind for positions, kind in named for position in positions}
    return {own.name: chosen.get(position, Trader) for position, own in enumerate(market.traders)}


def _report(measure: Measure, model: "MarketModel") -> float:
    return measure.in_round(model._tallies)


def _attribute(name: str, agent: mesa.Agent) -> Any:
    """None for an agent that has no such thing, as in Mesa's own reporters."""
    return getattr(agent, name, None)


def _seed(rng: Seed | None) -> Any:
    """A number is the seed itself. From anything else that Mesa takes, one is drawn."""
    if np.isscalar(rng):
        return rng
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(f"rng must be a seed, a NumPy Generator or None, not {rng!r}") from None


class _RecordsByRow(dict[int, Any]):
    """Agents' records by step, whose `get` takes the position of a row of the model's records.

    That is what older versions of `batch_run` ask it for, as if the first row were step 0's.
    """

    def get(self, row: int, default: Any = None) -> Any:
        return super().get(row + next(iter(self), 0), default)


class MarketModel(mesa.Model):  # type: ignore[misc]
    """Plays one run of one case, and makes the choices that `acesim.run` makes in that run.

    Args:
        spec: a Scenario, the path of a scenario file, or the name of a shipped one. Mesa has taken
            the word "scenario". It has a default only since SolaraViz asks for one.
        run, case: which run of which case, each from 0.
        trader_class: a subclass of Trader for all, or a dict of them by trader, entry or side.
        model_reporters, agent_reporters: more reporters for the DataCollector, in Mesa's forms.
        rng: Mesa's word for a seed. It replaces the scenario's. One is drawn from a Generator, and
            a fresh one for None; `spec` then holds it.

    Attributes:
        traders: the Trader agents by name.
        round: the number of rounds played.
        outcome: the last round's Outcome.
    """

    def __init__(
        self,
        spec: ScenarioLike | None = None,
        run: int = 0,
        *,
        case: int = 0,
        trader_class: TraderClass = Trader,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        rng: Seed | EllipsisType | None = ...,
    ) -> None:
        if spec is None:
            raise InputError(
                'give MarketModel a scenario, as in MarketModel("electricity"). For the Reset '
                'button of SolaraViz, give it there too, as in model_params={"spec": "electricity"}'
            )
        spec = as_scenario(spec)
        spec = spec if rng is ... else spec.updated({"seed": _seed(rng)})
        played = spec.case(case)
        if run not in range(limits.RUNS):
            raise InputError(f"run must be from 0 to {limits.RUNS - 1:,}, not {run}")
        # The model's own generators, which subclasses may use, differ from run to run as well.
        seeds = np.random.SeedSequence([played.seed, run])
        super().__init__(rng=int(seeds.generate_state(1)[0]))
        self.spec = spec
        self.batch = Batch(played, [run], [Need.FOREGONE_PAYOFFS] * played.regret)
        self.market = market = self.batch.market
        self.round = 0
        self._tallies = dict.fromkeys(market.tallies, math.nan)
        self._over = False
        self._gains: deque[Floats] = deque()
        self._total_gains: Any = 0.0
        self._position: int | None = None
        self._stepped_in = 0  # the last round that agents did not leave to the rules and scenario
        self._create_traders(trader_class)
        self._create_collector(model_reporters, agent_reporters)

    def _create_collector(
        self, model_reporters: Mapping[str, Any] | None, agent_reporters: Mapping[str, Any] | None
    ) -> None:
        market = self.market
        # Neither strings nor lambdas: Mesa turns those into functions that cannot be pickled.
        own = {each.name: partial(_report, each) for each in market.measures if each.headline}
        agents = {name: partial(_attribute, name) for name in market.details}
        if self.batch.case.regret:
            agents["regret"] = partial(_attribute, "regret")
        self.datacollector = mesa.DataCollector(
            model_reporters={
                "round": partial(attrgetter("round")),
                **({"time": partial(attrgetter("date"))} if self.date else {}),
                **own,
                **(model_reporters or {}),
            },
            agent_reporters=agents | dict(agent_reporters or {}),
        )
        if not hasattr(self.datacollector, "_collection_steps"):  # by which later ones pair rows
            self.datacollector._agent_records = _RecordsByRow()

    def _create_traders(self, classes: TraderClass) -> None:
        self.traders: dict[str, Trader] = {}
        for position, (name, kind) in enumerate(classes_by_trader(self.market, classes).items()):
            self._position = position
            self.traders[name] = kind(self)
        self._position = None
        self._by_position = list(self.traders.values())  # those who leave stay in this list

    @property
    def measures(self) -> dict[str, float]:
        """The last round's measures by name; NaN for one that does not exist."""
        return {measure.name: _report(measure, self) for measure in self.market.measures}

    @property
    def date(self) -> datetime | None:
        """When the last round began, if the series have dates. Mesa has taken the word "time"."""
        calendar = self.batch.case.calendar
        if calendar is None or calendar.start is None:
            return None
        return calendar.time(max(self.round, 1))

    @property
    def probabilities(self) -> list[Floats | None]:
        """By trader's position, the chance of each of its actions, if its rule gives them."""
        return self.batch.probabilities()

    @property
    def benchmarks(self) -> dict[str, Any]:
        """What theory predicts for the market as it now stands."""
        return self.market.benchmarks()

    def step(self) -> None:
        """Traders choose, the market clears, traders learn, agents step, and data are collected."""
        if self._over:
            return
        actions = self.batch.choose()
        self._proposals: list[int] = actions[:, 0].tolist()
        played = self._proposals.copy()
        for trader in list(self.traders.values()):
            played[trader.position] = trader.choose()
        if played != self._proposals:
            actions[:, 0] = [self._checked(action) for action in played]
            self._stepped_in = self.round + 1

        outcome = self.batch.clear(actions)
        self._publish(outcome)

        self._lessons: dict[int, Payoff | None] = {}
        for trader in list(self.traders.values()):
            trader.learn()
        self._teach(outcome)

        self.agents.do("step")
        self._collect()
        self._over = self.batch.finished() is not None
        if self._over or self.round >= self.batch.case.rounds:
            self.running = False

    def _collect(self) -> None:
        self.datacollector.collect(self)

    @staticmethod
    def _checked(action: Any) -> int:
        try:
            return index(action)
        except TypeError:
            raise ContractError(
                f"Trader.choose must return a position in the trader's actions, not {action!r}; "
                "for a price, return self.actions.nearest(price=...)"
            ) from None

    def _publish(self, outcome: Outcome) -> None:
        """Put the round's results where agents and reporters read them."""
        self.round += 1
        self.outcome = outcome
        tallies = np.ravel(outcome.tallies).tolist()
        self._tallies = dict(zip(self.market.tallies, tallies, strict=True))
        details = np.asarray(outcome.details)[:, :, 0].tolist()
        attributes = [trader.__dict__ for trader in self._by_position]
        for name, row in zip(self.market.details, details, strict=True):
            # map keeps this loop out of the interpreter: it runs for every trader in every step.
            list(map(setitem, attributes, repeat(name), row))
        if self.batch.case.regret:
            self._publish_regret()

    def _publish_regret(self) -> None:
        self._gains.append(regret.gains(self.batch.round))
        self._total_gains += self._gains[-1]
        if len(self._gains) > self.batch.case.average_last:
            self._total_gains -= self._gains.popleft()
        regrets = regret.regret(self.batch, self._total_gains / len(self._gains))
        for trader, own in zip(self._by_position, regrets[:, 0].tolist(), strict=True):
            trader.regret = own

    def _teach(self, outcome: Outcome) -> None:
        lessons, positions = self._lessons, len(self.market.traders)
        only = None
        if len(lessons) < positions:
            only = np.zeros((positions, 1), bool)
            only[list(lessons)] = True
        if changes := {
            position: payoff for position, payoff in lessons.items() if payoff is not None
        }:
            outcome = self._as_felt(outcome, changes)
        if changes or len(lessons) < len(self.traders):
            self._stepped_in = max(self._stepped_in, self.round)
        self.batch.learn(outcome, only)

    def _as_felt(self, outcome: Outcome, changes: Mapping[int, Payoff]) -> Outcome:
        """A copy with the payoffs that traders gave to `learn`. Measures keep the market's."""
        payoffs, foregone = outcome.payoffs.astype(float), copy(outcome.foregone_payoffs)
        for position, payoff in changes.items():
            payoffs[position] = payoff(payoffs.item(position)) if callable(payoff) else payoff
            if (
                callable(payoff)
                and foregone is not None
                and self._by_position[position]._weighs_foregone
            ):
                own = foregone[position, : self.market.action_counts[position], 0]
                own[:] = [payoff(each) for each in own.tolist()]
        return replace(outcome, payoffs=payoffs, foregone_payoffs=foregone)

    def _replace_units(self, changed: Mapping[int, Unit]) -> None:
        units = [changed.get(place, unit) for place, unit in enumerate(self.market.units)]
        self.batch.change_terms(self.market.parameters, units)
        self._stepped_in = self.round + 1
