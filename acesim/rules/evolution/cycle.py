"""The evolutionary cycle: evaluate, discard the least fit, breed replacements."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import InputError
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.kernels.steps import cell, compiled, step, when
from acesim.rules.evolution import selection
from acesim.rules.evolution.candidates import Candidates
from acesim.rules.evolution.positions import Positions

POPULATION = 20
TRIAL = 20
CROSSOVER = 0.7
# The share of a run after which a search that narrows has ended: the rest is what is measured.
SEARCH_ENDS = 0.9


@step
def _add_best(
    payoffs: Floats, counts: Integers, active: Bools, best: Floats, totals: Floats
) -> None:
    for trader, count in enumerate(counts):
        best[:] = -np.inf
        for action in range(count):
            row = payoffs[trader, action]
            for run in range(len(best)):
                best[run] = max(best[run], row[run])
        for run in range(len(best)):
            totals[trader, run] += best[run] * active[trader, run]


@step
def _score(told: Any, keys: Any, totals: Floats, counters: Any, scores: Floats, out: Any) -> None:
    """Add a round to each trial, score those that end, and mark who has tried every candidate."""
    (payoffs, active, terminated, truncated), (trial, relative), (due, any_due) = told, keys, out
    on_trial, situation, generation, rounds_learned = counters
    rounds, earned, attainable, generations = totals[0], totals[1], totals[2], 0
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            own, learns = (trader, run), active[trader, run]
            rounds[own] += learns
            rounds_learned[own] += learns
            earned[own] += payoffs[own] * learns
            due[own] = False
            if learns and (rounds[own] >= trial or terminated[run] or truncated[run]):
                # One that could earn nothing has shown nothing worth copying, so it ranks last.
                scale, number = attainable[own] if relative else rounds[own], on_trial[own]
                scores[trader, run, np.uint64(number)] = (
                    earned[own] / scale if scale > 0 else -np.inf
                )
                rounds[own], earned[own], attainable[own], situation[own] = 0.0, 0.0, 0.0, 0
                on_trial[own] = number + 1
                if number + 1 == scores.shape[2]:
                    on_trial[own], due[own], generations = 0, True, 1
                    generation[own] += 1
    any_due[0] = generations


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

    @compiled
    @abstractmethod
    def create(self, newcomers: Candidates) -> Floats:
        """Random ones, as [candidates, genes]."""

    @compiled
    @abstractmethod
    def act(self, genes: Floats, numbers: Integers, observation: Observation) -> Integers:
        """The actions of genes[trader, run, numbers[trader, run]]."""

    @compiled
    @abstractmethod
    def breed(self, children: Candidates, genes: Floats, mates: Floats) -> None:
        """Turn each one's first parent, in genes[children, genes], into the child."""

    @abstractmethod
    def spell(self, genes: Floats, trader: int) -> str:
        """One candidate, in readable form."""

    @compiled
    def advance(self, feedback: Feedback) -> None:
        """Move the active traders' `situation` on, for candidates that remember."""

    @compiled
    def merit(self, members: Candidates, ends: Integers, fitness: Floats) -> Floats:
        """What selection ranks by. The members of each population end at one of `ends`."""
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

    def usual_breeding(self) -> dict[str, float]:
        """The defaults of a subclass's own keys, in this market."""
        return {}

    def setup(self) -> None:
        keys, sides = self.parameters, np.array(self.sides)
        groups = [np.flatnonzero(sides == side) for side in dict.fromkeys(self.sides)]
        if self._social and keys.population:
            raise InputError("population has no effect under social learning: the traders are it")
        if self._social and (lone := [own[0] for own in groups if len(own) == 1]):
            raise InputError(
                f'"{self.names[lone[0]]}" is the only one of its side with this rule, so it has '
                'no one to learn from; use learning = "individual"'
            )
        # The traders whose candidates are one population, and where each group of them starts.
        groups = groups if self._social else list(np.arange(self.traders)[:, None])
        self._groups = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        given = any(getattr(keys, key, None) is not None for key in ("crossover", "mutation"))
        self.explores_to_the_end = not given if keys.narrowing is None else keys.narrowing
        size = 1 if self._social else keys.population or POPULATION
        self.worked_out = {
            "population": "the traders of a side" if self._social else size,
            "trial": self._trial,
            "fitness": "relative" if self._relative else "payoff",
            "narrowing": self.explores_to_the_end,
            **self.usual_breeding(),
        }
        self.state("genes", (self.traders, size, self.length), run_axis=1)
        self.state("scores", (self.traders, size), np.nan, run_axis=1)
        self.state("champion", (self.traders, self.length), run_axis=1)
        self.state("totals", (3, self.traders))
        for name in ("on_trial", "generation", "situation", "changed_in", "rounds_learned"):
            self.state(name, self.traders, dtype=np.int64)
        self.genes[...] = self.create(self._everyone()).reshape(self.genes.shape)
        self.champion[...] = self.genes[:, :, 0]

    @property
    def last_change(self) -> Integers | None:  # type: ignore[override]
        # One action is watched through `greedy`, where genes that differ may mean the same.
        return self.changed_in if self.reacts or self.given - {Need.FOREGONE_PAYOFFS} else None

    def _everyone(self) -> Candidates:
        everyone, count = np.indices(self.scores.shape).reshape(3, -1), self.scores.size
        return Candidates(self.random, everyone, np.arange(count), cell(count))

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return self.act(self.genes, self.on_trial, observation)

    @compiled
    def learn(self, feedback: Feedback) -> None:
        active, due, any_due = feedback.active, np.empty(self.on_trial.shape, bool), cell()
        if self.remembers:
            self.advance(feedback)
        if self._relative:
            foregone, best = feedback.foregone_payoffs, np.empty(self.runs)
            _add_best(foregone, self.action_counts, active, best, self.totals[2])
        told = feedback.payoff, active, feedback.terminated, feedback.truncated
        counters = self.on_trial, self.situation, self.generation, self.rounds_learned
        keys = self._trial, self._relative
        _score(told, keys, self.totals, counters, self.scores, (due, any_due))
        with when(any_due):
            self._replace(*self._select(due))

    def _select(self, due: Bools) -> tuple[Candidates, Integers, Integers]:
        """Those who are to be replaced, their pools, and the ranking. Only the `due` can change."""
        members, scores, size = self._everyone().blank(), self.scores.ravel(), self.scores.shape[2]
        children, fitness = members.blank(), np.empty(len(scores))
        ends, order, ranked, fittest = np.empty((4, len(scores)), np.int64)
        pools, tried = np.empty((len(scores), 2), np.int64), np.empty(len(scores), bool)
        selection.gather(due, self._groups, size, (members.places, members.length), ends)
        unit = 1.0 if self._relative else self.payoff_range.max()
        selection.assess(scores, members.places, members.size, unit, fitness)
        selection.select(
            (members.places, members.size, ends),
            (self.merit(members, ends, fitness), fitness, members.uniform("ties", 1)),
            (scores, due.ravel(), size),
            (self.parameters.survivors, self.survivors_stay),
            (order, tried),
            (ranked, fittest, children.places, children.length, pools),
        )
        champions = self.champion.reshape(due.size, -1), self.changed_in.ravel()
        genes = self.genes.reshape(len(scores), -1)
        selection.crown(self.round, genes, fittest, due.ravel(), champions)
        return children, pools, ranked

    def _replace(self, children: Candidates, pools: Integers, ranked: Integers) -> None:
        genes, narrows = self.genes.reshape(len(ranked), -1), self.explores_to_the_end
        kinds = bred, copied, newcomers = children.blank(), children.blank(), children.blank()
        parents = np.empty((len(kinds), 2, len(ranked)), np.int64)
        chances = children.uniform("narrowing", 1) if narrows else np.zeros((len(ranked), 1))
        rounds = SEARCH_ENDS * self.planned_rounds if narrows else np.inf
        selection.mate(
            (children.places, children.size, pools, ranked),
            (children.uniform("parents", 2), chances),
            (self.rounds_learned.ravel(), self.scores.shape[2], rounds),
            self.scores.ravel(),
            tuple((own.places, own.length) for own in kinds),
            parents,
        )
        # A parent may itself be replaced, so all are read before any child is written.
        offspring, mates = (bred.take(genes, places) for places in parents[selection.BRED])
        if narrows:
            copied.put(copied.take(genes, parents[selection.COPIED, 0]), genes)
            newcomers.put(self.create(newcomers), genes)
        with when(bred.length):
            self.breed(bred, offspring, mates)
            bred.put(offspring, genes)

    @compiled
    def greedy(self, observation: Observation) -> Integers | None:
        if self.remembers:
            return None
        return self.act(self.champion[:, :, None], np.zeros_like(self.on_trial), observation)

    def describe(self, trader: int, run: int) -> str:
        generations = self.generation[trader, run]
        words = self.spell(self.champion[trader, run], trader)
        return words if generations else f"no generation is complete; first tried: {words}"
