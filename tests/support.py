"""Builders that many tests share."""

from pathlib import Path

import pytest

import acesim

ROOT = Path(__file__).parent.parent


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


def refusal(function, *arguments, **keywords):
    """The message with which the call is refused."""
    with pytest.raises(acesim.InputError) as error:
        function(*arguments, **keywords)
    return str(error.value)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)
