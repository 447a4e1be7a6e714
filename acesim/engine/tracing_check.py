"""Holds a user's compiled methods to what they would do if they were called in every round."""

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import ContractError, listing
from acesim.base.registry import is_built_in
from acesim.cases.varying.market import present
from acesim.engine.batch import Batch
from acesim.kernels.steps import is_compiled

RUNS, ROUNDS = range(3), 20


def history(batch: Batch, rounds: int) -> Floats:
    """[rounds, actions or payoffs, traders, runs]."""
    played = []
    for _ in range(rounds):
        payoffs = batch.step().payoffs
        played.append(np.array([batch.actions, payoffs]))
    return np.array(played)


def check_tracing(batch: Batch) -> None:
    """NumPy on state in a compiled method would give wrong results with no other sign."""
    kinds: set[type] = {type(own.rule) for own in batch.groups if is_compiled(own.rule.choose)}
    market = present(batch.market)
    kinds |= {type(market)} if is_compiled(market.clear) else set()
    if names := sorted(kind.__name__ for kind in kinds if not is_built_in(kind.__module__)):
        called, traced, again = (
            history(Batch(batch.case, RUNS, traced=own), ROUNDS) for own in (False, True, True)
        )
        # Where two plays differ anyway, some rule draws from a generator of its own.
        if np.array_equal(traced, again) and not np.array_equal(called, traced):
            raise ContractError(
                f"{listing(names)} plays differently when its compiled methods are called in every "
                "round. The engine calls them only once, so whatever changes from round to round "
                "must be read and written in a step"
            )
