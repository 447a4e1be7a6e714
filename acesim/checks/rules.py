"""The checker for rules."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acesim.base.arrays import Integers
from acesim.base.errors import InputError
from acesim.cases.case import Case
from acesim.checks.replay import ROUNDS, RUNS, check_declaration, check_replay, fail, same
from acesim.core import state
from acesim.core.needs import Observation
from acesim.core.rule import Rule
from acesim.core.simple_rule import SimpleRule
from acesim.engine.batch import Batch
from acesim.engine.group import Group
from acesim.engine.tracing_check import history
from acesim.scenario.files import ScenarioLike, as_scenario
from acesim.scenario.scenario import Scenario

_BEANS = {
    "type": "posted-price",
    "prices": {"min": 1, "max": 10, "count": 10},
    "demand": {"type": "linear", "intercept": 100, "slope": 10},
}
# Between them: losses, unequal numbers of actions, a trader that sits out, rare revision, two axes
# and labels. A trader with no rule here gets the one that is being checked.
TRIALS: list[dict[str, Any]] = [
    {
        "market": {"type": "double-auction", "pricing": "uniform", "span": 12, "offers": 7},
        "buyers": [{"value": 20, "capacity": 3}, {"value": 18, "capacity": 2, "rule": "random"}],
        "sellers": [{"cost": 9, "capacity": 4, "offers": 4}, {"cost": 8, "capacity": 0}],
    },
    {"market": _BEANS | {"revision_probability": 0.5}, "sellers": [{"cost": 2}, {"cost": 3}]},
    {
        "market": _BEANS | {"production": "daily", "quantities": [0, 20, 40]},
        "sellers": [{"cost": 1, "cost_slope": 0.1}],
    },
    {
        "market": {
            "type": "matrix-game",
            "actions": ["C", "D"],
            "payoffs": [[[2, 2], [-1, 4]], [[4, -1], [0, 0]]],
        },
        "players": [{}, {"rule": "random"}],
    },
]


def check_rule(
    rule: type[Rule] | type[SimpleRule],
    scenario: ScenarioLike | None = None,
    **parameters: Any,
) -> None:
    """Raise ContractError, saying what to mend, unless the rule keeps its contract.

    It is tried in each case of `scenario` that uses it; or else, with `parameters`, in whichever
    of some small markets it suits. An error in the rule's own code comes with its traceback.
    """
    kind = vars(rule).get("batched", rule)
    if isinstance(rule, type) and issubclass(rule, SimpleRule) and kind is rule:
        fail(rule, 'has no name for scenarios to use; add name = "mine" to the class')  # type: ignore[arg-type]
    check_declaration(kind, Rule)
    if scenario is not None and parameters:
        raise InputError("give a scenario or parameters, not both")
    scenarios = _trials(kind, parameters) if scenario is None else [as_scenario(scenario)]
    cases = [
        (each, case)
        for each in scenarios
        for case in each.cases
        if any(choice.type is kind for choice in case.rules.values())
    ]
    if not cases:
        raise InputError(f'no trader in the scenario uses "{kind.name}"')
    for each, case in cases:
        check_replay(kind, each, case)
        _check_learning(kind, case)
        _check_optional_methods(kind, case)


def _trials(kind: type[Rule], parameters: dict[str, Any]) -> list[Scenario]:
    scenarios, refusals = [], []
    rules = {kind.name: {"type": kind.name, **parameters}}
    for trial in TRIALS:
        sides = {s: [{"rule": kind.name, **e} for e in trial[s]] for s in trial if s != "market"}
        try:
            scenarios.append(Scenario(rounds=ROUNDS, rules=rules, market=trial["market"], **sides))
        except InputError as error:
            refusals += error.faults
    if not scenarios:
        source = f"{kind.__name__} suits no trial market; give check_rule parameters or a scenario"
        raise InputError(dict.fromkeys(refusals), source)
    return scenarios


def _groups(kind: type[Rule], batch: Batch) -> Iterator[Group]:
    return (group for group in batch.groups if type(group.rule) is kind)


def _check_learning(kind: type[Rule], case: Case) -> None:
    """Some traders sit out each round. In the end all do, and that must teach them nothing."""
    batch = Batch(case, RUNS)
    rules = [rule for group in _groups(kind, batch) for rule in group.rules]
    for turn in range(ROUNDS):
        outcome = batch.clear(batch.choose())
        states = [state.saved(rule) for rule in rules]
        learning = np.indices(batch.actions.shape).sum(axis=0) % 3 != turn % 3
        batch.learn(outcome, only=learning & (turn < ROUNDS - 1))
    for rule, before in zip(rules, states, strict=True):
        for name, value in state.saved(rule).items():
            if name not in rule.scratch and not same(value, before[name]):
                fail(
                    kind,
                    f"changes self.{name} in learn for traders that sat the round out; "
                    "update it only where feedback.active is true",
                )


def _check_optional_methods(kind: type[Rule], case: Case) -> None:
    batch, played = Batch(case, RUNS), []
    for _ in range(ROUNDS):
        for group, observation in zip(batch.groups, batch.observations(), strict=True):
            if type(group.rule) is kind:
                _ask(kind, group.rule, observation)
        (twin := batch.fork()).begin()
        chances, actions = twin.ask("probabilities"), batch.choose()
        for group, own in zip(batch.groups, chances, strict=True):
            if own is not None and type(group.rule) is kind:
                chosen = np.take_along_axis(own, actions[group.rows][:, None], axis=1)[:, 0]
                if (chosen[batch.round.free[group.rows]] == 0).any():
                    fail(kind, "chose an action to which its probabilities gave no chance")
        batch.learn(outcome := batch.clear(actions))
        played.append([batch.actions, outcome.payoffs])
    if not same(played, history(Batch(case, RUNS), ROUNDS)):
        fail(kind, "plays differently after probabilities, greedy or describe; they must only read")


def _ask(kind: type[Rule], rule: Rule, observation: Observation) -> None:
    chances, greedy = rule.probabilities(observation), rule.greedy(observation)
    shape = (rule.traders, rule.max_actions, rule.runs)
    if chances is not None:
        if np.shape(chances) != shape:
            fail(kind, f"must shape its probabilities {shape}: [traders, max_actions, runs]")
        if not ((chances >= 0).all() and np.allclose(chances.sum(axis=1), 1)):
            fail(kind, "must give probabilities that are at least 0 and sum to 1 for each trader")
        if chances[~rule.has_action].any():
            fail(kind, "gives probabilities to actions that a trader lacks; see self.has_action")
    if greedy is not None and not _are_actions(np.asarray(greedy), rule):
        fail(kind, "must return from greedy an action that the trader has, as [traders, runs]")
    if not isinstance(rule.describe(0, 0), str | None):
        fail(kind, "must return text from describe")


def _are_actions(actions: Integers, rule: Rule) -> bool:
    if actions.shape != (rule.traders, rule.runs) or actions.dtype.kind not in "iu":
        return False
    return bool(((actions >= 0) & (actions < rule.action_counts[:, None])).all())
