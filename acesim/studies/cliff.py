"""The cliff walk: Q-learning finds the values that dynamic programming computes."""

from typing import Any

import numpy as np

from acesim.analysis.as_text import measured
from acesim.base.arrays import Floats
from acesim.report.text import Section, TextTable
from acesim.results.results import Results
from acesim.studies.study import Claim, Reproduction, Study

WORKED = "worked: −(1 − 0.9ⁿ) / 0.1, with n steps before the one into the goal"
ROW = np.array([-6.86, -6.51, -6.13, -5.70, -5.22, -4.69, -4.10, -3.44, -2.71, -1.90, -1.00])
ABOVE_THE_CLIFF, RIGHT, SHORTEST = slice(24, 35), 3, 13
TOLERANCE = 0.005  # the row is given to two decimals


class Cliff(Study):
    name = "cliff"
    title = "The cliff walk: Q-learning against dynamic programming"
    scenario_name = "cliff"

    def assess(self, results: Results) -> Reproduction:
        market: Any = results.market(0)
        exact = market.process.by_value_iteration(market.discount).action_values
        tables = results.learned["action_values"].dropna()
        learned = np.array([np.reshape(each, exact.shape) for each in tables])
        living = ~market.process.ends
        lengths = [_steps_to_the_goal(market, table) for table in learned]
        claims = [
            _within(
                "Value iteration gives the worked row", WORKED, exact[ABOVE_THE_CLIFF, RIGHT] - ROW
            ),
            _within(
                "So does Q-learning, in every run", WORKED, learned[:, ABOVE_THE_CLIFF, RIGHT] - ROW
            ),
            _within(
                "Q-learning reaches value iteration's value of every action in every state",
                "worked: Bellman's equation",
                (learned - exact)[:, living],
            ),
            Claim(
                "Its best actions lead along the cliff's edge",
                "worked: up, 11 to the right, and down",
                f"{SHORTEST} steps in every run",
                f"in {lengths.count(SHORTEST)} of {len(lengths)} runs",
                set(lengths) == {SHORTEST},
            ),
        ]
        rows = {
            "Worked": ROW,
            "Value iteration": exact[ABOVE_THE_CLIFF, RIGHT],
            "Q-learning": learned[:, ABOVE_THE_CLIFF, RIGHT].mean(axis=0),
        }
        table = TextTable(
            "",
            ["Column", *(str(column + 1) for column in range(len(ROW)))],
            [[name, *(f"{value:.2f}" for value in row)] for name, row in rows.items()],
        )
        section = Section('The value of "right" above the cliff', tables=[table])
        answer = (
            f"The learned action values are {claims[2].measured}, and the best "
            f"actions take the shortest path, of {SHORTEST} steps, {claims[3].measured}."
        )
        return Reproduction(results, claims, [section], [0], answer=[answer])


def _within(claim: str, source: str, gaps: Floats) -> Claim:
    widest = float(np.abs(gaps).max())
    found = "exact" if measured(widest) == "0" else f"at most {measured(widest)} off"
    return Claim(claim, source, f"within {TOLERANCE}", found, widest <= TOLERANCE)


def _steps_to_the_goal(market: Any, values: Floats) -> int | None:
    state = market.start_chances.argmax()
    for step in range(1, len(values)):
        state = market.process.transitions[values[state].argmax(), state].argmax()
        if market.process.ends[state]:
            return step if state == len(values) - 1 else None
    return None
