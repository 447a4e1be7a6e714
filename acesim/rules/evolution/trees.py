"""Expression trees, each stored in a row of fixed length.

Node i has the children 2i + 1 and 2i + 2, and two numbers: its kind, and a constant's value. The
kinds are the OPERATORS, then CONSTANT, then one for each feature. Nodes below a leaf lie dormant.
"""

from collections.abc import Sequence

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

OPERATORS = ("+", "−", "×", "÷", "min", "max")
ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST, CONSTANT, FIRST_FEATURE = range(8)
KIND, VALUE = range(2)
# A smaller divisor counts as 0, and a larger result is cut, so that every formula has a value.
TINY, HUGE = 1e-9, 1e9


@inner_kernel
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


@inner_kernel
def _value(tree: Floats, features: Floats, lefts: Floats) -> float:
    """It visits only the nodes in use. `lefts` keeps each operator's left operand meanwhile."""
    node = 0
    while True:
        while tree[node, KIND] < CONSTANT:
            node = 2 * node + 1
        kind = int(tree[node, KIND])
        value: float = tree[node, VALUE] if kind == CONSTANT else features[kind - FIRST_FEATURE]
        while node and node % 2 == 0:
            node = node // 2 - 1
            value = apply(int(tree[node, KIND]), lefts[node], value)
        if not node:
            return value
        lefts[node // 2], node = value, node + 1


@step
def evaluate(trees: Floats, numbers: Integers, features: Floats, room: Floats, out: Floats) -> None:
    """out[traders, runs, axes], from trees[traders, runs, numbers, axes, nodes, 2]."""
    for trader in range(len(out)):
        for run in range(out.shape[1]):
            for axis in range(out.shape[2]):
                tree = trees[trader, run, numbers[trader, run], axis]
                out[trader, run, axis] = _value(tree, features[trader, :, run], room)


@step
def grow(draws: Floats, count: int, features: int, trees: Floats) -> None:
    """Random trees[candidates, axes, nodes, 2], from three draws for each node."""
    nodes = trees.shape[2]
    for row in range(count):
        for axis in range(trees.shape[1]):
            tree, own = trees[row, axis], draws[row, axis]
            for node in range(nodes):
                branches, kind, is_inner = own[node, 0], own[node, 1], node < nodes // 2
                is_feature = (branches > (0.75 if is_inner else 0.5)) & (features > 0)
                leaf = FIRST_FEATURE + int(kind * features) if is_feature else CONSTANT
                tree[node, KIND] = int(kind * CONSTANT) if is_inner & (branches < 0.5) else leaf
                tree[node, VALUE] = own[node, 2]


@inner_kernel
def _any_node(tree: Floats, draw: float, first: int, used: Integers) -> int:
    """One of the nodes in use from `first` on, each as likely; or −1."""
    used[0], count, place, skipped = 0, 1, 0, 0
    while place < count:
        node, place = used[place], place + 1
        skipped += node < first
        if tree[node, KIND] < CONSTANT:
            used[count], used[count + 1], count = 2 * node + 1, 2 * node + 2, count + 2
    return used[skipped + int(draw * (count - skipped))] if count > skipped else -1


@step
def graft(
    trees: Floats, count: int, donors: Floats, draws: Floats, chance: float, room: Integers
) -> None:
    """By chance, replace a random subtree of a tree with one of its donor's that has room there."""
    for child in range(count):
        for axis in range(trees.shape[1]):
            tree, donor, own = trees[child, axis], donors[child, axis], draws[child, axis]
            if own[2] >= chance:
                continue
            target, level_starts = _any_node(tree, own[0], 0, room), 1
            while 2 * level_starts <= target + 1:
                level_starts *= 2
            source, width = _any_node(donor, own[1], level_starts - 1, room), 1
            while 0 <= source < len(tree):
                for node in range(width):
                    tree[target + node, KIND] = donor[source + node, KIND]
                    tree[target + node, VALUE] = donor[source + node, VALUE]
                target, source, width = 2 * target + 1, 2 * source + 1, 2 * width


@step
def nudge(trees: Floats, count: int, draws: Floats, chance: float, z: Floats, size: float) -> None:
    """By chance, move each constant of a tree by `size` × z."""
    nodes = trees.shape[2]
    for child in range(count):
        for axis in range(trees.shape[1]):
            for node in range(nodes if draws[child, axis] < chance else 0):
                trees[child, axis, node, VALUE] += size * z[child, axis * nodes + node]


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
