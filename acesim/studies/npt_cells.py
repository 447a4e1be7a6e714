"""The cells of the NPT experiment, and the paper's 3 × 3 layout of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section, TextTable
from acesim.results.results import Results

SHOWN = {
    "efficiency": ("efficiency, %", 1),
    "buyer_market_power": ("buyers' power", 2),
    "seller_market_power": ("sellers' power", 2),
}


class Cell(NamedTuple):
    parameter_set: str
    rule: str
    sellers: int
    buyers: int
    seller_capacity: int
    buyer_capacity: int

    @property
    def concentration(self) -> Fraction:
        """RCON: sellers per buyer."""
        return Fraction(int(self.sellers), int(self.buyers))  # of NumPy's, it cannot be hashed

    @property
    def capacity(self) -> Fraction:
        """RCAP: the buyers' total capacity over the sellers'."""
        bought, sold = self.buyers * self.buyer_capacity, self.sellers * self.seller_capacity
        return Fraction(int(bought), int(sold))

    def __str__(self) -> str:
        return f"{self.parameter_set} RCON {self.concentration} RCAP {self.capacity}"


@dataclass(frozen=True)
class Cells:
    """A table of runs, cell by cell."""

    runs: pd.DataFrame

    @cached_property
    def _runs_of(self) -> dict[Cell, pd.DataFrame]:
        groups = self.runs.groupby(list(Cell._fields), sort=False)
        return {Cell(*key): runs for key, runs in groups}

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._runs_of)

    def __getitem__(self, cell: Cell) -> pd.DataFrame:
        return self._runs_of[cell]

    def under(self, rule: str) -> list[Cell]:
        return [cell for cell in self if cell.rule == rule]

    def estimate(self, cell: Cell, measure: str = "efficiency") -> Estimate:
        return Estimate.of(self[cell][measure])

    def case(self, cell: Cell) -> int:
        return int(self[cell]["case"].iloc[0])

    def centre_cases(self) -> list[int]:
        """The case with RCON 1 and RCAP 1 under each rule and the second parameter set."""
        return [self.case(cell) for cell in self if cell.concentration == cell.capacity == 1][2:4]


def layout(results: Results, cells: Cells) -> Section:
    """A table for each parameter set and rule, with RCON down the side and RCAP across."""
    concentrations = sorted({cell.concentration for cell in cells}, reverse=True)
    capacities = sorted({cell.capacity for cell in cells})
    header = ["Market", "Measure", *(f"RCAP {capacity}" for capacity in capacities)]
    names = "\n".join(name for name, _ in SHOWN.values())

    def figures(cell: Cell) -> str:
        estimates = [(cells.estimate(cell, measure), SHOWN[measure][1]) for measure in SHOWN]
        return "\n".join(with_margin(each.mean, each.margin, digits) for each, digits in estimates)

    def theory(cell: Cell) -> str:
        own = results.manifest["cases"][cells.case(cell)]["benchmarks"]
        powers = (own["structural_buyer_power"], own["structural_seller_power"])
        return "\n".join([f"{own['price']:g}", *(f"{power:z.3f}" for power in powers)])

    grids: dict[tuple[str, str], dict[tuple[Fraction, Fraction], Cell]] = {}
    for cell in cells:
        grids.setdefault(cell[:2], {})[cell.concentration, cell.capacity] = cell
    tables = [
        TextTable(
            f"{rule.capitalize()} Roth-Erev rule, {parameter_set} parameters",
            header,
            [
                [f"RCON {row}", names, *(figures(grid[row, column]) for column in capacities)]
                for row in concentrations
            ],
            text_columns=2,
        )
        for (parameter_set, rule), grid in grids.items()
    ]
    first = next(iter(grids.values()))
    structure = [
        "at every RCON",
        "competitive price\nbuyers' structural power\nsellers' structural power",
        *(theory(first[concentrations[0], column]) for column in capacities),
    ]
    tables.append(TextTable("With no learning (worked)", header, [structure], text_columns=2))
    legend = (
        f"Each figure is the last round's mean over {results.manifest['runs']:,} runs ± its 95% "
        "margin of error. RCON is sellers per buyer; RCAP is the buyers' total capacity over the "
        "sellers'. A side's power is its profit's gain over its competitive profit, as a share."
    )
    return Section("The nine cells", [legend], tables)
