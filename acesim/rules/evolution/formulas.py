"""Genetic programming."""

import numpy as np
from pydantic import Field

from acesim.base.arrays import Floats, Integers
from acesim.base.parameters import Share
from acesim.core.needs import Need, Observation
from acesim.core.rule import Setting
from acesim.kernels.steps import compiled
from acesim.rules.evolution import trees
from acesim.rules.evolution.candidates import Candidates
from acesim.rules.evolution.cycle import CROSSOVER, Evolution

MUTATION, NUDGE = 0.2, 0.05


class GeneticProgramming(Evolution):
    """Breeds formulas that turn what it observes into an action (Koza, 1992).

    A formula is a tree of +, −, ×, ÷, min and max over constants and features, in which x ÷ 0 is
    1. Its value is a position in the range of actions:

        action = the one that lies f(features) of the way from the first to the last

    The fittest survive. A child is a survivor with, by chance c, a subtree from another; by chance
    m, a random subtree; and by chance m again, a small step in each of its constants.
    """

    name = "genetic-programming"
    citation = (
        "Koza, J. R. (1992). Genetic Programming: On the Programming of Computers by Means of "
        "Natural Selection. MIT Press."
    )
    remembers = False

    class Parameters(Evolution.Parameters):
        depth: int = Field(3, ge=1, le=8, description="The most operators from root to leaf")
        crossover: Share | None = Field(None, description=f"c. By default {CROSSOVER}")
        mutation: Share | None = Field(None, description=f"m. By default {MUTATION}")

    parameters: Parameters

    def plan(self, setting: Setting) -> set[Need]:
        self._shape = (self.positions.axes, 2 ** (self.parameters.depth + 1) - 1, 2)
        return {Need.FEATURES}

    @property
    def reacts(self) -> bool:
        return self.feature_count > 0

    @property
    def length(self) -> int:
        return int(np.prod(self._shape))

    @compiled
    def create(self, newcomers: Candidates) -> Floats:
        axes, nodes, _ = self._shape
        draws = newcomers.uniform("genes", axes * nodes * 3).reshape(-1, axes, nodes, 3)
        grown = np.empty((len(draws), *self._shape))
        trees.grow(draws, newcomers.size, self.feature_count, grown)
        return grown.reshape(-1, self.length)

    @compiled
    def act(self, genes: Floats, numbers: Integers, observation: Observation) -> Integers:
        (axes, nodes, _), forest = self._shape, genes.reshape(*genes.shape[:3], *self._shape)
        positions = np.empty((*numbers.shape, axes))
        trees.evaluate(forest, numbers, observation.features, np.empty(nodes), positions)
        return self.positions.actions(positions)

    def usual_breeding(self) -> dict[str, float]:
        return {"crossover": CROSSOVER, "mutation": MUTATION}

    @compiled
    def breed(self, children: Candidates, genes: Floats, mates: Floats) -> None:
        keys, (axes, nodes, _), count = self.parameters, self._shape, children.size
        forest, room = genes.reshape(-1, *self._shape), np.empty(nodes, np.int64)
        mutation = MUTATION if keys.mutation is None else keys.mutation
        grafts = (
            ("crossover", CROSSOVER if keys.crossover is None else keys.crossover, mates),
            ("mutation", mutation, self.create(children)),
        )
        for purpose, chance, donors in grafts:
            draws = children.uniform(purpose, axes * 3).reshape(-1, axes, 3)
            trees.graft(forest, count, donors.reshape(forest.shape), draws, chance, room)
        z = children.normal(children.uniform("steps", axes * nodes))
        trees.nudge(forest, count, children.uniform("nudges", axes), mutation, z, NUDGE)

    def spell(self, genes: Floats, trader: int) -> str:
        names = [f"[{name}]" for name in self.feature_names]
        formulas = [trees.written(tree, names) for tree in genes.reshape(self._shape)]
        if all(isinstance(each, float) for each in formulas):
            return f"always {self.positions.labels(np.array([formulas]), trader)[0]}"
        own = self.actions[trader]
        ranges = [f"{axis} from {at[0]:g} to {at[-1]:g}" for axis, at in own.axes.items()]
        ranges = ranges or [f"action from {own.labels[0]} to {own.labels[-1]}"]
        shown = [f"{each:.3g}" if isinstance(each, float) else each for each in formulas]
        return "; ".join(f"{span}: {text}" for span, text in zip(ranges, shown, strict=False))
