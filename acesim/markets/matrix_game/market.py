"""A game in normal form as a Market."""

from functools import cached_property, reduce
from typing import Any

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.core.actions import Actions
from acesim.core.market import Market, Outcome
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.outputs import Picture
from acesim.kernels.steps import compiled, copy, step
from acesim.markets import pure_nash
from acesim.markets.grids import tidy
from acesim.markets.matrix_game import mixed
from acesim.markets.matrix_game.parameters import GameParameters, by_player, labels_of
from acesim.markets.profiles import ProfileTable, against_random_rivals

MOST_FREQUENCIES = 32
EQUILIBRIA_LISTED = 100
EQUILIBRIA_DRAWN = 3

Strategies = tuple[Floats, ...]


@step
def _foregone(
    table: Floats, counts: Integers, strides: Integers, actions: Integers, cells: Integers,
    foregone: Floats,
) -> None:  # fmt: skip
    """table[player, cell]. Past a player's last action, that one is repeated."""
    players, width, runs = foregone.shape
    for player in range(players):
        stride, last = strides[player], counts[player] - 1
        for run in range(runs):
            first = cells[run] - stride * actions[player, run]
            for action in range(width):
                cell = np.uint64(first + stride * min(action, last))
                foregone[player, action, run] = table[player, cell]


class MatrixGame(Market):
    """Two or more players choose at once, and a table gives their payoffs.

    Besides the measures below it reports what each player earns and, with up to 32 actions in
    all, how often it plays each.
    """

    name = "matrix-game"
    Parameters = GameParameters  # type: ignore[assignment]
    theory = "Nash"
    measures: tuple[Measure, ...] = (
        Measure("payoff", "The mean of the players", unit="per round"),
        Measure("equilibrium_play", "The rounds that are a pure Nash equilibrium", unit="share"),
    )
    outputs = (
        Picture(
            "frequencies",
            "Choices",
            "How often each action has been played.",
            f"{__package__}.pictures:plot_frequencies",
            over_time=True,
            of_a_trader=True,
        ),
    )

    parameters: GameParameters
    rivals_last: Integers

    def prepare(self) -> list[Actions]:
        table = self.parameters.table()
        players = len(table)
        if len(self.traders) != players:
            problem = f"the payoffs are for {players} players, but there are {len(self.traders)}"
            raise InputError([Fault("players", problem)])
        self.table = table
        self.provides = frozenset({Need.MEAN_PAYOFFS, *[Need.RIVAL_ACTION] * (players == 2)})
        actions = self.parameters.actions_of(players)
        self.labels = [labels_of(own) for own in by_player(self.parameters.actions, players)]
        if table.shape == (2, 2, 2) and self.labels[0] == self.labels[1]:
            self.provides |= {Need.COOPERATIVE_ACTION}
        self.pure = pure_nash.equilibria_of_table(table)
        self._declare_measures()
        self._flat = table.reshape(players, -1).copy()
        vars(self).pop("_mixed", None)
        return actions

    def _declare_measures(self) -> None:
        """Each measure is a number in every cell, so a round only looks its cell up."""
        names, shape = [trader.name for trader in self.traders], self.table.shape[1:]
        stable = np.zeros(shape)
        stable[tuple(self.pure)] = 1.0
        measures, cells = list(type(self).measures), [self.table.mean(axis=0), stable, *self.table]
        for name in names:
            title = f"{name} earns"
            measures.append(Measure(title, "Its payoff", "per round", headline=False, title=title))
        # Where one wins what the other loses, their mean payoff is a flat line.
        is_constant_sum = np.ptp(cells[0]) <= 1e-12 * np.abs(self.table).max()
        payoff = measures[2].name if is_constant_sum else "payoff"
        self.pictures = ("probabilities", payoff, "equilibrium_play")[: 2 + bool(self.pure.size)]
        if sum(shape) <= MOST_FREQUENCIES:
            for name, labels, played in zip(names, self.labels, np.indices(shape), strict=True):
                titles = [f"{name} plays {label}" for label in labels]
                measures += [Measure(each, "The share of rounds", title=each) for each in titles]
                cells += [played == action for action in range(len(labels))]
            self.pictures = (*(f"frequencies of {name}" for name in names[:3]), *self.pictures)
        self.measures = tuple(measures)
        if len({measure.name for measure in measures}) < len(measures):
            raise InputError("the players' names and actions give two results one name; rename one")
        self._tallies = ProfileTable(
            np.array(shape), np.array(cells, float).reshape(len(cells), -1)
        )

    def setup(self) -> None:
        self.state("rivals_last", len(self.traders), -1, dtype=np.int64)

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        return self._flat.min(axis=1), self._flat.max(axis=1)

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        if len(actions) == 2:
            copy(actions[::-1], self.rivals_last)
        tallies = self._tallies.look_up(actions)
        return Outcome(tallies[2 : 2 + len(actions)], tallies)

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        (players, runs), counts = actions.shape, self.action_counts
        foregone, cells = np.empty((players, counts.max(), runs)), self._tallies.profiles(actions)
        _foregone(self._flat, counts, self._tallies.strides, actions, cells, foregone)
        return foregone

    def mean_payoffs(self) -> Floats:
        return against_random_rivals(self.action_counts, self.foregone_payoffs)

    def cooperative_action(self) -> Integers:
        return np.full(2, self.parameters.cooperative_action())

    @compiled
    def rival_action(self) -> Integers:
        return self.rivals_last

    @cached_property
    def _mixed(self) -> mixed.Solution | None:
        """None unless there are two players with few enough actions."""
        if len(self.table) != 2 or not mixed.is_solvable(*self.table.shape[1:]):
            return None
        strategies, degenerate = mixed.solve(*self.table)
        mixing = [pair for pair in strategies if sum(map(np.count_nonzero, pair)) > 2]
        return mixed.Solution(mixing, degenerate)

    def _pure_strategies(self) -> list[Strategies]:
        return [
            tuple(
                1.0 * (np.arange(len(own)) == a) for own, a in zip(self.labels, each, strict=True)
            )
            for each in self.pure.T[:EQUILIBRIA_LISTED]
        ]

    def _expected(self, strategies: Strategies) -> dict[str, float | None]:
        """Each measure's mean under these strategies."""
        means = reduce(np.multiply.outer, strategies).ravel() @ self._tallies.by_profile
        sizes = np.abs(self._tallies.by_profile).max(axis=0)
        means[np.abs(means) < 1e-14 * sizes] = 0.0
        return {m.name: tidy(x) for m, x in zip(self.measures, means, strict=True)}

    def _described(self, strategies: Strategies, pure: bool) -> dict[str, Any]:
        play: dict[str, Any] = {}
        for trader, labels, chances in zip(self.traders, self.labels, strategies, strict=True):
            mix = {label: tidy(p) for label, p in zip(labels, chances, strict=True) if p}
            play[trader.name] = next(iter(mix)) if pure else mix
        expected = list(self._expected(strategies).values())
        return {"play": play, "payoffs": expected[2 : 2 + len(play)]}

    def benchmarks(self) -> dict[str, Any]:
        solution = self._mixed
        mixing = solution and [self._described(each, False) for each in solution.strategies]
        return {
            "pure_equilibria": [self._described(each, True) for each in self._pure_strategies()],
            "mixed_equilibria": mixing and mixing[:EQUILIBRIA_LISTED],
            "degenerate": solution and solution.degenerate,
        }

    def references(self) -> dict[str, dict[str, float | None]]:
        found = [*self._pure_strategies(), *(self._mixed.strategies if self._mixed else [])]
        if len(found) > EQUILIBRIA_DRAWN:
            return {}
        names = [f"Nash {place}" for place in range(1, len(found) + 1)]
        return {
            name if len(found) > 1 else "Nash": self._expected(strategies)
            for name, strategies in zip(names, found, strict=True)
        }

    def notes(self, learners: Bools) -> list[str]:
        notes, solution = [], self._mixed
        if not self.pure.size:
            notes.append("No pure Nash equilibrium exists.")
        if solution is None:
            notes.append(
                "Mixed equilibria are not computed: that takes two players, and at most about 9 "
                "actions each."
            )
        elif solution.degenerate:
            notes.append(
                "The game is degenerate: the equilibria listed are the extreme ones, and there "
                "may be infinitely many more between them."
            )
        if max(self.pure.shape[1], len(solution.strategies) if solution else 0) > EQUILIBRIA_LISTED:
            notes.append(f"Only the first {EQUILIBRIA_LISTED} equilibria of a kind are listed.")
        return notes
