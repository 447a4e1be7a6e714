"""The genetic algorithm."""

from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.core.arrays import Floats
from acesim.core.needs import Need
from acesim.core.parameters import Share
from acesim.core.rule import Setting
from acesim.rules.evolution.cycle import CROSSOVER, Draw, Parents
from acesim.rules.evolution.tables import Table
from acesim.rules.evolution.variation import normal, reflected

MUTATION_SIZE = 0.1


class Genetic(Table):
    """Breeds strings of bits, or of real numbers, by crossover and mutation (Holland, 1975).

    The fittest survive. Each of the others is replaced by a child of two survivors, x and y:

        child = (x_1, ..., x_k, y_k+1, ..., y_n), cut at a random k with chance c, and otherwise x

    Then each gene mutates with chance m: a bit flips, and a number takes a normal step. Bits name
    an action in Gray code, so that its neighbours are one flip away. In a game of two actions a
    candidate is the five bits of `five-bits`; where there are states, an action for each.
    """

    name = "genetic"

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
        self._edges = np.cumsum([0, *widths]).tolist()
        return super().plan(setting)

    @property
    def genes_an_entry(self) -> int:
        return self._edges[-1]

    def decode(self, entries: Floats) -> Floats:
        if self._real:
            return entries
        positions = np.empty((*entries.shape[:-1], self.positions.axes))
        for axis in range(self.positions.axes):
            # Each bit of a Gray code says whether to mirror what the later bits give.
            position = np.full(entries.shape[:-1], 0.5)
            for bit in reversed(range(self._edges[axis], self._edges[axis + 1])):
                position = np.abs(entries[..., bit] - position / 2)
            positions[..., axis] = position
        return positions

    def create(self, draw: Draw) -> Floats:
        genes = draw("genes", self.length)
        return genes if self._real else genes.round()

    def breed(self, parents: Parents, draw: Draw) -> Floats:
        keys, (crosses, cut) = self.parameters, draw("crossover", 2).T
        crossover = CROSSOVER if keys.crossover is None else keys.crossover
        kept = np.where(crosses < crossover, np.ceil(cut * (self.length - 1)), self.length)
        children = np.where(np.arange(self.length) < np.maximum(kept, 1)[:, None], *parents)
        usual = min(1 / self.length, 0.25 if self._real else 0.04)
        chance = usual if keys.mutation is None else keys.mutation
        mutates = draw("mutation", self.length) < chance
        if not self._real:
            return np.abs(children - mutates)
        steps = (keys.mutation_size or MUTATION_SIZE) * normal(draw("steps", self.length))
        return reflected(children + mutates * steps)

    def spell(self, genes: Floats, trader: int) -> str:
        words = super().spell(genes, trader)
        if self._real or self.reacts:
            return words
        return f"{''.join(str(int(bit)) for bit in genes)}: {words}"
