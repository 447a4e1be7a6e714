"""What theory predicts for a scenario, with no simulation."""

from typing import Any, NamedTuple

import numpy as np

from acesim.scenario.scenario import Scenario


class Predicted(NamedTuple):
    case: int
    labels: dict[str, Any]
    benchmarks: dict[str, Any]
    notes: list[str]

    @property
    def row(self) -> dict[str, Any]:
        return {"case": self.case, **self.labels, **self.benchmarks}


def benchmarks_by_stretch(scenario: Scenario) -> list[Predicted]:
    """For each case, and in it from each event to the next."""
    found = []
    for case in scenario.cases:
        market = case.build_market()
        # With no learners, which leaves out the notes on how they learn.
        notes = market.notes(np.zeros(len(market.traders), bool))
        for rounds in case.stretches(market):
            labels = {**case.labels, **({"from_round": rounds.start} if case.events else {})}
            found.append(Predicted(case.number, labels, market.benchmarks(), notes))
    return found
