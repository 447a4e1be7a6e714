"""The evolution strategy."""

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats
from acesim.rules.evolution.cycle import Draw, Parents
from acesim.rules.evolution.tables import Table
from acesim.rules.evolution.variation import normal, reflected

# A step that could shrink for ever would never follow a market that moves.
SMALLEST_STEP, LARGEST_STEP = 0.002, 0.5


class EvolutionStrategy(Table):
    """Breeds real numbers together with the sizes of their own mutations (Schwefel, 1981).

    Selection is (μ, λ): the μ fittest of λ candidates have λ children, and none survives. With n
    numbers, and each z a fresh standard normal draw, a child of (x, σ) is

        σ_i′ = σ_i exp(z / √(2n) + z_i / √(2√n))
        x_i′ = x_i + σ_i′ z_i′

    where x_i is a position in the range of actions, from 0 to 1, and σ stays from 0.002 to 0.5.
    """

    name = "evolution-strategy"
    survivors_stay = False

    class Parameters(Table.Parameters):
        survivors: float = Field(0.25, gt=0, lt=1, description="μ / λ; μ is at least 1")
        step: float = Field(0.1, ge=SMALLEST_STEP, le=LARGEST_STEP, description="σ at the start")

    parameters: Parameters

    @property
    def genes_an_entry(self) -> int:
        return 2 * self.positions.axes  # each x is followed by its σ

    def decode(self, entries: Floats) -> Floats:
        return entries[..., ::2]

    def create(self, draw: Draw) -> Floats:
        genes = draw("genes", self.length)
        genes[:, 1::2] = self.parameters.step
        return genes

    def breed(self, parents: Parents, draw: Draw) -> Floats:
        children, count = parents.first, self.length // 2
        shared, own = normal(draw("all steps", 1)), normal(draw("each step", count))
        change = np.exp(shared / (2 * count) ** 0.5 + own / (2 * count**0.5) ** 0.5)
        children[:, 1::2] = steps = (children[:, 1::2] * change).clip(SMALLEST_STEP, LARGEST_STEP)
        children[:, ::2] = reflected(children[:, ::2] + steps * normal(draw("steps", count)))
        return children

    def spell(self, genes: Floats, trader: int) -> str:
        return f"{super().spell(genes, trader)} (σ = {genes[1::2].mean():.2g})"
