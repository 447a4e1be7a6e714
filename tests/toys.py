"""Small rules and markets that use the parts of the contracts which the auction does not."""

from typing import ClassVar

import numpy as np

import acesim
from acesim import Actions, Measure, Need, Outcome


def toy(market, rules, rounds=5, runs=1, tables=None, **top):
    market = {"type": market} if isinstance(market, str) else market
    players = [rule if isinstance(rule, dict) else {"rule": rule} for rule in rules]
    return acesim.Scenario(
        rounds=rounds, runs=runs, market=market, rules=tables or {}, players=players, **top
    )


def batch_of(scenario, runs=(0,)):
    return acesim.Batch(scenario.cases[0], runs)


class Bandit(acesim.Market):
    """Action j pays payoffs[j]. Player i takes part only every `turns[i]` rounds."""

    name = "bandit"
    provides = frozenset({Need.FOREGONE_PAYOFFS, Need.MEAN_PAYOFFS})
    measures = (Measure("payoff"),)

    class Parameters(acesim.Market.Parameters):
        payoffs: tuple[float, ...] = (0, 1, 2)
        turns: tuple[int, ...] | None = None

    foregone_calls = 0

    def prepare(self):
        self.table = np.array(self.parameters.payoffs)
        return [Actions.labelled([f"arm {j}" for j in range(len(self.table))])] * len(self.traders)

    def payoff_bounds(self):
        return self.table.min(), self.table.max()

    def begin_round(self):
        if self.parameters.turns is None:
            return None
        due = (self.round - 1) % np.array(self.parameters.turns) == 0
        return due[:, None].repeat(self.runs, axis=1)

    def clear(self, actions):
        payoffs = self.table[actions]
        return Outcome(payoffs, [payoffs[0]])

    def mean_payoffs(self):
        return np.tile(self.table, (len(self.traders), 1))

    def foregone_payoffs(self, actions):
        self.foregone_calls += 1
        return self.mean_payoffs()[:, :, None].repeat(self.runs, axis=2)


class Race(acesim.Market):
    """The first player advances by its action."""

    name = "race"
    measures = (Measure("distance"),)

    def prepare(self):
        return [Actions.grid(step=[0, 1, 2])] * len(self.traders)

    def setup(self):
        self.state("distance")

    def payoff_bounds(self):
        return 0, 2

    def clear(self, actions):
        self.distance += actions[0]
        return Outcome(actions * 1.0, [self.distance.copy()])


class Walker(acesim.Rule):
    """Plays at random, and says that its strategy changes until its actions add up to 10."""

    name = "walker"

    def setup(self):
        self.state("walked", self.traders)
        self.state("last_change", self.traders, dtype=np.int64)

    def choose(self, observation):
        return self.random.integers("step", self.action_counts)

    def learn(self, feedback):
        self.walked += feedback.action * feedback.active
        self.last_change[feedback.active & (self.walked < 10)] = self.round


def race(*others, rounds=100, runs=1, **top):
    """Each run ends in the round in which the first player has come 10 or more."""
    return toy("race", ["walker", *others], rounds, runs, **{"stop_when_stable": 1, **top})


class Corridor(acesim.Market):
    """Walk from cell 0 to cell 2. An episode is cut short after three steps."""

    name = "corridor"
    provides = frozenset({Need.DISCRETE_STATE, Need.FEATURES, Need.ACTION_MASK, Need.RIVAL_ACTION})
    state_count, feature_count = 3, 2

    def prepare(self):
        return [Actions.labelled(["stay", "walk"])]

    def setup(self):
        self.state("cell", 1, dtype=np.int64)
        self.state("steps", dtype=np.int64)
        self.state("last", 1, -1, dtype=np.int64)

    def payoff_bounds(self):
        return 0, 1

    def clear(self, actions):
        self.cell += actions
        self.steps += 1
        self.last[:] = actions
        arrived = self.cell[0] == 2
        late = (self.steps == 3) & ~arrived
        return Outcome(arrived[None] * 1.0, terminated=arrived, truncated=late)

    def discrete_state(self):
        return self.cell

    def features(self):
        return np.stack([self.cell, self.steps[None]], axis=1) * 1.0

    def action_mask(self):
        return np.stack([self.cell != 1, self.cell < 2], axis=1)

    def rival_action(self):
        return self.last


class Plant(acesim.Entry):
    owner: str
    size: float


class Portfolios(acesim.Market):
    """An owner runs all its plants or none, at a price that equals the round's number."""

    name = "portfolios"
    sides: ClassVar = {"player": Plant}

    def owner_of(self, unit):
        return unit.keys.owner

    def prepare(self):
        self.sizes = np.bincount(self.owners, [unit.keys.size for unit in self.units])
        return [Actions.labelled(["off", "on"])] * len(self.traders)

    def payoff_bounds(self):
        return 0, self.sizes * 100

    def begin_round(self):
        self.price = self.round

    def clear(self, actions):
        return Outcome(actions * self.sizes[:, None] * self.price)


class Replay(acesim.Rule):
    """Plays the given actions in its active rounds, over and over, and keeps all its feedback."""

    name = "replay"

    class Parameters(acesim.Rule.Parameters):
        actions: tuple[int, ...] = (0,)
        wants: tuple[str, ...] = ()

    def needs_in(self, setting):
        return frozenset(getattr(Need, name) for name in self.parameters.wants)

    def setup(self):
        self.state("turn", self.traders, dtype=np.int64)
        self.heard = []

    def choose(self, observation):
        return np.take(self.parameters.actions, self.turn, mode="wrap")

    def learn(self, feedback):
        self.turn += feedback.active
        self.heard.append(feedback)

    def describe(self, trader, run):
        return f"{self.turn[trader, run]} turns"


class Script(Replay):
    name, learns = "script", False


class Dice(acesim.SimpleRule):
    name = "dice"

    class Parameters(acesim.SimpleRule.Parameters):
        faces: int = 2

    def choose(self, observation):
        return self.random.integers(self.parameters.faces)

    def learn(self, feedback):
        pass

    def probabilities(self, observation):
        return [
            (j < self.parameters.faces) / self.parameters.faces for j in range(len(self.actions))
        ]
