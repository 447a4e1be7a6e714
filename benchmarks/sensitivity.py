"""How often the intervals of the sensitivity table cover known shares. Exits with 1 if too seldom.

python benchmarks/sensitivity.py
"""

import itertools
import sys
import warnings

import numpy as np
import pandas as pd
from scipy.stats import qmc

from acesim.analysis.variance_shares import variance_shares

SEEDS, LEAST_COVERED = 40, 0.85
DESIGNS = {"sobol": qmc.Sobol, "latin-hypercube": qmc.LatinHypercube}


def ishigami(*shares):
    a, b, c = (np.pi * (2 * share - 1) for share in shares)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def sobol_g(*shares):
    return np.prod([(abs(4 * x - 2) + a) / (1 + a) for x, a in zip(shares, G, strict=True)], axis=0)


G = np.array([0, 1, 4.5, 9, 99])
OF_G = 1 / (3 * (1 + G) ** 2)
OF_ISHIGAMI = np.array([(1 + np.pi**4 / 50) ** 2 / 2, 49 / 8, 0])
OF_STEEP = (1 - np.exp(-40)) / 40 - ((1 - np.exp(-20)) / 20) ** 2
# Each function of the unit cube, with the variance that each key explains alone, and that of all.
FUNCTIONS = {
    "3a + b": (lambda a, b: 3 * a + b, [9, 1], 10),
    "ab, c idle": (lambda a, b, c: a * b, [3, 3, 0], 7),
    "only together": (lambda a, b: (a - 0.5) * (b - 0.5), [0, 0], 1),
    "Ishigami": (ishigami, OF_ISHIGAMI, OF_ISHIGAMI.sum() + np.pi**8 * 8 / 22500),
    "Sobol's g": (sobol_g, OF_G, np.prod(1 + OF_G) - 1),
    "jump": (lambda a, b: (a > 0.3) + b, [0.21, 1 / 12], 0.21 + 1 / 12),
    "corner": (lambda a, b: 1.0 * (a > 0.5) * (b > 0.3), [0.1225, 0.0525], 0.35 * 0.65),
    "steep": (lambda a, b: np.exp(-20 * a) + b / 2, [OF_STEEP, 1 / 48], OF_STEEP + 1 / 48),
}


def with_runs(values, noise, draws, runs=10):
    """The means, and those without each run. Half the noise of a run is shared by nearby cases."""
    shared = draws.normal(size=runs) * np.linspace(-1, 1, len(values))[:, None] * 3**0.5
    played = values[:, None] + noise * values.std() * (shared + draws.normal(size=shared.shape))
    return played.mean(axis=1), (played.sum(axis=1, keepdims=True) - played) / (runs - 1)


def trial(name, design, count, noise, seed):
    """By key: whether the interval covers the truth, its width, and the error of the estimate."""
    function, alone, total = FUNCTIONS[name]
    if design == "grid":
        side = np.linspace(0, 1, round(count ** (1 / len(alone))) + 1)
        points = np.array(list(itertools.product(side, repeat=len(alone))))
        values = function(*points.T)
        # On a grid the truth is that of its own values.
        alone = [pd.Series(values).groupby(own).mean().var(ddof=0) for own in points.T]
        total = values.var()
    else:
        with warnings.catch_warnings(action="ignore"):  # that Sobol prefers a power of 2
            points = DESIGNS[design](len(alone), seed=seed).random(count)
        points = points[points[:, 0].argsort()]
        values = function(*points.T)
    truth = np.divide(alone, total)
    found, low, high = variance_shares(
        points, *with_runs(values, noise, np.random.default_rng(seed))
    )
    covered = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return {"covered": covered, "width": high - low, "error": abs(found - truth)}


if __name__ == "__main__":
    plan = itertools.product(
        FUNCTIONS, [*DESIGNS, "grid"], (32, 64, 100, 256), (0, 0.7), range(SEEDS)
    )
    columns = ["function", "design", "points", "noise", "seed"]
    rows = [dict(zip(columns, own, strict=True)) | trial(*own) for own in plan]
    table = pd.DataFrame(rows).explode(["covered", "width", "error"])
    table = table.astype({"covered": float, "width": float, "error": float})
    covered = table.pivot_table("covered", ["noise", "function"], ["design", "points"])
    print(covered.round(2).to_string())
    print(
        table.groupby(["noise", "design", "points"])[["covered", "width", "error"]].mean().round(3)
    )
    print(f"Covered in all: {table['covered'].mean():.3f}")
    sys.exit(bool(covered.min(axis=None) < LEAST_COVERED))
