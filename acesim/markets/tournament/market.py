"""All the matches of a round robin, played side by side as one Market."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Parameters
from acesim.core.actions import Actions
from acesim.core.market import Market, Outcome, TraderFacts
from acesim.core.measures import Measure
from acesim.core.needs import Need
from acesim.core.variants import Variant
from acesim.kernels.steps import compiled, step
from acesim.markets.matrix_game import MatrixGame
from acesim.markets.matrix_game.parameters import GameParameters, by_player
from acesim.markets.tournament import evolution
from acesim.markets.tournament.outputs import OUTPUTS

MOST_ENTRIES = 100
ELSEWHERE = {
    "noise": "belongs in [market]",
    "repetitions": "is called runs, at the top of the scenario",
    "turns": "is called rounds, at the top of the scenario",
    "entries": 'are listed as [[players]], each with a rule such as "tit-for-tat"',
}


@step
def _meet(
    table: Floats, rival: Integers, actions: Integers, rivals_last: Integers, payoffs: Floats
) -> None:
    for seat, other in enumerate(rival):
        for run in range(actions.shape[1]):
            rivals_last[seat, run] = reply = actions[np.uint64(other), run]
            payoffs[seat, run] = table[np.uint64(actions[seat, run]), np.uint64(reply)]


@step
def _score(payoffs: Floats, entry: Integers, weights: Floats, tallies: Floats) -> None:
    """The first tally is the mean of the entries, whose scores follow."""
    entries, runs = len(tallies) - 1, tallies.shape[1]
    tallies[:] = 0.0
    for seat, weight in enumerate(weights):
        row = np.uint64(1 + entry[seat])
        for run in range(runs):
            tallies[row, run] += payoffs[seat, run] * weight
    for own in range(entries):
        for run in range(runs):
            tallies[0, run] += tallies[1 + own, run]
    for run in range(runs):
        tallies[0, run] /= entries


@step
def _foregone(table: Floats, rival: Integers, actions: Integers, foregone: Floats) -> None:
    for seat, other in enumerate(rival):
        for action in range(len(table)):
            for run in range(actions.shape[1]):
                reply = np.uint64(actions[np.uint64(other), run])
                foregone[seat, action, run] = table[action, reply]


class Tournament(Parameters):
    """The keys of `[tournament]`."""

    twins: bool = Field(True, description="Whether each entry also meets a copy of itself")
    generations: int = Field(
        200,
        ge=1,
        le=2000,
        description="The length of the evolutionary tournament, in which entries that score well "
        "grow in number",
    )


class RoundRobin(Market):
    """Each entry has a seat in each of its matches. A seat is a trader, and learns on its own.

    Attributes:
        entry, opponent, rival: for each seat, its entry, the other entry, and the other seat.
    """

    variant = Variant(
        "tournament",
        MatrixGame,
        Tournament,
        title="round robin",
        misplaced=ELSEWHERE,
        measures_all_rounds=True,
        named_by_rule=True,
    )
    repeats = False
    outputs = OUTPUTS
    pictures = ("ranking", "matches", "shares")

    class Parameters(GameParameters):
        tournament: Tournament

    parameters: Parameters
    rivals_last: Integers

    def _group_units(self) -> list[TraderFacts]:
        count, most = len(self.units), MOST_ENTRIES
        if not 2 <= count <= most:
            problem = f"a tournament takes from 2 to the limit of {most} entries, not {count:,}"
            raise InputError([Fault("players", problem)])
        twins = self.parameters.tournament.twins
        # (entry, opponent, 1 for the second seat of a twins' match). An entry's seats are adjacent.
        seats = [
            (entry, opponent, second)
            for entry, opponent in itertools.product(range(count), repeat=2)
            for second in range(2 * twins if entry == opponent else 1)
        ]
        places = {seat: place for place, seat in enumerate(seats)}
        self.entry, self.opponent, _ = np.array(seats).T.copy()
        self.rival = np.array([places[b, a, int(a == b and not second)] for a, b, second in seats])
        self.watched = {"self": np.arange(len(seats)), "rival": self.rival}
        self.names = names = [unit.name for unit in self.units]
        if len({f"{a} v {b}" for a in names for b in names}) < count**2:
            raise InputError("the entries' names give two matches one name; rename one")
        return [
            TraderFacts(
                f"{names[a]} v {names[b]}{' (twin)' * second}",
                "player",
                self.units[a].keys.rule,
                (a,),
            )
            for a, b, second in seats
        ]

    def prepare(self) -> list[Actions]:
        table, choices = self.parameters.table(), by_player(self.parameters.actions, 2)
        if len(table) != 2 or choices[0] != choices[1] or (table[0] != table[1].T).any():
            problem = (
                "must be symmetric for a tournament: two players with the same actions, where "
                "[a][b] = [x, y] means that [b][a] = [y, x]"
            )
            raise InputError([Fault("market.payoffs", problem)])
        self.payoffs: Floats = table[0].copy()
        two = [Need.COOPERATIVE_ACTION] * (len(self.payoffs) == 2)
        self.provides = frozenset({Need.MEAN_PAYOFFS, Need.RIVAL_ACTION, *two})
        titles = [f"{name} scores" for name in self.names]
        self.measures = (
            Measure("payoff", "The mean of the entries", unit="per round"),
            *(Measure(t, "Its mean over its matches", "per round", title=t) for t in titles),
        )
        # What each seat counts toward its entry's score.
        matches = len(self.units) - 1 + self.parameters.tournament.twins
        self._weights = np.where(self.entry == self.opponent, 0.5, 1.0) / matches
        return self.parameters.actions_of(2)[:1] * len(self.traders)

    def setup(self) -> None:
        self.state("rivals_last", len(self.traders), -1, dtype=np.int64)

    def payoff_bounds(self) -> tuple[float, float]:
        return self.payoffs.min(), self.payoffs.max()

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        payoffs, tallies = np.empty(actions.shape), np.empty((len(self.tallies), actions.shape[1]))
        _meet(self.payoffs, self.rival, actions, self.rivals_last, payoffs)
        _score(payoffs, self.entry, self._weights, tallies)
        return Outcome(payoffs, tallies)

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        foregone = np.empty((len(actions), len(self.payoffs), actions.shape[1]))
        _foregone(self.payoffs, self.rival, actions, foregone)
        return foregone

    def mean_payoffs(self) -> Floats:
        return np.tile(self.payoffs.mean(axis=1), (len(self.traders), 1))

    def cooperative_action(self) -> Integers:
        return np.full(len(self.traders), self.parameters.cooperative_action())

    @compiled
    def rival_action(self) -> Integers:
        return self.rivals_last

    def benchmarks(self) -> dict[str, Any]:
        """Those of a single round of the game."""
        players = [replace(self.units[0], name=name) for name in ("row", "column")]
        return MatrixGame(self.parameters, players).benchmarks()

    def match_table(self, profits: Floats) -> Floats:
        """Seats' profits[seats, runs] as [entry, opponent, runs]; NaN where there is no match."""
        table = np.full((len(self.units), len(self.units), profits.shape[1]), np.nan)
        twins = (self.entry == self.opponent)[:, None]
        both = (profits + profits[self.rival]) / 2
        table[self.entry, self.opponent] = np.where(twins, both, profits)
        return table

    def ranks(self, table: Floats) -> Integers:
        """From a `match_table`, and from 1. Equal scores share a rank, however they were summed."""
        scores = (np.nansum(table, axis=1) / (np.abs(self.payoffs).max() or 1.0)).mean(axis=1)
        return 1 + (scores > scores[:, None] + 1e-12 * len(scores)).sum(axis=1)

    def shares(self, tables: Floats) -> Floats:
        """[generations + 1, ..., entries]. It is empty unless every match has been played."""
        if np.isnan(tables).any():
            return np.empty((0, 0))
        generations = self.parameters.tournament.generations
        return evolution.shares(tables, generations, self.payoffs.min())
