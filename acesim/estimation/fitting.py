"""`acesim.fit`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from acesim.base.errors import InputError, suggestion
from acesim.cases.terms import TermsByRound
from acesim.core.rule import Rule
from acesim.core.simple_rule import SimpleRule
from acesim.estimation.cases import case_of
from acesim.estimation.choices import read_choices
from acesim.estimation.columns import Columns
from acesim.estimation.estimates import Effort, Problem, solve_all
from acesim.estimation.files import Part, read_columns, way_of_reading
from acesim.estimation.fits import Fit
from acesim.estimation.likelihood import without_probabilities
from acesim.estimation.payoffs import check_payoffs
from acesim.estimation.space import Space
from acesim.results.results import Results
from acesim.scenario.catalog import RULES
from acesim.scenario.files import ScenarioLike, as_scenario

MOST_STARTS = MOST_FOLDS = 1000

RuleLike = str | type[Rule] | type[SimpleRule]


def fit(
    choices: str | os.PathLike[str] | pd.DataFrame | Results,
    scenario: ScenarioLike,
    rules: RuleLike | Sequence[RuleLike],
    *,
    columns: Columns | None = None,
    actions: Mapping[Any, Any] | None = None,
    roles: Mapping[Any, str] | None = None,
    traders: str | Sequence[str] = (),
    case: int | None = None,
    treatment: int | None = None,
    app: str | None = None,
    only: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    fix: Mapping[str, Any] | None = None,
    free: str | Sequence[str] = (),
    starts: int = 4,
    folds: int = 5,
    seed: int = 0,
    workers: int | None = 1,
    progress: Callable[[str], None] = lambda rule: None,
) -> Fit:
    """Estimate each rule's parameters by maximum likelihood, and score it beside random choice.

    Args:
        choices: a CSV, xlsx or Parquet file, or a DataFrame, with a row for each subject and
            round; z-Tree's raw output; oTree's wide export; or Results, for their `trader_series`.
        scenario: the game that was played. Its own rules do not matter.
        rules: rule types, by name or class.
        columns: the header of "subject", "round", "action", "rivals", "group", "payoff", "trader"
            or "session", where it is not a usual one. A list gives several, or none.
        actions: the scenario's action for each entry of the table that does not name it. A key
            such as "row.1" holds for that trader alone.
        roles: the scenario's trader for each role in the table that does not name it.
        traders: whose choices count, by trader, entry or side. Subjects with no role play this
            trader, or else the first.
        case: of a sweep, where that matters.
        treatment, app: of a file from z-Tree or oTree, where several have the choices.
        only: the rows to read: for each header, a value or a list of values.
        sheet: of a workbook, where several have the columns.
        decimal: "." or ",", where the table's numbers leave it in doubt.
        encoding: of a text file that is not Unicode, such as "windows-1251".
        fix, free: keys to hold at a value, and further keys to estimate, in any rule with them.
        starts: of the search.
        folds: of subjects, for the held-out score; 0 skips it.
        seed: of the starts, the folds and the resamples.
        workers: the number of processes, each with a rule; None uses as many as the job is worth.
        progress: told each rule's name once it is fitted.
    """
    if not (1 <= starts <= MOST_STARTS and 0 <= folds <= MOST_FOLDS and folds != 1 and seed >= 0):
        raise InputError("starts must be 1 to 1,000, folds 0 or 2 to 1,000, and seed at least 0")
    scenario, fix, free = (
        as_scenario(scenario),
        fix or {},
        [free] if isinstance(free, str) else free,
    )
    kinds = _kinds(rules, [*fix, *free])
    how = way_of_reading(only=only, sheet=sheet, decimal=decimal, encoding=encoding)
    table = read_columns(_table(choices), columns or {}, how, Part(treatment, app))
    played, table = case_of(table, scenario, case)
    if isinstance(choices, Results) and table.headers["case"]:
        # So that chance falls as it did there.
        entry = choices.manifest["cases"][int(table.cells(table.rows[0], "case")[0])]
        played = replace(played, seed=entry["scenario"]["seed"])
    if played.varying:
        raise InputError(
            f"{next(iter(played.varying)).key} is drawn or follows a series, and a fit cannot tell "
            "what it was in each round; give its changes as [[events]]"
        )
    terms = TermsByRound(played)
    market = terms.first
    if market.parameters.revision_probability < 1 or market.state_count > 1:
        raise InputError(
            "a market with occasional revision, or with states of its own, cannot be fitted: "
            "the table does not say what chance did there"
        )
    seated = read_choices(table, terms, actions or {}, roles or {}, traders)
    check_payoffs(table, terms, seated)
    lowest, highest = (np.broadcast_to(end, len(market.traders)) for end in market.payoff_bounds())
    scale = float((highest - lowest)[seated.seats].max()) or 1.0
    problems = [Problem(terms, seated, Space(kind, fix, free, scale)) for kind in kinds]
    found = solve_all(problems, Effort(starts, folds, seed), workers, progress)
    return Fit(problems, found, table.notes)


def _table(choices: Any) -> Path | pd.DataFrame:
    if isinstance(choices, Results):
        return choices.trader_series
    if not isinstance(choices, str | os.PathLike | pd.DataFrame):
        raise InputError(f"choices must be a file or a DataFrame, not a {type(choices).__name__}")
    return choices if isinstance(choices, pd.DataFrame) else Path(choices)


def _kinds(rules: RuleLike | Sequence[RuleLike], keys: Sequence[str]) -> list[type[Rule]]:
    """With random choice last. Some rule must have each of the `keys`."""
    listed = [rules] if isinstance(rules, str | type) else rules
    names = [str(getattr(rule, "name", rule)) for rule in listed]
    kinds = list(dict.fromkeys(RULES[name] for name in (*names, "random")))
    for kind in kinds:
        if kind.probabilities is Rule.probabilities:
            raise without_probabilities(kind)
    known = sorted({key for kind in kinds for key in kind.Parameters.model_fields})
    for key in set(keys).difference(known):
        raise InputError(f'none of these rules has the key "{key}"; {suggestion(key, known)}')
    return kinds
