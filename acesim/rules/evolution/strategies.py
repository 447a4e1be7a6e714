"""The evolution strategy."""

import numpy as np
from pydantic import Field

from acesim.base.arrays import Floats
from acesim.kernels.steps import compiled, step
from acesim.rules.evolution.candidates import Candidates, reflect
from acesim.rules.evolution.tables import Table

# A step that could shrink for ever would never follow a market that moves.
SMALLEST_STEP, LARGEST_STEP = 0.002, 0.5


@step
def _start(genes: Floats, count: int, sigma: float) -> None:
    genes[:count, 1::2] = sigma


@step
def _mutate(genes: Floats, count: int, z: Floats, z_each: Floats, z_moves: Floats) -> None:
    n = genes.shape[1] // 2
    for child in range(count):
        for i in range(n):
            exponent = z[child, 0] / np.sqrt(2 * n) + z_each[child, i] / np.sqrt(2 * np.sqrt(n))
            sigma = genes[child, 2 * i + 1] * np.exp(exponent)
            genes[child, 2 * i + 1] = sigma = min(max(sigma, SMALLEST_STEP), LARGEST_STEP)
            genes[child, 2 * i] += sigma * z_moves[child, i]


class EvolutionStrategy(Table):
    """Breeds real numbers together with the sizes of their own mutations (Schwefel, 1981).

    Selection is (μ, λ): the μ fittest of λ candidates have λ children, and none survives. With n
    numbers, and each z a fresh standard normal draw, a child of (x, σ) is

        σ_i′ = σ_i exp(z / √(2n) + z_i / √(2√n))
        x_i′ = x_i + σ_i′ z_i′

    where x_i is a position in the range of actions, from 0 to 1, and σ stays from 0.002 to 0.5.
    """

    name = "evolution-strategy"
    citation = "Schwefel, H.-P. (1981). Numerical Optimization of Computer Models. Wiley."
    survivors_stay = False

    class Parameters(Table.Parameters):
        survivors: float = Field(0.25, gt=0, lt=1, description="μ / λ; μ is at least 1")
        step: float = Field(0.1, ge=SMALLEST_STEP, le=LARGEST_STEP, description="σ at the start")

    parameters: Parameters

    @property
    def genes_an_entry(self) -> int:
        return 2 * self.positions.axes  # each x is followed by its σ

    @compiled
    def decode(self, entries: Floats) -> Floats:
        return entries[:, ::2]

    @compiled
    def create(self, newcomers: Candidates) -> Floats:
        genes = newcomers.uniform("genes", self.length)
        _start(genes, newcomers.size, self.parameters.step)
        return genes

    @compiled
    def breed(self, children: Candidates, genes: Floats, mates: Floats) -> None:
        counts = {"all steps": 1, "each step": self.length // 2, "steps": self.length // 2}
        draws = (children.normal(children.uniform(*own)) for own in counts.items())
        _mutate(genes, children.size, *draws)
        reflect(genes, children.size, 2)

    def spell(self, genes: Floats, trader: int) -> str:
        return f"{super().spell(genes, trader)} (σ = {genes[1::2].mean():.2g})"
