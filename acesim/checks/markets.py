"""The checker for markets."""

import json
from dataclasses import replace

import numpy as np

from acesim.base.arrays import Integers
from acesim.base.errors import InputError, listing
from acesim.base.parameters import Entry
from acesim.base.sides import section_of
from acesim.cases.case import Case, RuleChoice
from acesim.checks.replay import ROUNDS, RUNS, check_declaration, check_replay, fail, same
from acesim.core.market import Market, Outcome, shape_of
from acesim.core.needs import Need
from acesim.core.outputs import loaded
from acesim.engine.batch import Batch
from acesim.engine.clearing import check_bounds, slack_within
from acesim.plots.pictures import find_picture
from acesim.rules.random import Random
from acesim.scenario.files import ScenarioLike, as_scenario
from acesim.scenario.scenario import Scenario

DEVIATIONS_TRIED = 12


def check_market(market: type[Market], scenario: ScenarioLike | None = None) -> None:
    """Raise ContractError, saying what to mend, unless the market keeps its contract.

    It is tried in each case of `scenario`; or else with its defaults, and two random traders on
    each side, but for an optional one that has required keys. An error in the market's own code
    comes with its traceback.
    """
    check_declaration(market, Market)
    scenario = _with_defaults(market) if scenario is None else as_scenario(scenario)
    cases = [case for case in scenario.cases if case.market_type is market]
    if not cases:
        raise InputError(f'the market of the scenario is not "{market.name}"')
    for case in cases:
        needs = [own for own in case.build_market().provides if own.known == "before"]
        batch = Batch(replace(case, regret=False), RUNS, needs, traced=False)
        own, draws = batch.market, np.random.default_rng(0)
        _check_descriptions(own)
        _check_provided(own, "start")
        for _ in range(ROUNDS):
            _check_provided(own, "before")
            actions = draws.integers(own.action_counts[:, None], size=batch.choose().shape)
            _check_seen(batch)
            outcome = batch.clear(actions, exactly=True)
            check_bounds(own, outcome.payoffs)
            _check_provided(own, "after")
            batch.learn(outcome)
        check_replay(market, scenario, case)
        _check_foregone(case, draws)


def _with_defaults(market: type[Market]) -> Scenario:
    def is_left_out(entry: type[Entry]) -> bool:
        required = {key for key, own in entry.model_fields.items() if own.is_required()}
        return entry.is_optional and required != {"rule"}

    sides = {
        section_of(side): [{"rule": "random", "count": 2}]
        for side, entry in market.sides.items()
        if not is_left_out(entry)
    }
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


def _check_provided(market: Market, known: str) -> None:
    kind = type(market)
    for need in market.provides - {Need.FOREGONE_PAYOFFS}:
        if not hasattr(market, need.name):
            fail(kind, f"says that it provides {need.words}, so it must define {need.name}")
        if need == Need.FEATURES and not hasattr(market, "feature_count"):
            fail(kind, f"says that it provides {need.words}, so it must set feature_count")
        if need.known != known:
            continue
        given, shape = np.asarray(getattr(market, need.name)()), shape_of(need, market)
        if given.shape != shape:
            fail(kind, f"must shape its {need.name} {shape}, not {given.shape}")
        if need == Need.DISCRETE_STATE and not 0 <= given.min() <= given.max() < market.state_count:
            fail(kind, "must keep its discrete_state from 0 to state_count − 1")


def _check_seen(batch: Batch) -> None:
    """What traders have been shown, against the market in which they are about to act."""
    market, count = batch.market, len(batch.market.context_shares)
    for need, now in batch.observer.look(market).items():
        if not same(now, batch.round.seen[need]):
            fail(type(market), f"gives another {need.name} each time; settle it in begin_round")
    if not 0 <= batch.round.contexts.min() <= batch.round.contexts.max() < count:
        fail(type(market), f"must keep each context from 0 to {count - 1}, as context_shares says")


def _check_foregone(case: Case, draws: np.random.Generator) -> None:
    """Against playing the round again, with one trader's actions changed."""
    others = {name: RuleChoice(Random, Random.Parameters()) for name in case.rules}
    case = replace(case, rules=others, regret=False, stop_when_stable=None)
    batches = Batch(case, RUNS), Batch(case, RUNS, [Need.FOREGONE_PAYOFFS])
    for batch in batches:
        batch.play(ROUNDS)
    market, snapshots = batch.market, [own.snapshot() for own in batches]
    actions = draws.integers(market.action_counts[:, None], size=batch.actions.shape)

    def played(actions: Integers, with_foregone: bool) -> Outcome:
        batches[with_foregone].restore(snapshots[with_foregone])
        batches[with_foregone].begin()
        return batches[with_foregone].clear(actions, exactly=True)

    outcome = played(actions, True)
    if not same(played(actions, False).payoffs, outcome.payoffs):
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
