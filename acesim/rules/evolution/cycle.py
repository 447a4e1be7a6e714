"""The evolutionary cycle: evaluate, discard the least fit, breed replacements."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import InputError
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.rules.evolution.positions import Positions

POPULATION = 20
TRIAL = 20
CROSSOVER = 0.7
# The share of a run after which a search that narrows has ended: the rest is what is measured.
SEARCH_ENDS = 0.9

Draw = Callable[..., Floats]
"""Given a purpose and a shape, uniform draws for each candidate: [candidates, *shape]."""


class Parents(NamedTuple):
    """Two for each child that is to be bred, as [children, genes]. They may be the same."""

    first: Floats
    second: Floats


class Evolution(Rule):
    """A candidate is a vector of genes. A subclass says how one is made, acts, breeds and reads.

    Under individual learning a trader tries its own candidates in turn. Under social learning it
    has one, and the traders of its side are the population.
    """

    survivors_stay = True

    class Parameters(Rule.Parameters):
        learning: Literal["individual", "social"] = Field(
            "individual",
            description="Each trader has a population, or the traders of one side are one",
        )
        population: int | None = Field(
            None, ge=2, le=10_000, description=f"Under individual learning; by default {POPULATION}"
        )
        survivors: float = Field(
            0.5, gt=0, lt=1, description="The share of the population that breeds; at least one"
        )
        trial: int | None = Field(
            None,
            ge=1,
            description=f"The rounds that a candidate plays in a row. By default {TRIAL}, or an "
            "episode's horizon; but 1 for a candidate of one action, outside games of two players. "
            "An episode's end ends it",
        )
        fitness: Literal["payoff", "relative"] | None = Field(
            None,
            description="The mean payoff, or its ratio to that of each round's best action. By "
            "default the latter for social learning in an auction, and otherwise the former",
        )
        narrowing: bool | None = Field(
            None,
            description="Whether the search narrows over the run. As x falls from 1 to 0 at "
            f"{SEARCH_ENDS:.0%} of it, a child is a random newcomer with chance x², a copy of its "
            "parent with chance 1 − x, and otherwise bred. By default true, unless a crossover or "
            "mutation is given",
        )

    genes: Floats  # [traders, runs, candidates, genes]
    scores: Floats  # [traders, runs, candidates]; NaN until a candidate has been tried
    on_trial: Integers  # [traders, runs]
    totals: Floats  # of the trial so far: [rounds, payoff, best payoff; traders, runs]
    champion: Floats  # [traders, runs, genes]: the fittest of the last generation
    generation: Integers
    # Which of a candidate's own situations it is in: a step, a machine's state. 0 at its start.
    situation: Integers
    changed_in: Integers
    rounds_learned: Integers

    @abstractmethod
    def plan(self, setting: Setting) -> set[Need]:
        """Settle what a candidate is in this market, and return what it must observe."""

    @property
    @abstractmethod
    def reacts(self) -> bool:
        """Whether a candidate is more than one action."""

    @property
    @abstractmethod
    def remembers(self) -> bool:
        """Whether its action depends on its `situation`."""

    @property
    @abstractmethod
    def length(self) -> int:
        """The number of genes."""

    @abstractmethod
    def create(self, draw: Draw) -> Floats:
        """The first generation, as [candidates, genes]."""

    @abstractmethod
    def act(self, genes: Floats, places: Integers, observation: Observation) -> Integers:
        """The actions of the rows of `genes` at places[traders, runs]."""

    @abstractmethod
    def breed(self, parents: Parents, draw: Draw) -> Floats:
        """[children, genes]."""

    @abstractmethod
    def spell(self, genes: Floats, trader: int) -> str:
        """One candidate, in readable form."""

    def next_situation(self, genes: Floats, places: Integers, feedback: Feedback) -> Integers:
        """For candidates that remember."""
        raise NotImplementedError

    def merit(self, fitness: Floats, draw: Draw) -> Floats:
        """What selection ranks by, as [populations, candidates]."""
        return fitness

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        keys = self.parameters
        self.positions = Positions(self.actions)
        self._social = keys.learning == "social"
        has_private_prices = Need.TRUTHFUL_ACTION in setting.provides
        usual = "relative" if self._social and has_private_prices else "payoff"
        self._relative = (keys.fitness or usual) == "relative"
        foregone = {Need.FOREGONE_PAYOFFS} if self._relative else set()
        return frozenset(self.plan(setting) | foregone)

    def read_market(self, setting: Setting) -> None:
        self._trial = self.parameters.trial or setting.horizon or self.usual_trial(setting)
        # A trial weighs its rounds alike; this discount looks as far ahead on average.
        self.discount_factor = 1 - 1 / self._trial

    def usual_trial(self, setting: Setting) -> int:
        return TRIAL if self.reacts or Need.RIVAL_ACTION in setting.provides else 1

    def setup(self) -> None:
        keys, sides = self.parameters, np.array(self.sides)
        self._sides = [np.flatnonzero(sides == side) for side in dict.fromkeys(self.sides)]
        if self._social and keys.population:
            raise InputError("population has no effect under social learning: the traders are it")
        if self._social and (lone := [own[0] for own in self._sides if len(own) == 1]):
            raise InputError(
                f'"{self.names[lone[0]]}" is the only one of its side with this rule, so it has '
                'no one to learn from; use learning = "individual"'
            )
        given = any(getattr(keys, key, None) is not None for key in ("crossover", "mutation"))
        self.explores_to_the_end = not given if keys.narrowing is None else keys.narrowing
        size = 1 if self._social else keys.population or POPULATION
        self.state("genes", (self.traders, size, self.length), run_axis=1)
        self.state("scores", (self.traders, size), np.nan, run_axis=1)
        self.state("champion", (self.traders, self.length), run_axis=1)
        self.state("totals", (3, self.traders))
        for name in ("on_trial", "generation", "situation", "changed_in", "rounds_learned"):
            self.state(name, self.traders, dtype=np.int64)
        everyone = np.indices(self.scores.shape).reshape(3, -1)
        self.genes[...] = self.create(self._draws_for(*everyone)).reshape(self.genes.shape)
        self.champion[...] = self.genes[:, :, 0]

    @property
    def last_change(self) -> Integers | None:  # type: ignore[override]
        # One action is watched through `greedy`, where genes that differ may mean the same.
        return self.changed_in if self.reacts or self.given - {Need.FOREGONE_PAYOFFS} else None

    def _draws_for(self, traders: Integers, runs: Integers, candidates: Any) -> Draw:
        def draw(purpose: str, *shape: int) -> Floats:
            return self.random.uniform_at(purpose, traders, runs, candidates, shape)

        return draw

    def _lanes(self) -> Integers:
        return np.arange(self.on_trial.size).reshape(self.on_trial.shape)

    def _being_tried(self) -> tuple[Floats, Integers]:
        places = self._lanes() * self.genes.shape[2] + self.on_trial
        return self.genes.reshape(-1, self.length), places

    def choose(self, observation: Observation) -> Integers:
        return self.act(*self._being_tried(), observation)

    def learn(self, feedback: Feedback) -> None:
        active, (rounds, earned, attainable) = feedback.active, self.totals
        if self.remembers:
            after = self.next_situation(*self._being_tried(), feedback)
            np.copyto(self.situation, after, where=active)
        rounds += active
        self.rounds_learned += active
        earned += feedback.payoff * active
        if self._relative:
            exists = self.has_action[:, :, None]
            attainable += feedback.foregone_payoffs.max(1, where=exists, initial=-np.inf) * active  # type: ignore[union-attr]
        done = active & ((rounds >= self._trial) | feedback.terminated | feedback.truncated)
        if done.any():
            self._end_trials(done)

    def _end_trials(self, done: Bools) -> None:
        traders, runs = np.nonzero(done)
        rounds, earned, attainable = self.totals[:, traders, runs]
        # One that could earn nothing has shown nothing worth copying, so it ranks last.
        scale, fitness = attainable if self._relative else rounds, np.full(len(runs), -np.inf)
        np.divide(earned, scale, out=fitness, where=scale > 0)
        self.scores[traders, runs, self.on_trial[traders, runs]] = fitness
        self.totals[:, traders, runs] = self.situation[traders, runs] = 0
        self.on_trial += done
        due = self.on_trial == self.genes.shape[2]
        if not due.any():
            return
        self.on_trial[due] = 0
        self.generation += due
        if self._social:
            for side in self._sides:
                runs = np.flatnonzero(due[side].any(axis=0))
                self._select(np.broadcast_arrays(side, runs[:, None], 0), due)
        else:
            traders, runs = np.nonzero(due)
            candidates = np.arange(self.genes.shape[2])
            self._select(np.broadcast_arrays(traders[:, None], runs[:, None], candidates), due)

    def _select(self, members: tuple[Integers, ...], due: Bools) -> None:
        """`members` are traders, runs and candidates, with a row for each population.

        Only those who are `due` can change.
        """
        (traders, runs, _), draw = members, self._draws_for(*members)
        fitness, rows = self.scores[members], np.arange(len(traders))[:, None]
        tried, due = ~np.isnan(fitness), due[traders, runs]
        # Rounded, so that chance decides between payoffs that are equal on paper.
        unit = 1.0 if self._relative else self.payoff_range.max()
        fitness = np.where(tried, (fitness / unit).round(12), -np.inf)
        ties = draw("ties")
        order = np.lexsort((ties, -fitness, -self.merit(fitness, draw), ~tried))
        breeding = np.maximum(np.round(self.parameters.survivors * tried.sum(axis=1)), 1)
        breeding = np.minimum(breeding, np.maximum(tried.sum(axis=1) - 1, 1))[:, None]
        self._crown(members, np.lexsort((ties, -fitness, ~tried))[:, :1], due)

        replaced = due & ((order.argsort(axis=1) >= breeding) | (not self.survivors_stay))
        children = tuple(each[replaced] for each in members)
        picks = (draw("parents", 2) * breeding[:, :, None]).astype(np.int64)
        parents = (order[rows, picks[:, :, parent]] for parent in range(2))
        pair = (self.genes[tuple(each[rows, p][replaced] for each in members)] for p in parents)
        self.genes[children] = self._offspring(Parents(*pair), children)
        self.scores[children] = np.nan

    def _offspring(self, parents: Parents, children: tuple[Integers, ...]) -> Floats:
        draw = self._draws_for(*children)
        if not self.explores_to_the_end:
            return self.breed(parents, draw)
        left = 1 - self.rounds_learned[children[:2]] / (SEARCH_ENDS * self.planned_rounds)
        genes, chance, left = parents.first.copy(), draw("narrowing", 1), left.clip(min=0)[:, None]
        if left.any():
            np.copyto(genes, self.breed(parents, draw), where=chance < left)
            np.copyto(genes, self.create(draw), where=chance < left**2)
        return genes

    def _crown(self, members: tuple[Integers, ...], best: Integers, due: Bools) -> None:
        traders, runs, _ = members
        told = due if self._social else due & (members[2] == 0)
        fittest = np.broadcast_to(best, told.shape)
        genes = self.genes[tuple(np.take_along_axis(m, fittest, axis=1)[told] for m in members)]
        lanes = traders[told], runs[told]
        differs = (genes != self.champion[lanes]).any(axis=1)
        self.changed_in[lanes] = np.where(differs, self.round, self.changed_in[lanes])
        self.champion[lanes] = genes

    def greedy(self, observation: Observation) -> Integers | None:
        if self.remembers:
            return None
        return self.act(self.champion.reshape(-1, self.length), self._lanes(), observation)

    def describe(self, trader: int, run: int) -> str:
        generations = self.generation[trader, run]
        words = self.spell(self.champion[trader, run], trader)
        return words if generations else f"no generation is complete; first tried: {words}"
