"""Builders of power networks, and DC optimal power flow written plainly, in angles, for HiGHS."""

import highspy
import numpy as np
from support import DATA

import acesim

PGLIB = DATA / "pglib"


def network(lines, sellers, buyers, rule="truthful", rounds=1, runs=1, top=None, **market):
    """Lines are (from, to, reactance, limit); sellers and buyers (bus, capacity, price), and then
    perhaps further keys.
    """

    def entries(rows, price):
        named = (dict(zip(("bus", "capacity", price), row, strict=False)) for row in rows)
        return [{"rule": rule} | own | dict(*row[3:]) for own, row in zip(named, rows, strict=True)]

    keys = ("from", "to", "reactance", "limit")
    tables = [dict(zip(keys, own, strict=False)) | dict(*own[4:]) for own in lines]
    return acesim.Scenario(
        rounds=rounds,
        runs=runs,
        market={"type": "power-network", "lines": tables, **market},
        sellers=entries(sellers, "cost"),
        buyers=entries(buyers, "value"),
        **(top or {}),
    )


def library_case(name, rule="truthful", rounds=1, runs=1, **market):
    file = str(PGLIB / f"pglib_opf_{name}.m")
    return acesim.Scenario(
        rounds=rounds,
        runs=runs,
        market={"type": "power-network", "lines": {"file": file}, **market},
        buyers=[{"file": file, "value": 10_000, "rule": "truthful", "owner": "load"}],
        sellers=[{"file": file, "rule": rule}],
    )


class PlainFlow:
    """Columns are what each unit puts in, and then the buses' angles. Rows are the buses' balances,
    and then the lines. `lines` are (from, to, reactance, limit or 0, shift in degrees), by number.
    """

    def __init__(self, buses, lines, at):
        self.highs, self.units, self.buses = highspy.Highs(), len(at), buses
        self.highs.setOptionValue("output_flag", False)
        self.highs.setOptionValue("threads", 1)
        self.by_angle, self.forced = np.zeros((len(lines), buses)), np.zeros(len(lines))
        leaving = np.zeros((len(lines), buses))
        for place, (start, end, reactance, _, shift) in enumerate(lines):
            leaving[place, [start, end]] = 1, -1
            self.by_angle[place] = leaving[place] / reactance
            self.forced[place] = -100 * np.radians(shift) / reactance
        self.leaving, self.limits = leaving, np.array([own[3] or np.inf for own in lines])
        self.at = np.arange(buses)[:, None] == np.asarray(at)
        rows = np.block(
            [
                [self.at * 1.0, -leaving.T @ self.by_angle],
                [np.zeros((len(lines), len(at))), self.by_angle],
            ]
        )
        free = np.full(rows.shape[1], np.inf)
        self.highs.addCols(len(free), np.zeros(len(free)), -free, free, 0, [], [], [])
        lows = np.append(leaving.T @ self.forced, -self.limits - self.forced)
        highs = np.append(leaving.T @ self.forced, self.limits - self.forced)
        for row, low, high in zip(rows, lows, highs, strict=True):
            self.highs.addRow(low, high, len(used := np.flatnonzero(row)), used, row[used])
        self.columns = np.arange(self.units, dtype=np.int32)

    def solve(self, prices, lows, highs):
        """The least cost, or None if nothing is feasible. It starts from the last basis."""
        self.highs.changeColsCost(self.units, self.columns, prices)
        self.highs.changeColsBounds(self.units, self.columns, lows, highs)
        self.highs.run()
        is_solved = self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return self.highs.getObjectiveValue() if is_solved else None

    @property
    def prices(self):
        return np.array(self.highs.getSolution().row_dual[: self.buses])

    def flows(self, sold):
        """What these injections cause, and how far they fail to balance."""
        matrix = self.leaving.T @ self.by_angle
        put_in = self.at @ sold - self.leaving.T @ self.forced
        angles = np.linalg.lstsq(matrix, put_in, rcond=1e-11)[0]
        return self.by_angle @ angles + self.forced, np.abs(matrix @ angles - put_in).max()
