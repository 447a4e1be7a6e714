"""Steps that read and write Q-learning's table.

The table has a row for each run, trader and state. A lane is one trader in one run, and `firsts`
has each lane's row for state 0. An action that is closed has the value −∞.
"""

from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

TIED = -1


class Table(NamedTuple):
    """Each row is kept ranked, so that a round seldom reads all its values."""

    firsts: Integers  # [lanes]
    values: Floats  # [rows, actions]
    tops: Floats  # for each row in turn: its highest value, and a bound on all its others
    best: Integers  # [rows]: the action with the highest value, or TIED


@inner_kernel
def _top(row: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The row's two places in `tops`."""
    return row + row, row + row + np.uint64(1)


@inner_kernel
def _rank(table: Table, row: np.uint64) -> bool:
    """Returns whether the row's best actions may have changed."""
    _, values, tops, best = table
    leader, highest, rest = 0, -np.inf, -np.inf
    for action in range(values.shape[1]):
        value = values[row, action]
        leader += (action - leader) * (value > highest)
        highest, rest = max(highest, value), max(rest, min(highest, value))
    before, leader = best[row], TIED if rest == highest else leader
    best[row], tops[_top(row)[0]], tops[_top(row)[1]] = leader, highest, rest
    return (leader != before) | (leader == TIED)


@step
def fetch(table: Table, moves: tuple[Integers, ...], old: Floats, ahead: Floats) -> None:
    """Each lane's Q(s, a) and max_b Q(s′, b), from its s, a and s′."""
    (firsts, values, tops, _), (states, actions, next_states) = table, moves
    for lane in range(len(firsts)):
        row, next_row = firsts[lane] + states[lane], firsts[lane] + next_states[lane]
        old[lane] = values[np.uint64(row), np.uint64(actions[lane])]
        ahead[lane] = tops[_top(np.uint64(next_row))[0]]


@step
def store(
    table: Table, moves: tuple[Integers, ...], olds: Floats, news: Floats, unsure: Integers,
    round: int, last_change: Integers,
) -> None:  # fmt: skip
    """Sets each lane's Q(s, a), and notes the round if its best actions may have changed."""
    (firsts, values, tops, best), (states, actions, _), doubts = table, moves, 0
    for lane in range(len(firsts)):
        row, old, new = np.uint64(firsts[lane] + states[lane]), olds[lane], news[lane]
        values[row, np.uint64(actions[lane])] = new
        first, second = _top(row)
        highest, rest = tops[first], tops[second]
        # With no branch, since whether the best action was played cannot be predicted.
        highest, rest = new if old > rest else highest, max(rest, rest if old > rest else new)
        tops[first], tops[second], unsure[np.uint64(doubts)] = highest, rest, lane
        doubts += rest >= highest
    for place in range(doubts):
        own = np.uint64(unsure[place])
        row, old, new = np.uint64(firsts[own] + states[own]), olds[own], news[own]
        if best[row] != TIED or (new != old and max(old, new) >= tops[_top(row)[0]]):
            last_change[own] = max(last_change[own], round * _rank(table, row))


@step
def close_actions(table: Table, states: Integers, is_open: Bools) -> None:
    """A state in which none is open has ended its episode, and is left alone."""
    (firsts, values, _, _), (traders, actions, runs) = table, is_open.shape
    for trader in range(traders):
        for run in range(runs):
            row = np.uint64(firsts[trader * runs + run] + states[trader, run])
            any_open = any_closing = False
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
    table: Table, states: Integers, counts: Floats, masked: bool, chances: Floats, draws: Floats,
    actions: Integers,
) -> None:  # fmt: skip
    """One draw decides whether to explore, and what is left of it picks the action."""
    (firsts, values, tops, best), signs = table, 0
    for lane in range(len(firsts)):
        chance, draw, count = chances[lane], draws[lane], counts[lane]
        any_action = np.int32(min(draw / max(chance, draw) * count, count - 1))
        greedy = best[np.uint64(firsts[lane] + states[lane])]
        actions[lane] = action = any_action if draw < chance else greedy
        signs |= int(action)
    for lane in range(len(firsts) if masked or signs < 0 else 0):
        row, chance, draw = np.uint64(firsts[lane] + states[lane]), chances[lane], draws[lane]
        if actions[lane] == TIED:
            actions[lane] = _any_of(values, row, tops[_top(row)[0]], (draw - chance) / (1 - chance))
        elif masked and draw < chance:
            actions[lane] = _any_of(values, row, -1e308, draw / chance)


@step
def read(values: Floats, firsts: Integers, states: Integers, is_open: Bools, out: Floats) -> None:
    """Fills [traders, actions, runs]."""
    traders, actions, runs = out.shape
    for trader in range(traders):
        for run in range(runs):
            row = np.uint64(firsts[trader, run] + states[trader, run])
            for action in range(actions):
                value = values[row, action]
                out[trader, action, run] = value if is_open[trader, action, run] else -np.inf


@step
def first_highest(values: Floats, best: Integers) -> None:
    """With no allowance for rounding, so that it agrees with the best action that is kept."""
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
