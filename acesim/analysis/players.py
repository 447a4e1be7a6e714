"""Who the players of a case's game are, and what its other traders do."""

import numpy as np

from acesim.base.arrays import Floats
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.needs import Observation
from acesim.engine.group import Group
from acesim.kernels.draws import Clock

OF_LEARNERS = "The players in the Nash figures are the traders that learn."
OF_OTHERS = (
    "No trader learns, so the players in the Nash figures are those that are not truthful, or else "
    "the sellers."
)


class Players:
    """Set this up before any event, since a `fixed` trader then picks its action."""

    def __init__(self, case: Case, market: Market) -> None:
        players = case.players(market)
        note = OF_LEARNERS if case.learners(market).any() else OF_OTHERS
        self._market, self._others, self.notes = market, list[Group](), [note]
        members: dict[str, list[int]] = {}
        for trader in np.flatnonzero(~players).tolist():
            members.setdefault(market.traders[trader].rule, []).append(trader)
        for name, traders in members.items():
            clock = Clock(np.zeros(1, np.int64))
            group = Group.started(name, case.rules[name], traders, case, market, clock)
            if _chances(group) is not None:
                self._others.append(group)
            else:
                self.notes.append(
                    f'The rule "{name}" gives no fixed chances of its actions, so its traders '
                    "count as players too."
                )

    def strategies_of_others(self) -> dict[int, Floats]:
        """Each one's chance of each action, on the market's present terms."""
        found: dict[int, Floats] = {}
        for group in self._others:
            group.read_market(self._market)
            if (chances := _chances(group)) is not None:
                found.update(zip(group.traders, chances, strict=True))
        return dict(sorted(found.items()))


def _chances(group: Group) -> Floats | None:
    """[traders, actions], unless the rule responds to what it sees or does not say."""
    rule = group.rule
    if group.observes:
        return None
    if (chances := rule.probabilities(Observation())) is not None:
        return chances[:, :, 0]
    actions = rule.greedy(Observation())
    return None if actions is None else (actions == np.arange(rule.max_actions)) * 1.0
