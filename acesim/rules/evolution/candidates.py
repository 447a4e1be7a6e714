"""Lists of candidates, whose length differs from one generation to the next."""

from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.draws import Draws
from acesim.kernels.steps import cell, in_python, step


@step
def _take(genes: Floats, places: Integers, count: int, rows: Floats) -> None:
    for row in range(count):
        for gene in range(rows.shape[1]):
            rows[row, gene] = genes[places[row], gene]


@step
def _put(rows: Floats, places: Integers, count: int, genes: Floats) -> None:
    for row in range(count):
        for gene in range(rows.shape[1]):
            genes[places[row], gene] = rows[row, gene]


@step
def reflect(rows: Floats, count: int, stride: int) -> None:
    """Fold every so many genes back into 0 to 1. Clipping would pile candidates up at the ends."""
    for row in range(count):
        for gene in range(0, rows.shape[1], stride):
            size = abs(rows[row, gene])
            rows[row, gene] = 1 - abs(size - 2 * np.floor(size / 2) - 1)


class Candidates(NamedTuple):
    """Some of a rule's candidates. An array for them has a row for each, and rows to spare.

    Attributes:
        everyone: [trader, run or number; candidates], for all of the rule's.
        places, length: where in `everyone` these are; and a cell, how many they are.
    """

    random: Draws
    everyone: Integers
    places: Integers
    length: Integers

    @property
    def size(self) -> Integers:
        """Their number, as an argument for a step."""
        return self.length.reshape(())

    def blank(self) -> "Candidates":
        """An empty list, for a step to fill."""
        return self._replace(places=np.empty_like(self.places), length=cell())

    def uniform(self, purpose: str, count: int) -> Floats:
        traders, runs, numbers = self.everyone
        among = self.places, self.length
        return self.random.uniform_at(purpose, traders, runs, numbers, (count,), among)

    def normal(self, uniform: Floats) -> Floats:
        """Standard normal draws, from uniform ones."""
        from scipy.special import ndtri  # slow to import

        out, length = np.empty(uniform.shape), self.length
        in_python(lambda: ndtri(uniform[: (count := length.item())], out[:count]))
        return out

    def take(self, genes: Floats, places: Integers) -> Floats:
        """The genes of another candidate for each of these."""
        _take(genes, places, self.size, rows := np.empty_like(genes))
        return rows

    def put(self, rows: Floats, genes: Floats) -> None:
        _put(rows, self.places, self.size, genes)
