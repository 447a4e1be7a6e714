"""Builders that many tests share."""

import os
from pathlib import Path

import numpy as np
import pytest

import acesim

ROOT = Path(__file__).parent.parent
# Public data that may not be redistributed here. CONTRIBUTING.md says where it comes from.
DATA = Path(os.environ.get("ACESIM_DATA", ROOT.parent / "shared" / "data"))
RTS_GMLC = DATA / "rts-gmlc"


def needs(path):
    return pytest.mark.skipif(not path.exists(), reason=f"{path.name} is not in ACESIM_DATA")


def auction(asks, bids, rule="truthful", rounds=1, runs=1, top=None, **market):
    """A scenario from (quantity, price) pairs."""
    return acesim.Scenario(
        rounds=rounds,
        runs=runs,
        market={"type": "double-auction", "pricing": "uniform", **market},
        sellers=[{"capacity": size, "cost": price, "rule": rule} for size, price in asks],
        buyers=[{"capacity": size, "value": price, "rule": rule} for size, price in bids],
        **(top or {}),
    )


def electricity(**overrides):
    """The shipped scenario, kept short. A double underscore in a keyword stands for a dot."""
    dotted = {key.replace("__", "."): value for key, value in overrides.items()}
    return acesim.load("electricity", {"rounds": 30, "runs": 4, **dotted})


LINEAR = {"type": "linear", "intercept": 100, "slope": 10}


def beans(sellers=({"cost": 2},), rule="random", rounds=1, runs=1, top=None, **market):
    """A posted-price scenario; by default one seller, 91 prices and demand 100 − 10 p."""
    defaults = {"prices": {"min": 1, "max": 10, "count": 91}, "demand": LINEAR}
    return _of_sellers(
        {"type": "posted-price", **defaults, **market}, sellers, rule, rounds, runs, top
    )


def cournot(sellers, rule="random", rounds=1, runs=1, top=None, **market):
    """By default, the quantities 0 to 60 at a price of 100 − Q."""
    demand = {"type": "inverse-linear", "intercept": 100, "slope": 1}
    defaults = {"quantities": {"min": 0, "max": 60, "count": 61}, "demand": demand}
    return _of_sellers({"type": "cournot", **defaults, **market}, sellers, rule, rounds, runs, top)


def _of_sellers(market, sellers, rule, rounds, runs, top):
    tables = {"rules": {"own": rule}} if isinstance(rule, dict) else {}
    sellers = [{"rule": "own" if tables else rule, **seller} for seller in sellers]
    return acesim.Scenario(
        rounds=rounds, runs=runs, market=market, sellers=sellers, **tables, **(top or {})
    )


def game(*tables, rule="random", rounds=1, runs=1, top=None, **market):
    """A matrix game from each player's array of payoffs. Actions are named a, b, c, ..."""
    payoffs = np.stack(tables, axis=-1)
    actions = [[chr(97 + action) for action in range(count)] for count in payoffs.shape[:-1]]
    return acesim.Scenario(
        rounds=rounds,
        runs=runs,
        market={"type": "matrix-game", "actions": actions, "payoffs": payoffs, **market},
        players=[{"rule": rule, "count": len(tables)}],
        **(top or {}),
    )


def benchmarks_of(scenario):
    return scenario.cases[0].build_market().benchmarks()


def play_round(batch, actions):
    """One round of the given actions, [traders] or [traders, runs]."""

    def force(batch, proposed):
        proposed[:] = np.reshape(actions, (len(proposed), -1))

    return batch.step(force)


def refusal(function, *arguments, **keywords):
    """The message with which the call is refused."""
    with pytest.raises(acesim.InputError) as error:
        function(*arguments, **keywords)
    return str(error.value)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)
