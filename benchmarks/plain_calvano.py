"""Calvano and others' model as a single-purpose Numba loop. It shares no code with acesim."""

import numba
import numpy as np

PRICES, ALPHA, GAMMA, MU = 15, 0.15, 0.95, 0.25
NASH, MONOPOLY = 1.472926660, 1.924980919


def shares_and_profits(prices: np.ndarray) -> np.ndarray:
    own, rival = np.exp((2 - prices[:, None]) / MU), np.exp((2 - prices) / MU)
    return (prices[:, None] - 1) * own / (own + rival + 1)


def profits() -> np.ndarray:
    """[own price, rival's price]."""
    margin = 0.1 * (MONOPOLY - NASH)
    return shares_and_profits(np.linspace(NASH - margin, MONOPOLY + margin, PRICES))


@numba.njit
def one_run(profit: np.ndarray, seed: int, beta: float, window: int, cap: int) -> tuple[int, float]:
    """The rounds played, and the mean profit once greedy play has reached its cycle."""
    np.random.seed(seed)  # noqa: NPY002 (Numba's own generator)
    values = np.empty((2, PRICES * PRICES, PRICES))
    values[:] = profit.sum(axis=1) / PRICES / (1 - GAMMA)
    best = np.full((2, PRICES * PRICES), values[0, 0].argmax())
    state, chosen = np.random.randint(PRICES * PRICES), np.zeros(2, np.int64)  # noqa: NPY002
    epsilon, kept, rounds, changed = 1.0, np.exp(-beta), 0, 0
    while rounds - changed < window and rounds < cap:
        rounds += 1
        for firm in range(2):
            explores = np.random.random() < epsilon  # noqa: NPY002
            chosen[firm] = np.random.randint(PRICES) if explores else best[firm, state]  # noqa: NPY002
        after = chosen[0] * PRICES + chosen[1]
        for firm in range(2):
            own = chosen[firm]
            target = profit[own, chosen[1 - firm]] + GAMMA * values[firm, after, best[firm, after]]
            old, top = values[firm, state, own], best[firm, state]
            new = values[firm, state, own] = old + ALPHA * (target - old)
            if own == top and new < old:
                highest = new
                for action in range(PRICES):
                    if values[firm, state, action] > highest:
                        top, highest = action, values[firm, state, action]
            elif new > values[firm, state, top]:
                top = own
            if top != best[firm, state]:
                best[firm, state], changed = top, rounds
        state, epsilon = after, epsilon * kept
    total = 0.0
    for step in range(PRICES * PRICES + 2520):
        first, second = best[0, state], best[1, state]
        total += (profit[first, second] + profit[second, first]) * (step >= PRICES * PRICES)
        state = first * PRICES + second
    return rounds, total / 2 / 2520
