"""`acesim.fit`."""

import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from acesim.core.arrays import Floats
from acesim.core.case import Case, RuleChoice
from acesim.core.errors import InputError, suggestion
from acesim.core.market import Market
from acesim.core.rule import Rule
from acesim.estimation import search
from acesim.estimation.choices import Choices, read_choices
from acesim.estimation.fits import Fit, Fitted
from acesim.estimation.likelihood import LEAST_CHANCE, Replay, without_probabilities
from acesim.estimation.space import Space
from acesim.scenario.catalog import RULES
from acesim.scenario.files import ScenarioLike, as_scenario

MOST_STARTS = MOST_FOLDS = 1000


def fit(
    choices: str | os.PathLike[str] | pd.DataFrame,
    scenario: ScenarioLike,
    rules: str | Sequence[str],
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    actions: Mapping[str, Any] | None = None,
    traders: str | Sequence[str] = (),
    case: int | None = None,
    sheet: str | None = None,
    fix: Mapping[str, Any] | None = None,
    free: Sequence[str] = (),
    starts: int = 4,
    folds: int = 5,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
) -> Fit:
    """Estimate each rule's parameters by maximum likelihood, and score it beside random choice.

    Args:
        choices: a CSV, xlsx or Parquet file, or a DataFrame, with a row for each subject and round.
        scenario: the game that was played. Its own rules do not matter.
        rules: rule types.
        columns: the header of "subject", "round", "action", "rivals", "payoff" or "trader", where
            it is not a usual one. "subject" and "rivals" may have several.
        actions: the scenario's action for each entry of the table that does not name it.
        traders: whose choices count. Subjects with no role play this trader, or else the first.
        case: of a scenario with a sweep.
        sheet: of a workbook, where several have the columns.
        fix, free: keys to hold at a value, and further keys to estimate, in any rule with them.
        starts: of the search.
        folds: of subjects, for the held-out score; 0 skips it.
        seed: of the starts, the folds and the resamples.
        progress: told each rule's name as its turn comes.
    """
    if not (1 <= starts <= MOST_STARTS and 0 <= folds <= MOST_FOLDS and folds != 1 and seed >= 0):
        raise InputError("starts must be 1 to 1,000, folds 0 or 2 to 1,000, and seed at least 0")
    played = as_scenario(scenario).case(case)
    market = played.build_market()
    if market.parameters.revision_probability < 1 or market.state_count > 1:
        raise InputError(
            "a market with occasional revision, or with states of its own, cannot be fitted: "
            "the table does not say what chance did there"
        )
    names = [rules] if isinstance(rules, str) else rules
    kinds = list(dict.fromkeys(RULES[name] for name in (*names, "random")))
    for kind in kinds:
        if kind.probabilities is Rule.probabilities:
            raise without_probabilities(kind)
    known = {key for kind in kinds for key in kind.Parameters.model_fields}
    for key in {*(fix or {}), *free} - known:
        raise InputError(
            f'none of these rules has the key "{key}"; {suggestion(key, sorted(known))}'
        )

    how = (columns or {}, actions or {}, [traders] if isinstance(traders, str) else traders)
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(choices, pd.DataFrame):  # so that one reader checks every table
            choices.to_csv(path := Path(folder, "choices.csv"), index=False)
        else:
            path = Path(choices)
        table = read_choices(path, market, *how, played.number, sheet)
    lowest, highest = (np.broadcast_to(end, len(market.traders)) for end in market.payoff_bounds())
    scale = float((highest - lowest)[table.seats].max()) or 1.0
    spaces = [Space(kind, fix or {}, free, scale) for kind in kinds]
    # All are set up first, so that one which cannot be fitted is refused before any search.
    replays = [_replay(played, market, table, space) for space in spaces]
    fitted = []
    for space, replay in zip(spaces, replays, strict=True):
        if progress is not None:
            progress(space.kind.name)
        fitted.append(_fitted(space, replay, starts, folds, seed))
    return Fit(fitted, market, table.seats)


def _replay(case: Case, market: Market, table: Choices, space: Space) -> Replay:
    parameters = space.parameters_at(space.start)
    replay = Replay(case, market, table, RuleChoice(space.kind, parameters))
    next(replay.probabilities(parameters))
    return replay


def _fitted(space: Space, replay: Replay, starts: int, folds: int, seed: int) -> Fitted:
    def likelihoods(point: Floats) -> Floats:
        return replay.by_subject(replay.chances(space.parameters_at(point)))

    peak = search.highest(likelihoods, space.start, starts, seed)
    low, high, flags = search.intervals(likelihoods, peak, seed)
    estimates = [
        (key, *map(float, span.at(np.array(ends))), flag)
        for (key, span), *ends, flag in zip(
            space.spans.items(), peak, low, high, flags, strict=True
        )
    ]
    chances = replay.chances(parameters := space.parameters_at(peak))
    count = int(replay.counted.sum())
    total = float(replay.by_subject(chances).sum())
    score = {
        "parameters": len(peak),
        "log_likelihood": total,
        "aic": 2 * len(peak) - 2 * total,
        "bic": len(peak) * math.log(count) - 2 * total,
        "held_out": search.held_out(likelihoods, peak, folds, seed) if folds else math.nan,
        "ruled_out": int(((chances <= LEAST_CHANCE) & replay.counted).sum()),
    }
    return Fitted(space.kind.name, space.keys_at(peak), estimates, score, replay, parameters)
