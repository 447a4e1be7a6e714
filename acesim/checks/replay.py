"""Plays a case in every way that the engine may, and requires the same runs each time."""

import pickle
from dataclasses import replace
from typing import Any, NoReturn

import cloudpickle
import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import ContractError, listing
from acesim.cases.case import Case
from acesim.core.component import Component, still_to_define
from acesim.engine.batch import Batch
from acesim.engine.tracing_check import history
from acesim.recording.pieces import Piece, play_piece
from acesim.scenario.scenario import Scenario

ROUNDS = 40
# As many runs as no small market has traders or actions, so that a mixed-up axis shows.
RUNS = range(11)
WATCHED = 7


def fail(kind: type[Component], problem: str) -> NoReturn:
    raise ContractError(f"{kind.__name__} {problem}")


def check_declaration(kind: Any, base: type[Component]) -> None:
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise ContractError(f"{kind!r} must be a class that derives from acesim.{base.__name__}")
    if not isinstance(vars(kind).get("name"), str):
        fail(kind, 'has no name for scenarios to use; add name = "mine" to the class')
    if missing := still_to_define(kind):
        fail(kind, f"must define {missing}")


def same(one: Any, other: Any) -> bool:
    arrays = np.asarray(one), np.asarray(other)
    if any(array.dtype == object for array in arrays):
        return bool(cloudpickle.dumps(one) == cloudpickle.dumps(other))
    return np.array_equal(*arrays, equal_nan=all(array.dtype.kind == "f" for array in arrays))


def check_replay(kind: type[Component], scenario: Scenario, case: Case) -> None:
    """`kind` is blamed for any difference."""
    expected = history(Batch(case, RUNS), ROUNDS)
    if not same(expected, history(Batch(case, RUNS), ROUNDS)):
        fail(
            kind,
            "plays differently each time with one seed. Draw from self.random only, never from "
            "random or np.random, and keep nothing in the class or in a global",
        )
    if not same(expected[..., WATCHED], history(Batch(case, [WATCHED]), ROUNDS)[..., 0]):
        fail(
            kind,
            "plays a run differently alone and in a batch. The last axis is runs: never sum, "
            "sort or branch across it. Where a sum over another axis decides something, use "
            "cumsum, whose order does not depend on the batch",
        )
    if not same(expected, history(Batch(case, RUNS, traced=False), ROUNDS)):
        fail(kind, "plays differently when its compiled methods are called in every round")
    _check_state(kind, case, expected)
    try:
        sent = pickle.loads(cloudpickle.dumps(case))
    except (TypeError, pickle.PicklingError) as error:
        fail(kind, f"cannot be sent to a worker ({error}); open files and locks inside methods")
    play_piece(Piece(replace(sent, rounds=ROUNDS, average_last=2, record_every=1), RUNS))

    from acesim.model import MarketModel  # Mesa is slow to import

    model = MarketModel(scenario, run=WATCHED, case=case.number)
    for actions in expected[:, 0, :, WATCHED]:
        played = model.round
        model.step()
        if model.round > played and not same(model.batch.actions[:, 0], actions):
            fail(kind, "plays differently in the Mesa model; it must not tell who is calling it")


def _check_state(kind: type[Component], case: Case, expected: Floats) -> None:
    half = ROUNDS // 2
    batch = Batch(case, RUNS)
    owners = [
        c
        for c in (batch.market, *(r for g in batch.groups for r in g.rules))
        if isinstance(c, kind)
    ]
    before = [_undeclared(owner) for owner in owners]
    history(batch, half)
    snapshot = batch.snapshot()
    history(batch, ROUNDS - half)
    changed = {
        name: None
        for owner, earlier in zip(owners, before, strict=True)
        for name, value in _undeclared(owner).items()
        if value != earlier.get(name)
    }
    advice = (
        f"Declare {listing(f'self.{name}' for name in changed) or 'whatever changes'} in setup, "
        "with self.state(name, shape, initial)"
    )
    batch.restore(snapshot)
    if not same(expected[half:], history(batch, ROUNDS - half)):
        fail(kind, f"remembers something that the engine cannot save and restore. {advice}")
    batch.restore(snapshot)
    kept = np.array(RUNS) % 3 == 1
    batch.keep_runs(kept)
    try:
        carried_on = same(expected[half:, ..., kept], history(batch, ROUNDS - half))
    except (ValueError, IndexError, ContractError):
        carried_on = False
    if not carried_on:
        fail(
            kind,
            f"goes wrong once finished runs are dropped. {advice}, and read self.runs afresh "
            "each round",
        )


def _undeclared(owner: Component) -> dict[str, str]:
    engines = {"random", "active", "_clock", "_declared", *owner._declared}
    return {k: repr(v) for k, v in vars(owner).items() if k not in engines}
