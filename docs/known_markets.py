"""Markets whose equilibrium can be worked out by hand. The tests and known-answers.md use them."""

from typing import NamedTuple

import acesim


class Known(NamedTuple):
    keys: dict  # of a scenario, whose learners have the rule "learner"
    measure: str
    low: float  # the measure at an equilibrium lies from here
    high: float  # to here
    slack: float  # a figure within this of that range counts as a hit

    def scenario(self, rule, rounds=20_000, runs=30, **top):
        """`rule` is a rule's type, or its table."""
        table = rule if isinstance(rule, dict) else {"type": rule}
        top = {"rounds": rounds, "runs": runs, "record_every": rounds, **top}
        return acesim.Scenario(**top, rules={"learner": table}, **self.keys)

    def is_hit(self, value):
        return self.low - self.slack * 1.000001 <= value <= self.high + self.slack * 1.000001


def _game(actions, payoffs, rival="learner"):
    return {
        "market": {"type": "matrix-game", "actions": actions, "payoffs": payoffs},
        "players": [{"name": "row", "rule": "learner"}, {"name": "column", "rule": rival}],
    }


def one_good_action(count, prize=10, good=None):
    good = count * 2 // 3 if good is None else good
    actions = [[f"a{action}" for action in range(count)], ["wait"]]
    payoffs = [[[prize * (action == good)] * 2] for action in range(count)]
    return Known(_game(actions, payoffs, "fixed"), "equilibrium_play", 1, 1, 0.1)


def dilemma(scale=1, shift=0):
    table = [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
    payoffs = [[[scale * own + shift for own in cell] for cell in row] for row in table]
    return Known(_game(["C", "D"], payoffs), "row plays D", 1, 1, 0.1)


def pennies():
    payoffs = [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]
    return Known(_game(["heads", "tails"], payoffs), "row plays heads", 0.5, 0.5, 0.05)


def bertrand(sellers=3, prices=51, scale=1):
    market = {
        "type": "posted-price",
        "prices": {"min": 0, "max": 10 * scale, "count": prices},
        "demand": {"type": "linear", "intercept": 100, "slope": 10 / scale},
    }
    entry, step = {"cost": 2 * scale, "count": sellers, "rule": "learner"}, 10 / (prices - 1)
    keys = {"market": market, "sellers": [entry]}
    return Known(keys, "price", 2 * scale, (2 + step) * scale, step * scale)


def cournot(sellers=3, quantities=21):
    market = {
        "type": "cournot",
        "quantities": {"min": 0, "max": 40, "count": quantities},
        "demand": {"type": "inverse-linear", "intercept": 100, "slope": 1},
    }
    keys = {"market": market, "sellers": [{"cost": 20, "count": sellers, "rule": "learner"}]}
    volume = 80 * sellers / (sellers + 1)
    return Known(keys, "volume", volume, volume, 40 / (quantities - 1))


def _duopoly(demand, pricing, scale):
    """That of Fabra, von der Fehr and Harbord (2006)."""
    return {
        "market": {"type": "double-auction", "pricing": pricing, "span": 100 * scale, "offers": 21},
        "buyers": [{"value": 100 * scale, "capacity": demand, "rule": "truthful"}],
        "sellers": [{"cost": 0, "capacity": 60, "count": 2, "rule": "learner"}],
    }


def slack(scale=1):
    return Known(_duopoly(40, "uniform", scale), "price", 0, 10 * scale, 5 * scale)


def tight(scale=1):
    return Known(_duopoly(90, "uniform", scale), "price", 100 * scale, 100 * scale, 5 * scale)


def tight_as_bid():
    return Known(_duopoly(90, "pay-as-bid", 1), "price", 200 / 3, 200 / 3, 5)


USUAL = {
    **{f"1 of {count}": one_good_action(count) for count in (2, 3, 10, 50)},
    "Dilemma": dilemma(),
    "Pennies": pennies(),
    "Bertrand": bertrand(),
    "Cournot": cournot(),
    "Slack": slack(),
    "Tight": tight(),
    "As bid": tight_as_bid(),
}
OTHERS = {
    "Dilemma × 1,000": dilemma(scale=1000),
    "Dilemma + 10": dilemma(shift=10),
    "Dilemma − 10": dilemma(shift=-10),
    "Bertrand, 2 sellers, 11 prices": bertrand(2, 11),
    "Bertrand, 6 sellers, 101 prices": bertrand(6, 101),
    "Bertrand ÷ 1,000": bertrand(scale=0.001),
    "Cournot, 7 sellers, 41 quantities": cournot(7, 41),
    "Tight × 1,000": tight(scale=1000),
}
