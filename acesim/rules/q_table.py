"""The compiled steps of Q-learning.

A table is [slots, states, traders, row], and `slots` has each live run's. Traders mostly share a
state, so their rows share a page of memory. A row starts with its highest value, the action that
has it, and a bound on all the others, so that a round seldom reads the whole row. An action that is
closed has value −∞.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.kernel import kernel

HIGHEST, BEST, REST, FIRST_VALUE = range(4)
TIED = -1.0
# How many runs ahead a row is asked for: enough to hide the wait for memory.
LEAD = 12


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, cells: Any, position: Any) -> Any:
    """Start to bring cells[position] into cache, and do not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(cells, position), generate


@kernel
def _rank(rows: Floats, which: Integers, count: int, changed: Bools) -> None:
    """Work out the start of these rows afresh, and mark those whose best actions may differ."""
    # Copied side by side, so that many rows are fetched at once and searched in vector registers.
    values, best = np.empty((count, len(which))), np.zeros(len(which))
    highest, rest = np.full(len(which), -np.inf), np.full(len(which), -np.inf)
    for action in range(count):
        column, own = np.uint64(FIRST_VALUE + action), values[action]
        for place in range(len(which)):
            own[place] = rows[np.uint64(which[place]), column]
    for action in range(count):
        own = values[action]
        for place in range(len(which)):
            value, high = own[place], highest[place]
            best[place] += (action - best[place]) * (value > high)
            highest[place], rest[place] = max(high, value), max(rest[place], min(high, value))
    for place in range(len(which)):
        row = np.uint64(which[place])
        leader = TIED if rest[place] == highest[place] else best[place]
        changed[place] = (leader != rows[row, BEST]) | (leader == TIED)
        rows[row, HIGHEST], rows[row, BEST], rows[row, REST] = highest[place], leader, rest[place]


@kernel
def _any_of(rows: Floats, row: int, count: int, least: float, draw: float) -> int:
    """One of the actions whose value is at least `least`, each as likely."""
    found = 0
    for action in range(count):
        found += rows[row, FIRST_VALUE + action] >= least
    wanted = min(int(draw * found), found - 1)
    for action in range(count):
        wanted -= rows[row, FIRST_VALUE + action] >= least
        if wanted < 0:
            return action
    return 0


@kernel
def close_actions(
    table: Floats, slots: Integers, counts: Integers, states: Integers, is_open: Bools
) -> None:
    (traders, runs), (_, size, _, width) = states.shape, table.shape
    rows = table.reshape(-1, width)
    for trader in range(traders):
        for run in range(runs):
            row = (slots[run] * size + states[trader, run]) * traders + trader
            if is_open[trader, :, run].any():
                for action in range(counts[trader]):
                    if not is_open[trader, action, run]:
                        rows[row, FIRST_VALUE + action] = -np.inf
                _rank(rows, np.array([row]), counts[trader], np.empty(1, np.bool_))


@kernel
def epsilon_greedy(
    table: Floats,
    slots: Integers,
    counts: Integers,
    states: Integers,
    foreseen: Integers,
    chances: Floats,
    draws: Floats,
    masked: bool,
    actions: Integers,
) -> None:
    """One draw decides whether to explore, and what is left of it picks the action.

    foreseen[0] is the state that the last update expected, and foreseen[1] the best action there.
    """
    (traders, runs), (_, size, _, width) = states.shape, table.shape
    rows = table.reshape(-1, width)
    for trader in range(traders):
        count, chosen, here = counts[trader], actions[trader], states[trader]
        chance, draw = chances[trader], draws[trader]
        expected, best = foreseen[0, trader], foreseen[1, trader]
        signs = 0
        for run in range(runs):
            any_action = min(np.int32(draw[run] / max(chance[run], draw[run]) * count), count - 1)
            known = best[run] | -np.int64(expected[run] != here[run])
            chosen[run] = any_action if draw[run] < chance[run] else known
            signs |= chosen[run]
        for run in range(runs if masked or signs < 0 else 0):
            if not masked and chosen[run] >= 0:
                continue
            row = (slots[run] * size + here[run]) * traders + trader
            if draw[run] < chance[run]:
                chosen[run] = _any_of(rows, row, count, -1e308, draw[run] / chance[run])
            else:
                left = (draw[run] - chance[run]) / (1 - chance[run])
                chosen[run] = _any_of(rows, row, count, rows[row, HIGHEST], left)


@kernel
def update(
    table: Floats,
    slots: Integers,
    counts: Integers,
    states: Integers,
    actions: Integers,
    rewards: Floats,
    next_states: Integers,
    active: Bools,
    terminated: Bools,
    rates: Floats,
    discount: float,
    noise: Floats,
    noise_kept: Floats,
    foreseen: Integers,
    last_change: Integers,
    round: int,
) -> None:
    """Also lowers each active trader's `noise`, and notes the round if its best action changes."""
    (traders, runs), (_, size, _, width) = states.shape, table.shape
    cells, rows = table.reshape(-1), table.reshape(-1, width)
    starts = np.zeros((2, runs + LEAD), np.uint64)
    unsure, changed = np.empty((2, runs), np.int64), np.empty(runs, np.bool_)
    for trader in range(traders):
        here, there, played = states[trader], next_states[trader], actions[trader]
        learns, reward, rate = active[trader], rewards[trader], rates[trader]
        expected, foreseen_best = foreseen[0, trader], foreseen[1, trader]
        for run in range(runs):
            starts[0, run] = ((slots[run] * size + here[run]) * traders + trader) * width
            starts[1, run] = ((slots[run] * size + there[run]) * traders + trader) * width
            expected[run] = there[run]
        doubts = 0
        for run in range(runs):
            soon = starts[0, run + LEAD]
            _prefetch(cells, soon)
            _prefetch(cells, soon + np.uint64(FIRST_VALUE + played[min(run + LEAD, runs - 1)]))
            _prefetch(cells, starts[1, run + LEAD])
            row, ahead = starts[0, run], starts[1, run]
            cell = row + np.uint64(FIRST_VALUE + played[run])
            old, high, others = cells[cell], cells[row], cells[row + np.uint64(REST)]
            future = 0.0 if terminated[run] else discount * cells[ahead]
            foreseen_best[run] = int(cells[ahead + np.uint64(BEST)])
            if not learns[run] or old == -np.inf:
                continue
            new = cells[cell] = (1 - rate[run]) * old + rate[run] * (reward[run] + future)
            # Indexed, not branched on: whether the best action was played cannot be predicted.
            leads = np.int64(cells[row + np.uint64(BEST)] == played[run])
            cells[row + np.uint64((REST, HIGHEST)[leads])] = (max(new, others), new)[leads]
            margin = (max(new, old) - high, others - new)[leads]
            unsure[0, np.uint64(doubts)] = run
            doubts += (margin >= 0.0) & (new != old)
        # These are the runs in which the best action may have changed.
        for place in range(doubts):
            run = unsure[0, place]
            unsure[1, place] = (slots[run] * size + here[run]) * traders + trader
        if doubts:
            _rank(rows, unsure[1, :doubts], counts[trader], changed)
        for place in range(doubts):
            run = unsure[0, place]
            last_change[trader, run] = max(last_change[trader, run], round * changed[place])
            foreseen_best[run] = int(cells[starts[1, run] + np.uint64(BEST)])
        levels, kept = noise[trader], noise_kept[trader]
        for run in range(runs):
            level = levels[run] * (kept if learns[run] else 1.0)
            levels[run] = level if level > 1e-290 else 0.0
