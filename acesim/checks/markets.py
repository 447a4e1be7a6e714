"""The checker for markets."""

import json
from dataclasses import replace

import numpy as np

from acesim.checks.replay import ROUNDS, RUNS, check_declaration, check_replay, fail, same
from acesim.core.arrays import Floats, Integers
from acesim.core.errors import InputError, listing
from acesim.core.market import Market, Outcome
from acesim.core.needs import OBSERVED, Need
from acesim.core.outputs import loaded
from acesim.engine.batch import Batch
from acesim.engine.guards import check_bounds, slack_within
from acesim.plots.pictures import find_picture
from acesim.scenario.files import ScenarioLike, as_scenario
from acesim.scenario.scenario import Scenario

DEVIATIONS_TRIED = 12


def check_market(market: type[Market], scenario: ScenarioLike | None = None) -> None:
    """Raise ContractError, saying what to mend, unless the market keeps its contract.

    It is tried in each case of `scenario`; or else with its defaults, and two random traders on
    each side. An error in the market's own code comes with its traceback.
    """
    check_declaration(market, Market)
    scenario = _with_defaults(market) if scenario is None else as_scenario(scenario)
    cases = [case for case in scenario.cases if case.market_type is market]
    if not cases:
        raise InputError(f'the market of the scenario is not "{market.name}"')
    for case in cases:
        batch = Batch(replace(case, regret=True), RUNS)  # so that all have foregone payoffs
        _check_descriptions(batch.market)
        draws = np.random.default_rng(0)
        for _ in range(ROUNDS):
            _check_provided(batch.market, OBSERVED if batch.rounds_played else tuple(Need))
            actions = draws.integers(batch.market.action_counts[:, None], size=batch.choose().shape)
            played = actions.copy()
            outcome = batch.clear(played, exactly=True)
            if not same(played, actions):
                fail(market, "writes to the actions that clear is given; work on a copy")
            _check_outcome(batch.market, outcome)
            batch.learn(outcome)
        check_replay(market, scenario, case)
        _check_foregone(batch, draws)


def _with_defaults(market: type[Market]) -> Scenario:
    sides = {f"{side}s": [{"rule": "random", "count": 2}] for side in market.sides}
    try:
        return Scenario(rounds=ROUNDS, market={"type": market.name}, **sides)
    except InputError as error:
        source = f"{market.__name__} does not run on defaults; give check_market a scenario"
        raise InputError(error.faults, source) from None


def _check_descriptions(market: Market) -> None:
    kind, measures = type(market), [measure.name for measure in market.measures]
    try:
        json.dumps([market.benchmarks(), market.references()], allow_nan=False)
    except (TypeError, ValueError) as error:
        fail(kind, f"must give benchmarks as plain numbers, text, lists and None ({error})")
    names = [trader.name for trader in market.traders]
    drawn = (name for name in market.pictures if name not in measures)
    if unknown := [name for name in drawn if not find_picture(name, market.outputs, names)]:
        fail(kind, f"has unknown pictures, which are none of its measures: {listing(unknown)}")
    for own in market.outputs:
        for key in ("draw", "draw_cases", "rows", "shown"):
            try:
                loaded(getattr(own, key, len) or len)
            except (ImportError, AttributeError, ValueError) as error:
                fail(kind, f'has an output "{own.name}" whose {key} cannot be imported ({error})')


def _check_provided(market: Market, needs: tuple[Need, ...]) -> None:
    kind, traders, runs = type(market), len(market.traders), market.runs
    actions = int(market.action_counts.max())
    for need in market.provides.intersection(needs) - {Need.FOREGONE_PAYOFFS}:
        name = need.attribute
        if getattr(kind, name) is getattr(Market, name):
            fail(kind, f"says that it provides {need.value}, so it must define {name}")
        if need is Need.FEATURES and not hasattr(market, "feature_count"):
            fail(kind, f"says that it provides {need.value}, so it must set feature_count")
        shape = {
            Need.TRUTHFUL_ACTION: (traders,),
            Need.COOPERATIVE_ACTION: (traders,),
            Need.MARGINAL_COST: (traders, actions),
            Need.MEAN_PAYOFFS: (traders, actions),
            Need.FEATURES: (traders, getattr(market, "feature_count", 0), runs),
            Need.ACTION_MASK: (traders, actions, runs),
        }.get(need, (traders, runs))
        given = np.asarray(getattr(market, name)())
        if given.shape != shape:
            fail(kind, f"must shape its {name} {shape}, not {given.shape}")
        if need is Need.DISCRETE_STATE and not 0 <= given.min() <= given.max() < market.state_count:
            fail(kind, "must keep its discrete_state from 0 to state_count − 1")


def _check_outcome(market: Market, outcome: Outcome) -> None:
    kind, traders, runs = type(market), len(market.traders), market.runs
    check_bounds(market, outcome.payoffs)
    expected = {"tallies": (market.tallies, (runs,)), "details": (market.details, (traders, runs))}
    for field, (names, shape) in expected.items():
        if [np.shape(row) for row in getattr(outcome, field)] != [shape] * len(names):
            wanted = f"one array shaped {shape} for each of: {listing(names) or 'nothing'}"
            fail(kind, f"must give in Outcome.{field} {wanted}")
    for field in ("terminated", "truncated", "finished", "active"):
        flags, shape = getattr(outcome, field), (traders, runs) if field == "active" else (runs,)
        if flags is not None and (np.shape(flags) != shape or np.asarray(flags).dtype.kind != "b"):
            fail(kind, f"must give Outcome.{field} as booleans shaped {shape}")
    if outcome.finished is not None and not market.may_finish:
        fail(kind, "gives Outcome.finished, so it must set may_finish = True")


def _check_foregone(batch: Batch, draws: np.random.Generator) -> None:
    """Against playing the round again, with one trader's actions changed."""
    market, snapshot = batch.market, batch.snapshot()
    actions = draws.integers(market.action_counts[:, None], size=batch.actions.shape)

    def played(actions: Integers, with_foregone: bool) -> Outcome:
        batch.restore(snapshot)
        batch.foregone_from = 1 if with_foregone else np.inf
        batch.choose()
        return batch.clear(actions, exactly=True)

    plain: Floats = played(actions, False).payoffs.copy()
    outcome = played(actions, True)
    if not same(plain, outcome.payoffs):
        fail(type(market), "pays differently after foregone_payoffs, which must change nothing")
    foregone = np.array(outcome.foregone_payoffs)
    for trader in draws.permutation(len(actions))[:DEVIATIONS_TRIED].tolist() * 3:
        changed = actions.copy()
        changed[trader] = draws.integers(market.action_counts[trader], size=len(RUNS))
        claimed = foregone[trader, changed[trader], np.arange(len(RUNS))]
        paid = played(changed, False).payoffs[trader]
        if not (gaps := np.abs(claimed - paid)).max() <= slack_within(*market.payoff_bounds()):
            run = gaps.argmax()
            fail(
                type(market),
                f"says in foregone_payoffs that action {changed[trader, run]} would pay "
                f'"{market.traders[trader].name}" {claimed[run]:g}, but clear pays {paid[run]:g}',
            )
