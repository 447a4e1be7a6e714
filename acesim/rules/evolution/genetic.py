"""The genetic algorithm."""

from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.base.arrays import Floats, Integers
from acesim.base.parameters import Share
from acesim.core.needs import Need
from acesim.core.rule import Setting
from acesim.kernels.steps import compiled, step
from acesim.rules.evolution.candidates import Candidates, reflect
from acesim.rules.evolution.cycle import CROSSOVER
from acesim.rules.evolution.tables import Table

MUTATION_SIZE = 0.1


@step
def _decode(bits: Floats, edges: Integers, positions: Floats) -> None:
    """Each bit of a Gray code says whether to mirror what the later bits give."""
    for axis in range(len(edges) - 1):
        positions[:, axis] = 0.5
        for bit in range(edges[axis + 1] - 1, edges[axis] - 1, -1):
            for row in range(len(bits)):
                positions[row, axis] = abs(bits[row, np.uint64(bit)] - positions[row, axis] / 2)


@step
def _round(genes: Floats, count: int) -> None:
    for row in range(count):
        for gene in range(genes.shape[1]):
            genes[row, gene] = np.rint(genes[row, gene])


@step
def _cross(genes: Floats, count: int, mates: Floats, draws: Floats, chance: float) -> None:
    length = genes.shape[1]
    for child in range(count):
        cut = max(np.ceil(draws[child, 1] * (length - 1)), 1.0)
        kept = cut if draws[child, 0] < chance else length
        for gene in range(length):
            own, other = genes[child, gene], mates[child, gene]
            genes[child, gene] = own if gene < kept else other


@step
def _flip(bits: Floats, count: int, draws: Floats, chance: float) -> None:
    for child in range(count):
        for bit in range(bits.shape[1]):
            bits[child, bit] = abs(bits[child, bit] - (draws[child, bit] < chance))


@step
def _shift(genes: Floats, count: int, draws: Floats, chance: float, z: Floats, size: float) -> None:
    for child in range(count):
        for gene in range(genes.shape[1]):
            genes[child, gene] += (draws[child, gene] < chance) * (size * z[child, gene])


class Genetic(Table):
    """Breeds strings of bits, or of real numbers, by crossover and mutation (Holland, 1975).

    The fittest survive. Each of the others is replaced by a child of two survivors, x and y:

        child = (x_1, ..., x_k, y_k+1, ..., y_n), cut at a random k with chance c, and otherwise x

    Then each gene mutates with chance m: a bit flips, and a number takes a normal step. Bits name
    an action in Gray code, so that its neighbours are one flip away. In a game of two actions a
    candidate is the five bits of `five-bits`; where there are states, an action for each.
    """

    name = "genetic"
    citation = (
        "Holland, J. H. (1975). Adaptation in Natural and Artificial Systems. University of "
        "Michigan Press."
    )

    class Parameters(Table.Parameters):
        encoding: Literal["bits", "real"] = Field("bits", description="What a gene is")
        crossover: Share | None = Field(None, description=f"c. By default {CROSSOVER}")
        mutation: Share | None = Field(
            None,
            description="m. By default 1 / genes, up to 0.04 for bits and 0.25 for reals",
        )
        mutation_size: float | None = Field(
            None,
            gt=0,
            le=1,
            description="A real gene's step, as a share of the range of actions; "
            f"by default {MUTATION_SIZE}",
        )

        @field_validator("mutation_size")
        @classmethod
        def _has_an_effect(cls, size: float | None, info: ValidationInfo) -> float | None:
            if size is not None and info.data.get("encoding") == "bits":
                raise ValueError('has no effect unless encoding = "real"')
            return size

    parameters: Parameters

    def plan(self, setting: Setting) -> set[Need]:
        self._real = self.parameters.encoding == "real"
        counts = self.positions.counts.max(axis=0).tolist()
        widths = [1 if self._real else max(1, (count - 1).bit_length()) for count in counts]
        self._edges = np.cumsum([0, *widths])
        return super().plan(setting)

    @property
    def genes_an_entry(self) -> int:
        return int(self._edges[-1])

    @compiled
    def decode(self, entries: Floats) -> Floats:
        if self._real:
            return entries
        _decode(entries, self._edges, positions := np.empty((len(entries), self.positions.axes)))
        return positions

    @compiled
    def create(self, newcomers: Candidates) -> Floats:
        genes = newcomers.uniform("genes", self.length)
        if not self._real:
            _round(genes, newcomers.size)
        return genes

    def usual_breeding(self) -> dict[str, float]:
        usual = {"crossover": CROSSOVER, "mutation": self._usual_mutation}
        return usual | ({"mutation_size": MUTATION_SIZE} if self._real else {})

    @property
    def _usual_mutation(self) -> float:
        return min(1 / self.length, 0.25 if self._real else 0.04)

    @compiled
    def breed(self, children: Candidates, genes: Floats, mates: Floats) -> None:
        keys, count = self.parameters, children.size
        crossover = CROSSOVER if keys.crossover is None else keys.crossover
        _cross(genes, count, mates, children.uniform("crossover", 2), crossover)
        chance = self._usual_mutation if keys.mutation is None else keys.mutation
        draws = children.uniform("mutation", self.length)
        if self._real:
            z = children.normal(children.uniform("steps", self.length))
            _shift(genes, count, draws, chance, z, keys.mutation_size or MUTATION_SIZE)
            reflect(genes, count, 1)
        else:
            _flip(genes, count, draws, chance)

    def spell(self, genes: Floats, trader: int) -> str:
        words = super().spell(genes, trader)
        if self._real or self.reacts:
            return words
        return f"{''.join(str(int(bit)) for bit in genes)}: {words}"
