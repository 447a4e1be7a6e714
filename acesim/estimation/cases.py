"""Settles which case of a scenario a table of choices comes from."""

from dataclasses import replace
from typing import Any

from acesim.base.errors import InputError, listing
from acesim.cases.case import Case
from acesim.estimation.columns import Table
from acesim.scenario.scenario import Scenario, describe_labels


def _game(case: Case) -> Any:
    """All but the rules, which a fit replaces."""
    units = [(unit.name, dict(unit.keys, rule=None)) for unit in case.units]
    return case.market_type, case.market_parameters, units, case.events


def case_of(table: Table, scenario: Scenario, number: int | None) -> tuple[Case, Table]:
    """With the rows of that case alone, if the table is one that acesim recorded."""
    cases, header = scenario.cases, table.headers["case"] if table.is_by_run else []
    recorded = sorted({int(row.values.get(h, 0)) for row in table.rows for h in header})
    one_game = all(_game(case) == _game(cases[0]) for case in cases)
    if number is None and (len(recorded) > 1 or not (recorded or one_game)):
        options = [f"{case.number} ({describe_labels(case.labels)})" for case in cases]
        raise InputError(
            "say which case was played, with --case N (in Python, case=N): "
            + listing(options if len(cases) > 1 else map(str, recorded))
        )
    number = (recorded or [0])[0] if number is None else number
    rows = [row for row in table.rows if all(row.values.get(h) == number for h in header)]
    if not rows:
        raise table.refusal(f"has no rows of case {number}")
    case = cases[0] if len(cases) == 1 and recorded else scenario.case(number)
    return case, replace(table, rows=rows)
