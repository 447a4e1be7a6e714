"""The compiled steps of Q-learning.

A table is [traders, slots, states, row], and `slots` has each live run's. A row starts with its
highest value, the action that has it, and a bound on all the others, so that a round seldom reads
the whole row. An action that is closed has value −∞.
"""

import numpy as np

from acesim.core.arrays import Array, Bools, Floats, Integers
from acesim.core.kernel import kernel

HIGHEST, BEST, REST, FIRST_VALUE = range(4)
OWN, AHEAD = 3, 4  # fetched after a row's start: Q(s, a), and the next state's highest
TIED = -1.0
# Runs worked on at once. Each has its own pages of memory, and the processor tracks only so many.
TILE = 125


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
        row, leader = (
            np.uint64(which[place]),
            TIED if rest[place] == highest[place] else best[place],
        )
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
    (traders, runs), (_, all_slots, size, width) = states.shape, table.shape
    rows = table.reshape(-1, width)
    for trader in range(traders):
        for run in range(runs):
            row = (trader * all_slots + slots[run]) * size + states[trader, run]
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
    (traders, runs), (_, all_slots, size, width) = states.shape, table.shape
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
            row = (trader * all_slots + slots[run]) * size + here[run]
            if draw[run] < chance[run]:
                chosen[run] = _any_of(rows, row, count, -1e308, draw[run] / chance[run])
            else:
                left = (draw[run] - chance[run]) / (1 - chance[run])
                chosen[run] = _any_of(rows, row, count, rows[row, HIGHEST], left)


@kernel
def _fetch(
    cells: Floats,
    first: int,
    size: int,
    width: int,
    slots: Integers,
    states: Integers,
    next_states: Integers,
    actions: Integers,
    starts: Array,
    values: Floats,
) -> None:
    """Short loops with no branches, so that many runs wait for memory at once."""
    highest, best, rest = values[HIGHEST], values[BEST], values[REST]
    own, ahead = values[OWN], values[AHEAD]
    for run in range(len(slots)):
        starts[1, run] = start = np.uint64((first + slots[run] * size + next_states[run]) * width)
        ahead[run] = cells[start]
        # Not used: reading them brings the rest of the row into cache for the next round.
        own[run] = cells[start + np.uint64(width // 2)] + cells[start + np.uint64(width - 1)]
    for run in range(len(slots)):
        starts[0, run] = start = np.uint64((first + slots[run] * size + states[run]) * width)
        highest[run], best[run] = cells[start], cells[start + np.uint64(BEST)]
        rest[run] = cells[start + np.uint64(REST)]
        own[run] = cells[start + np.uint64(FIRST_VALUE + actions[run])]


@kernel
def _revise(
    values: Floats,
    actions: Integers,
    rewards: Floats,
    active: Bools,
    terminated: Bools,
    rates: Floats,
    discount: float,
    in_doubt: Bools,
) -> None:
    """Apply the equation to what was fetched, and mark rows whose best action may have changed."""
    highest, best, rest = values[HIGHEST], values[BEST], values[REST]
    own, ahead = values[OWN], values[AHEAD]
    for run in range(len(actions)):
        old, rate, future = own[run], rates[run], discount * ahead[run]
        new = (1 - rate) * old + rate * (rewards[run] + (0.0 if terminated[run] else future))
        ahead[run] = new if active[run] & (old > -np.inf) else old
    for run in range(len(actions)):
        old, new, high, others = own[run], ahead[run], highest[run], rest[run]
        leads = best[run] == np.int32(actions[run])
        margin = others - new if leads else max(new, old) - high
        in_doubt[run] = (margin >= 0.0) & (new != old)
        own[run], highest[run] = new, new if leads else high
        rest[run] = others if leads else max(others, new)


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
    (traders, runs), (_, all_slots, size, width) = states.shape, table.shape
    cells, rows = table.reshape(-1), table.reshape(-1, width)
    values, starts = np.empty((5, TILE)), np.empty((2, TILE), np.uint64)
    unsure, flags = np.empty((2, TILE), np.int64), np.empty(TILE, np.bool_)
    for trader in range(traders):
        first = trader * all_slots * size
        for start in range(0, runs, TILE):
            part = slice(start, min(start + TILE, runs))
            here, there, own = states[trader, part], next_states[trader, part], slots[part]
            played, learns = actions[trader, part], active[trader, part]
            _fetch(cells, first, size, width, own, here, there, played, starts, values)
            _revise(
                values, played, rewards[trader, part], learns, terminated[part],
                rates[trader, part], discount, flags,
            )  # fmt: skip
            doubts = 0
            for run in range(len(own)):
                row = starts[0, run]
                cells[row + np.uint64(FIRST_VALUE + played[run])] = values[OWN, run]
                cells[row], cells[row + np.uint64(REST)] = values[HIGHEST, run], values[REST, run]
                unsure[0, np.uint64(doubts)] = run
                doubts += flags[run]
            if doubts:
                for place in range(doubts):
                    unsure[1, place] = first + own[unsure[0, place]] * size + here[unsure[0, place]]
                _rank(rows, unsure[1, :doubts], counts[trader], flags)
                for place in range(doubts):
                    run = start + unsure[0, place]
                    last_change[trader, run] = max(last_change[trader, run], round * flags[place])
            expected, best = foreseen[0, trader, part], foreseen[1, trader, part]
            for run in range(len(own)):
                expected[run], best[run] = there[run], int(cells[starts[1, run] + np.uint64(BEST)])
        levels, learns, kept = noise[trader], active[trader], noise_kept[trader]
        for run in range(runs):
            level = levels[run] * (kept if learns[run] else 1.0)
            levels[run] = level if level > 1e-290 else 0.0
