"""A generator's cost, as units whose marginal cost is a straight line."""

from itertools import pairwise
from math import isfinite
from typing import NamedTuple

from acesim.tables.matpower.case import Record
from acesim.tables.matpower.statements import refusal

PIECEWISE, POLYNOMIAL = 1, 2
# By this share a slope may fall, since published points are rounded.
ROUNDING = 1e-4


class Block(NamedTuple):
    """Its cost at an output q is fixed_cost + cost × q + cost_slope × q² / 2."""

    capacity: float
    min_output: float
    cost: float
    cost_slope: float = 0.0
    fixed_cost: float = 0.0


def blocks_of(row: Record, least: float, most: float) -> list[Block]:
    """`row` is of gencost, and the generator runs between these outputs."""
    model, count = row.whole("model"), row.whole("n")
    if model not in (PIECEWISE, POLYNOMIAL):
        raise refusal(
            row.line, f"has the cost model {model}; give 1 for points or 2 for a polynomial"
        )
    needed = count * (2 if model == PIECEWISE else 1)
    numbers = row.numbers[4 : 4 + needed]
    if len(numbers) != needed or not all(map(isfinite, numbers)):
        raise refusal(row.line, f"has n = {count}, so {needed} finite numbers must follow it")
    if model == PIECEWISE:
        return _segments(row.line, list(zip(numbers[::2], numbers[1::2], strict=True)), least, most)
    *higher, square, linear, constant = [0.0, 0.0, 0.0, *numbers]
    if any(higher):
        raise refusal(row.line, "has a cubic or higher term; a cost may be at most quadratic")
    if square < 0:
        raise refusal(row.line, "has a concave cost; its quadratic term must be at least 0")
    return [Block(most, least, linear, 2 * square, constant)]


def _segments(
    line: int, points: list[tuple[float, float]], least: float, most: float
) -> list[Block]:
    """As in MATPOWER, the first and the last go on past their points."""
    if len(points) < 2 or any(b[0] <= a[0] for a, b in pairwise(points)):
        raise refusal(line, "must have two or more points of output and cost, with rising outputs")
    slopes = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(points)]
    for at, (before, after) in enumerate(pairwise(slopes), 1):
        if after < before - ROUNDING * abs(before):
            problem = f"its slope falls from {before:g} to {after:g} at {points[at][0]:g} MW"
            raise refusal(line, f"has a cost that is not convex: {problem}")
    kinks = [output for output, _ in points[1:-1]]
    first = sum(kink <= least for kink in kinks)
    ends = [*(kink for kink in kinks if least < kink < most), most]
    fixed = points[first][1] - slopes[first] * points[first][0]
    further = enumerate(pairwise(ends), first + 1)
    return [
        Block(ends[0], least, slopes[first], 0.0, fixed),
        *(Block(end - start, 0.0, slopes[at]) for at, (start, end) in further),
    ]
