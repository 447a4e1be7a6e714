"""Expression trees, each stored in a row of fixed length.

Node i has the children 2i + 1 and 2i + 2, and two numbers: its kind, and a constant's value. The
kinds are the OPERATORS, then CONSTANT, then one for each feature. Nodes below a leaf lie dormant.
"""

from collections.abc import Sequence

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel

OPERATORS = ("+", "−", "×", "÷", "min", "max")
ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST, CONSTANT, FIRST_FEATURE = range(8)
KIND, VALUE = range(2)
# A smaller divisor counts as 0, and a larger result is cut, so that every formula has a value.
TINY, HUGE = 1e-9, 1e9


@kernel
def apply(kind: int, left: float, right: float) -> float:
    if kind == ADD:
        value = left + right
    elif kind == SUBTRACT:
        value = left - right
    elif kind == MULTIPLY:
        value = left * right
    elif kind == DIVIDE:
        value = left / right if abs(right) > TINY else 1.0
    else:
        value = min(left, right) if kind == LEAST else max(left, right)
    return min(max(value, -HUGE), HUGE)


@kernel
def evaluate(trees: Floats, places: Integers, features: Floats) -> Floats:
    """[traders, runs, axes], from trees[candidates, axes, nodes, 2] at places[traders, runs]."""
    (traders, runs), (_, axes, nodes, _) = places.shape, trees.shape
    results, values = np.empty((traders, runs, axes)), np.empty(nodes)
    for trader in range(traders):
        for run in range(runs):
            for axis in range(axes):
                tree = trees[places[trader, run], axis]
                for node in range(nodes - 1, -1, -1):
                    kind = int(tree[node, KIND])
                    if kind < CONSTANT:
                        values[node] = apply(kind, values[2 * node + 1], values[2 * node + 2])
                    elif kind == CONSTANT:
                        values[node] = tree[node, VALUE]
                    else:
                        values[node] = features[trader, kind - FIRST_FEATURE, run]
                results[trader, run, axis] = values[0]
    return results


@kernel
def _any_node(tree: Floats, draw: float, first: int) -> int:
    """One of the nodes in use from `first` on, each as likely; or −1."""
    used, count = np.zeros(len(tree), np.bool_), 0
    for node in range(len(tree)):
        parent = (node - 1) // 2
        used[node] = node == 0 or (used[parent] and tree[parent, KIND] < CONSTANT)
        count += used[node] and node >= first
    return np.flatnonzero(used[first:])[int(draw * count)] + first if count else -1


@kernel
def graft(trees: Floats, donors: Floats, draws: Floats) -> None:
    """Replace a random subtree of each tree with one of its donor's that has room there."""
    for child in range(len(trees)):
        target = _any_node(trees[child], draws[child, 0], 0)
        level_starts = 1
        while 2 * level_starts <= target + 1:
            level_starts *= 2
        source, width = _any_node(donors[child], draws[child, 1], level_starts - 1), 1
        while 0 <= source < trees.shape[1]:
            trees[child, target : target + width] = donors[child, source : source + width]
            target, source, width = 2 * target + 1, 2 * source + 1, 2 * width


def written(tree: Floats, names: Sequence[str], node: int = 0) -> str | float:
    """As a formula, or as a number where it uses no feature."""
    kind = int(tree[node, KIND])
    if kind >= CONSTANT:
        return float(tree[node, VALUE]) if kind == CONSTANT else names[kind - FIRST_FEATURE]
    left, right = (written(tree, names, 2 * node + child) for child in (1, 2))
    if isinstance(left, float) and isinstance(right, float):
        return apply(kind, left, right)
    left, right = (f"{each:.3g}" if isinstance(each, float) else each for each in (left, right))
    sign = OPERATORS[kind]
    return f"{sign}({left}, {right})" if kind >= LEAST else f"({left} {sign} {right})"
