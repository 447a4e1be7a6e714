"""Steps that read and rank Q-learning's table.

The table has a row for each slot, state and trader, in that order: traders mostly share a state, so
their rows lie together. Each run has a slot. An action that is closed has the value −∞.
"""

from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.kernel import inner_kernel
from acesim.core.steps import step

TIED = -1


class Table(NamedTuple):
    """Each row is kept ranked, so that a round seldom reads all its values."""

    values: Floats  # [rows, actions]
    tops: Floats  # [rows, 2]: the highest value, and a bound on those of all other actions
    best: Integers  # [rows]: the action with the highest value, or TIED


@step
def find_rows(slots: Integers, state_count: int, states: Integers, rows: Integers) -> None:
    traders, runs = states.shape
    for trader in range(traders):
        for run in range(runs):
            rows[trader, run] = (slots[run] * state_count + states[trader, run]) * traders + trader


@inner_kernel
def _rank(table: Table, row: np.uint64) -> bool:
    """Returns whether the row's best actions may have changed."""
    values, tops, best = table
    leader, highest, rest = 0, -np.inf, -np.inf
    for action in range(values.shape[1]):
        value = values[row, action]
        leader += (action - leader) * (value > highest)
        highest, rest = max(highest, value), max(rest, min(highest, value))
    before, best[row] = best[row], TIED if rest == highest else leader
    tops[row, 0], tops[row, 1] = highest, rest
    return (best[row] != before) | (best[row] == TIED)


@step
def rank(
    table: Table, rows: Integers, lanes: Integers, count: int, round: int, last_change: Integers
) -> None:
    """Ranks rows[lane] for the first so many lanes, and notes the round if the best may differ."""
    for place in range(count):
        lane = np.uint64(lanes[place])
        has_changed = _rank(table, np.uint64(rows[lane]))
        last_change[lane] = max(last_change[lane], round * has_changed)


@step
def close_actions(table: Table, rows: Integers, is_open: Bools) -> None:
    """A state in which none is open has ended its episode, and is left alone."""
    values, (traders, actions, runs) = table[0], is_open.shape
    for trader in range(traders):
        for run in range(runs):
            row, any_open, any_closing = np.uint64(rows[trader, run]), False, False
            for action in range(actions):
                any_open |= is_open[trader, action, run]
                any_closing |= (values[row, action] > -np.inf) & (not is_open[trader, action, run])
            if any_open and any_closing:
                for action in range(actions):
                    if not is_open[trader, action, run]:
                        values[row, action] = -np.inf
                _rank(table, row)


@inner_kernel
def _any_of(values: Floats, row: np.uint64, least: float, draw: float) -> int:
    """One of the actions whose value is at least `least`, each as likely."""
    found = 0
    for action in range(values.shape[1]):
        found += values[row, action] >= least
    wanted = min(int(draw * found), found - 1)
    for action in range(values.shape[1]):
        wanted -= values[row, action] >= least
        if wanted < 0:
            return action
    return 0


@step
def epsilon_greedy(
    table: Table, rows: Integers, counts: Integers, masked: bool, chances: Floats, draws: Floats,
    actions: Integers,
) -> None:  # fmt: skip
    """One draw decides whether to explore, and what is left of it picks the action."""
    values, tops, best = table
    for trader, count in enumerate(counts):
        for run in range(rows.shape[1]):
            row, chance, draw = (
                np.uint64(rows[trader, run]),
                chances[trader, run],
                draws[trader, run],
            )
            if draw >= chance:
                action = best[row]
                if action == TIED:
                    action = _any_of(values, row, tops[row, 0], (draw - chance) / (1 - chance))
            elif masked:
                action = _any_of(values, row, -1e308, draw / chance)
            else:
                action = min(int(draw / chance * count), count - 1)
            actions[trader, run] = action


@step
def read(values: Floats, rows: Integers, is_open: Bools, out: Floats) -> None:
    """Fills [traders, actions, runs]."""
    traders, actions, runs = out.shape
    for trader in range(traders):
        for run in range(runs):
            for action in range(actions):
                value = values[np.uint64(rows[trader, run]), action]
                out[trader, action, run] = value if is_open[trader, action, run] else -np.inf


@step
def first_best(values: Floats, best: Integers) -> None:
    for trader in range(len(best)):
        for run in range(best.shape[1]):
            leader = 0
            for action in range(values.shape[1]):
                if values[trader, action, run] > values[trader, leader, run]:
                    leader = action
            best[trader, run] = leader


@step
def epsilon_greedy_chances(values: Floats, best: Integers, epsilon: Floats, out: Floats) -> None:
    traders, actions, runs = out.shape
    for trader in range(traders):
        for run in range(runs):
            highest, tied, allowed = values[trader, best[trader, run], run], 0, 0
            for action in range(actions):
                tied += values[trader, action, run] == highest
                allowed += values[trader, action, run] > -np.inf
            for action in range(actions):
                value, chance = values[trader, action, run], epsilon[trader, run]
                exploring, exploiting = (value > -np.inf) / allowed, (value == highest) / tied
                out[trader, action, run] = chance * exploring + (1 - chance) * exploiting
