"""`[tournament]` turns the players of a matrix game into the entries of a round robin."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from acesim.core.errors import Fault
from acesim.core.market import Market
from acesim.core.parameters import Parameters
from acesim.markets.matrix_game import MatrixGame
from acesim.markets.tournament import RoundRobin, Tournament
from acesim.scenario.drafts import Draft
from acesim.scenario.validation import validated

ELSEWHERE = {
    "noise": "belongs in [market]",
    "repetitions": "is called runs, at the top of the scenario",
    "turns": "is called rounds, at the top of the scenario",
    "entries": 'are listed as [[players]], each with a rule such as "tit-for-tat"',
}


def as_tournament(
    kind: type[Market], game: Parameters | None, document: Mapping[str, Any], faults: list[Fault]
) -> tuple[type[Market], Parameters | None]:
    if kind is not MatrixGame:
        faults.append(Fault("tournament", f'needs a "matrix-game", not a "{kind.name}"'))
        return kind, game
    table = document["tournament"]
    if isinstance(table, dict):
        faults += [Fault(f"tournament.{key}", ELSEWHERE[key]) for key in table if key in ELSEWHERE]
        table = {key: value for key, value in table.items() if key not in ELSEWHERE}
    keys = validated(Tournament, table, "tournament", faults)
    return RoundRobin, game and keys and RoundRobin.Parameters(**dict(game), tournament=keys)


def name_entries(drafts: list[Draft]) -> None:
    """An entry with no name takes that of its rule."""
    unnamed = [d for d in drafts if "name" not in d.keys and isinstance(d.keys.get("rule"), str)]
    uses, seen = Counter(draft.keys["rule"] for draft in unnamed), Counter[str]()
    for draft in unnamed:
        rule = draft.keys["rule"]
        seen[rule] += 1
        draft.keys["name"] = rule if uses[rule] == 1 else f"{rule} ({seen[rule]})"
