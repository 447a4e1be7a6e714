"""Genetic programming."""

from typing import Any

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.needs import Need, Observation
from acesim.core.parameters import Share
from acesim.core.rule import Setting
from acesim.rules.evolution import trees
from acesim.rules.evolution.cycle import CROSSOVER, Draw, Evolution, Parents
from acesim.rules.evolution.trees import CONSTANT, FIRST_FEATURE, VALUE
from acesim.rules.evolution.variation import normal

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

    def create(self, draw: Draw) -> Floats:
        axes, nodes, _ = self._shape
        branches, kind, value = np.moveaxis(draw("genes", axes, nodes, 3), -1, 0)
        is_operator = (branches < 0.5) & (np.arange(nodes) < nodes // 2)
        is_feature = (branches > 0.75 - 0.25 * (np.arange(nodes) >= nodes // 2)) & self.reacts
        leaves = np.where(is_feature, FIRST_FEATURE + kind * self.feature_count // 1, CONSTANT)
        kinds = np.where(is_operator, kind * CONSTANT // 1, leaves)
        return np.stack([kinds, value], axis=-1).reshape(len(kinds), self.length)

    def act(self, genes: Floats, places: Integers, observation: Observation) -> Integers:
        features: Any = observation.features
        positions = trees.evaluate(genes.reshape(-1, *self._shape), places, features)
        return self.positions.actions(positions)

    def breed(self, parents: Parents, draw: Draw) -> Floats:
        keys, (axes, *tree) = self.parameters, self._shape
        children = parents.first.reshape(-1, *tree)
        mutation = MUTATION if keys.mutation is None else keys.mutation
        grafts = (
            ("crossover", CROSSOVER if keys.crossover is None else keys.crossover, parents.second),
            ("mutation", mutation, self.create(draw)),
        )
        for purpose, chance, donors in grafts:
            draws = draw(purpose, axes, 3).reshape(-1, 3)
            chosen = draws[:, 2] < chance
            grafted = children[chosen]
            trees.graft(grafted, donors.reshape(-1, *tree)[chosen], draws[chosen])
            children[chosen] = grafted
        nudged = draw("nudges", axes).reshape(-1, 1) < mutation
        steps = normal(draw("steps", axes, tree[0])).reshape(-1, tree[0])
        children[:, :, VALUE] += NUDGE * nudged * steps
        return children.reshape(-1, self.length)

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
