"""A rule together with the traders that use it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from acesim.core.arrays import Array, Integers
from acesim.core.errors import ContractError
from acesim.core.needs import OBSERVED, Feedback, Need, Observation
from acesim.core.rule import Rule
from acesim.core.unlisted_needs import blame_unlisted_needs

BY_ACTION = (Need.ACTION_MASK, Need.FOREGONE_PAYOFFS)


class Group:
    """Cuts the market's arrays down to one rule's traders, and keeps what they last saw."""

    def __init__(self, name: str, rule: Rule, traders: Sequence[int]) -> None:
        self.name = name
        self.rule = rule
        self.traders = traders
        adjacent = traders[-1] - traders[0] + 1 == len(traders)
        # A slice gives views, where a list of rows would copy.
        self.rows = slice(traders[0], traders[-1] + 1) if adjacent else np.array(traders)
        needs = rule.given
        self.observes = [need for need in OBSERVED if need in needs]
        self.needs_foregone = Need.FOREGONE_PAYOFFS in needs
        self.observation = Observation()

    def share(self, need: Need, array: Array) -> Array:
        """This group's part of something that the market provides."""
        part = array[self.rows]
        return np.ascontiguousarray(part[:, : self.rule.max_actions]) if need in BY_ACTION else part

    def add_foregone(self, feedback: Feedback, means: Any, latest: Any) -> None:
        feedback.foregone_payoffs = own = self.share(Need.FOREGONE_PAYOFFS, means)
        feedback.latest_foregone_payoffs = (
            own if latest is means else self.share(Need.FOREGONE_PAYOFFS, latest)
        )

    def view(self, seen: Mapping[str, Array]) -> Observation:
        observation = Observation()
        for need in self.observes:
            setattr(observation, need.attribute, self.share(need, seen[need.attribute]))
        return observation

    def propose(self, actions: Integers) -> None:
        """Write the rule's choices into its rows of `actions`."""
        try:
            chosen = np.asarray(self.rule.choose(self.observation))
            shape = (self.rule.traders, actions.shape[1])
            if chosen.dtype.kind not in "iub" or chosen.shape not in (shape, (shape[0], 1)):
                raise ContractError(
                    f"{type(self.rule).__name__}.choose must return whole numbers shaped "
                    f"[traders, runs] = {shape}, not {chosen.dtype} shaped {chosen.shape}"
                )
        except Exception as error:
            self.explain(error)
            raise
        actions[self.rows] = chosen

    def explain(self, error: Exception) -> None:
        """Raise a better error, if the rule failed for a need that it did not list."""
        blame_unlisted_needs(self.rule.as_written(), self.rule.given, error)
