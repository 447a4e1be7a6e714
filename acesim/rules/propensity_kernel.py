"""The compiled loop behind `propensities`.

It works on lanes: one lane is one trader in one run, and a trader's runs are adjacent. Traders
next to each other that have as many actions form a segment, [first trader, end, actions], whose
lanes are all treated alike. So many runs of few traders and few runs of many both fill vector
registers.
"""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.kernel import kernel

BLOCK = 4  # weights in a block
STRIDE = 8  # blocks searched in one pass over the lanes
TILE = 1000  # lanes worked on at once: their weights and scratch arrays stay in cache
TOTAL = -1  # the row of the block sums that holds their total


@kernel
def reinforce_and_choose(
    weights: Floats,
    block_sums: Floats,
    bases: Floats,
    units: Floats,
    segments: Integers,
    coefficients: Floats,
    actions: Integers,
    rewards: Floats,
    least_reward: float,
    active: Bools,
    draws: Floats,
    next_actions: Integers,
) -> None:
    """Update the active lanes, and pick every lane's next action while its weights are in cache.

    That action is the one in whose stretch of the cumulative propensities the lane's draw falls.
    `coefficients` has a row for each trader.
    """
    traders, runs = actions.shape
    lanes = traders * runs
    weight, sums = weights.reshape(lanes, -1), block_sums.reshape(-1, lanes)
    scratch = np.empty((BLOCK + 1, TILE))
    factors, changes = scratch[0], scratch[1]
    ahead, within, inside = scratch[0], scratch[1], scratch[2:]
    for segment in range(len(segments)):
        trader, end, count = segments[segment, 0], segments[segment, 1] * runs, segments[segment, 2]
        growth, keeps = coefficients[trader, 0], coefficients[trader, 1]
        extra, common = coefficients[trader, 2], coefficients[trader, 3]
        last_block = (count - 1) // BLOCK
        for start in range(trader * runs, end, TILE):
            stop = min(start + TILE, end)
            unit, base = units.reshape(lanes)[start:stop], bases.reshape(lanes)[start:stop]
            earned, learns = rewards.reshape(lanes)[start:stop], active.reshape(lanes)[start:stop]
            played, total = actions.reshape(lanes)[start:stop], sums[TOTAL, start:stop]
            draw, chosen = draws.reshape(lanes)[start:stop], next_actions.reshape(lanes)[start:stop]
            width, first_lane = stop - start, np.uint64(start)

            for lane in range(width):
                reward = max(earned[lane], least_reward)
                unit[lane] *= growth if learns[lane] else 1.0
                reward = reward * unit[lane] if learns[lane] else 0.0
                factors[lane] = keeps if learns[lane] else 1.0
                changes[lane] = (factors[lane] - 1.0) * base[lane] + extra * reward
                base[lane] += common * reward
            for lane in range(width):
                row, action = np.uint64(start + lane), np.uint64(played[lane])
                before = weight[row, action]
                after = factors[lane] * before + changes[lane]
                weight[row, action] = after
                sums[action // np.uint64(BLOCK), row] += after - before
                changes[lane] = after - before
            for lane in range(width):
                total[lane] += changes[lane]

            for lane in range(width):
                ahead[lane] = within[lane] = draw[lane] * (total[lane] + count * base[lane])
                chosen[lane] = 0
            for first in range(0, last_block, STRIDE):
                for lane in range(width):
                    left, rest, block = ahead[lane], within[lane], chosen[lane]
                    for offset in range(STRIDE):
                        passed = sums[np.uint64(first + offset), first_lane + np.uint64(lane)]
                        left -= passed + BLOCK * base[lane]
                        block += left >= 0.0
                        rest = left if left >= 0.0 else rest
                    ahead[lane], within[lane], chosen[lane] = left, rest, min(block, last_block)
            # Each lane's block is copied out, so that the search in it is in vector registers too.
            for lane in range(width):
                row, column = first_lane + np.uint64(lane), np.uint64(chosen[lane] * BLOCK)
                for offset in range(BLOCK - 1):
                    inside[offset, lane] = weight[row, column + np.uint64(offset)]
            for lane in range(width):
                left, action = within[lane], chosen[lane] * BLOCK
                for offset in range(BLOCK - 1):
                    left -= inside[offset, lane] + base[lane]
                    action += left >= 0.0
                any_action = np.int32(draw[lane] * count)
                all_zero = not total[lane] + count * base[lane] > 0.0
                chosen[lane] = any_action if all_zero else min(action, count - 1)
