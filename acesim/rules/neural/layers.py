"""The shape of a network, whose weights lie in one vector: each layer's matrix, then its biases."""

import itertools
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from acesim.base.arrays import Array, Floats

Sizes = tuple[int, ...]
"""The inputs, each hidden layer's units, and the outputs."""

Hidden = Annotated[
    tuple[Annotated[int, Field(ge=1, le=1024)], ...], Field(min_length=1, max_length=8)
]


def weight_count(sizes: Sizes) -> int:
    return sum((inputs + 1) * units for inputs, units in itertools.pairwise(sizes))


def split(weights: Any, sizes: Sizes) -> list[tuple[Any, Any]]:
    """Each layer's [inputs, units] and [units]."""
    layers, start = [], 0
    for inputs, units in itertools.pairwise(sizes):
        layer = weights[start : start + (inputs + 1) * units].reshape(inputs + 1, units)
        layers.append((layer[:-1], layer[-1]))
        start += (inputs + 1) * units
    return layers


def first_weights(draws: Floats, sizes: Sizes, one_input_at_a_time: bool = False) -> Array:
    """From uniform draws[..., weights]. The output layer starts at 0, and so favours no action."""
    reach = np.zeros(weight_count(sizes))
    for matrix, biases in split(reach, sizes)[:-1]:
        matrix[:] = biases[:] = (6 / (len(matrix) + 1)) ** 0.5  # He, Zhang, Ren and Sun, 2015
    if one_input_at_a_time:
        # A shared bias would drown each input's own weights, and so make all inputs look alike.
        matrix, biases = split(reach, sizes)[0]
        matrix[:], biases[:] = 1.0, 0.0
    return ((2 * draws - 1) * reach).astype(np.float32)
