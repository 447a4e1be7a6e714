"""A scenario whose run 0 is the one on the page, as far as that has been played."""

import tomli_w

from acesim.app.setup import Table
from acesim.cases.case import Case
from acesim.inputs.series import written_out
from acesim.scenario.scenario import Scenario


def recent_rounds(case: Case, played: int) -> int:
    """How many of the last rounds are measured: as large a share as the scenario measures.

    They are all since the last event, so that one benchmark holds for them.
    """
    variant, window = case.market_type.variant, case.average_last
    if variant and variant.measures_all_rounds and window == case.rounds:
        window = played
    elif case.period == 1 and not case.stop_when_stable:
        window = min(window, -(-window * played // case.rounds))
    events = (own.round for own in case.events if own.round <= played and not case.dated_events)
    return min(window, played + 1 - max(events, default=1))


def document_until(spec: Scenario, played: int) -> Table:
    """With 0 for `played`, of the scenario's own length."""
    document = {key: value for key, value in spec.document.items() if value not in ("", [])}
    if played:
        case = spec.cases[0]
        del document["record_every"]
        document |= {"rounds": played, "average_last": recent_rounds(case, played)}
        document["planned_rounds"] = case.planned_rounds
    return document


def scenario_file(spec: Scenario, played: int) -> str:
    text = tomli_w.dumps(written_out(document_until(spec, played)))
    return f"# Saved from `acesim viz`, which showed run 0.\n{text}"
