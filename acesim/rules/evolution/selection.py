"""Who survives a generation, and whose child replaces each of the others.

A candidate is its place among all of a rule's, which lie by trader, by run and then by number.
The members of the populations that are due stand in one list, where each population ends at one of
`ends`.
"""

from typing import Any

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

BRED, COPIED, NEW = range(3)  # how a child comes about


@step
def gather(due: Bools, groups: Any, size: int, members: Any, ends: Integers) -> None:
    """List each population of which any trader is due. A group of traders has one in each run."""
    (traders, edges), (places, length), runs, count, found = groups, members, due.shape[1], 0, 0
    for group in range(len(edges) - 1):
        own = traders[edges[group] : edges[group + 1]]
        for run in range(runs):
            is_due = False
            for trader in own:
                is_due |= due[trader, run]
            if is_due:
                for trader in own:
                    for number in range(size):
                        places[count] = (trader * runs + run) * size + number
                        count += 1
                ends[found], found = count, found + 1
    length[0] = count


@step
def assess(scores: Floats, places: Integers, count: int, unit: float, fitness: Floats) -> None:
    """Rounded, so that chance decides between payoffs that are equal on paper."""
    for member in range(count):
        score = scores[places[member]]
        fitness[member] = -np.inf if np.isnan(score) else np.rint(score / unit * 1e12) / 1e12


@inner_kernel
def _beats(
    one: int, other: int, tried: Bools, merit: Floats, fitness: Floats, ties: Floats
) -> bool:
    """By the first of these in which they differ, and with no branch to be mispredicted."""
    i, j = np.uint64(one), np.uint64(other)
    wins = (fitness[i] > fitness[j]) | ((fitness[i] == fitness[j]) & (ties[i, 0] < ties[j, 0]))
    wins = (merit[i] > merit[j]) | ((merit[i] == merit[j]) & wins)
    return (tried[i] > tried[j]) | ((tried[i] == tried[j]) & wins)


@inner_kernel
def _sort(order: Integers, tried: Bools, merit: Floats, fitness: Floats, ties: Floats) -> None:
    """Shell's sort, with the best first. Numba's own sorts allocate, and are slow to compile."""
    gap = 1
    while 9 * gap < len(order):
        gap = 3 * gap + 1
    while gap:
        for rank in range(gap, len(order)):
            own, place = order[rank], rank
            while place >= gap and _beats(own, order[place - gap], tried, merit, fitness, ties):
                order[place], place = order[place - gap], place - gap
            order[place] = own
        gap //= 3


@step
def select(members: Any, standing: Any, status: Any, keys: Any, room: Any, out: Any) -> None:
    """Rank each population, find its fittest, and list those who are due and do not survive.

    Each of them gets a pool: the first and the number of the places in `ranked` that breed.
    """
    (places, count, ends), (merit, fitness, ties), (scores, due, size) = members, standing, status
    (survivors, survivors_stay), (order, tried) = keys, room
    ranked, fittest, children, length, pools = out
    first, born = 0, 0
    for end in ends:
        if first == count:
            break
        best, trials = first, 0
        for member in range(first, end):
            order[member], tried[member] = member, not np.isnan(scores[places[member]])
            trials += tried[member]
            best = member if _beats(member, best, tried, fitness, fitness, ties) else best
        _sort(order[first:end], tried, merit, fitness, ties)
        breeding = min(max(int(np.rint(survivors * trials)), 1), max(trials - 1, 1))
        for rank in range(first, end):
            ranked[rank] = place = places[order[rank]]
            # A trader's own candidates are all due together, and one is enough to crown it.
            is_due = size > 1 or due[place]
            if is_due and (size == 1 or rank == first):
                fittest[place // size] = places[best]
            if is_due and (rank - first >= breeding or not survivors_stay):
                children[born], pools[born, 0], pools[born, 1] = place, first, breeding
                born += 1
        first = end
    length[0] = born


@step
def crown(round: int, genes: Floats, fittest: Integers, due: Bools, champions: Any) -> None:
    champion, changed_in = champions
    for lane in range(len(due)):
        for gene in range(genes.shape[1] if due[lane] else 0):
            if champion[lane, gene] != genes[fittest[lane], gene]:
                champion[lane, gene], changed_in[lane] = genes[fittest[lane], gene], round


@step
def mate(children: Any, draws: Any, search: Any, scores: Floats, lists: Any, parents: Any) -> None:
    """Draw each child's parents, and add it to the list of those bred, copied or new.

    The search has narrowed to nothing once a trader has learned for `rounds`.
    """
    places, count, pools, ranked = children
    (picks, chances), (learned, size, rounds) = draws, search
    for _, length in lists:
        length[0] = 0
    for child in range(count):
        place, chance = places[child], chances[child, 0]
        left = max(1 - learned[place // size] / rounds, 0.0)
        kind = COPIED if chance >= left else NEW if chance < left**2 and rounds < np.inf else BRED
        own, length = lists[kind]
        own[length[0]], scores[place] = place, np.nan
        for parent in range(2):
            rank = pools[child, 0] + int(picks[child, parent] * pools[child, 1])
            parents[kind, parent, length[0]] = ranked[rank]
        length[0] += 1
