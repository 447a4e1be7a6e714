"""What a fitted rule predicts of each round, knowing those before it, beside what was played."""

import numpy as np
import pandas as pd

from acesim.base.arrays import Floats
from acesim.base.parameters import Parameters
from acesim.base.sides import section_of
from acesim.core.market import Market
from acesim.estimation.estimates import Problem

SHARE = "Share of choices"
BINS, FINE_BINS = 12, 480


def _readings(market: Market, seats: list[int]) -> dict[tuple[str, str], Floats]:
    """By measure and line, what each action counts for: [seats, actions], NaN for other seats.

    Labelled actions have a line for each label, and a grid has one for its first axis. Traders of
    one side share a line, unless their labels differ.
    """
    groups: dict[object, list[int]] = {}
    for row, seat in enumerate(seats):
        own = market.actions[seat]
        groups.setdefault((market.traders[seat].side, own.labels, *list(own.axes)[:1]), []).append(
            row
        )
    found: dict[tuple[str, str], Floats] = {}
    for rows in groups.values():
        first = market.traders[seats[rows[0]]]
        who = "" if len(groups) == 1 else first.name if len(rows) == 1 else section_of(first.side)
        for row in rows:
            own = market.actions[seats[row]]
            lines = {
                (SHARE, f"{who}: {label}" if who else label): 1.0 * (np.arange(len(own)) == place)
                for place, label in enumerate(own.labels)
            } or {(f"Mean {axis}", who): own.values(axis) for axis in list(own.axes)[:1]}
            for key, values in lines.items():
                if key not in found:
                    found[key] = np.full((len(seats), market.action_counts[seats].max()), np.nan)
                found[key][row] = np.pad(values, (0, found[key].shape[1] - len(values)))
    return found


def play(problem: Problem, parameters: Parameters) -> pd.DataFrame:
    replay, rows, market = problem.replay, [], None
    rounds = zip(replay.probabilities(parameters), replay.played, replay.counted, strict=True)
    for round, (chances, played, counted) in enumerate(rounds, start=1):
        if market is not (market := problem.terms.in_round(round)):
            readings = _readings(market, replay.seats)
        expected = (chances * counted[:, None]).sum(axis=2)
        chosen = np.zeros(expected.shape)
        np.add.at(chosen, (np.nonzero(counted)[0], played[counted]), 1)
        for key, values in readings.items():
            if count := int(chosen[~np.isnan(values)].sum()):
                means = (np.nansum(values * own) / count for own in (chosen, expected))
                rows.append((round, *key, count, *means))
    return pd.DataFrame(rows, columns=["round", "measure", "of", "n", "observed", "predicted"])


def calibration(problem: Problem, parameters: Parameters) -> pd.DataFrame:
    replay = problem.replay
    sums = np.zeros((3, FINE_BINS))  # how many actions, their chances, and how many were played
    rounds = zip(replay.probabilities(parameters), replay.played, replay.counted, strict=True)
    for all_chances, played, counted in rounds:
        chances = all_chances.swapaxes(1, 2)[counted]
        chosen = np.arange(chances.shape[1]) == played[counted][:, None]
        places = np.minimum(chances * FINE_BINS, FINE_BINS - 1).astype(np.int64).ravel()
        sums += [
            np.bincount(places, own.ravel(), FINE_BINS) for own in (chances > 0, chances, chosen)
        ]
    # Each group holds about as many of the expected choices.
    groups = (BINS * (sums[1].cumsum() - sums[1]) / sums[1].sum()).astype(np.int64)
    count, *totals = (np.bincount(groups, own) for own in sums)
    predicted, observed = (own[count > 0] / count[count > 0] for own in totals)
    return pd.DataFrame({"predicted": predicted, "observed": observed})
