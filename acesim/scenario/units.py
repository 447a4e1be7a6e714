"""Checks the drafts of a case's traders, makes their copies and names them."""

import itertools
from collections.abc import Mapping

from acesim.base import limits
from acesim.base.errors import Fault
from acesim.base.parameters import Entry
from acesim.core.market import Unit
from acesim.scenario.drafts import Draft
from acesim.scenario.varying import validated_terms


def build_units(
    drafts: Mapping[str, list[Draft]], models: Mapping[str, type[Entry]], faults: list[Fault]
) -> list[tuple[Unit, Draft]]:
    of_a_table = ["file", "columns"]
    checked = [
        (side, draft, validated_terms(models[side], draft.keys, draft.place, faults, of_a_table))
        for side in drafts
        for draft in drafts[side]
    ]
    total = sum(keys.count for _, _, keys in checked if keys)
    if total > limits.TRADERS:
        faults.append(Fault("", f"there are {total:,} traders; the limit is {limits.TRADERS:,}"))
        return []

    def own_names(draft: Draft, keys: Entry | None) -> list[str]:
        name = draft.keys.get("name")
        if not isinstance(name, str):
            return []
        copies = keys.count if keys else 1
        return [name] if copies == 1 else [f"{name}-{copy + 1}" for copy in range(copies)]

    holders: dict[str, Draft] = {}
    for _, draft, keys in checked:
        for name in own_names(draft, keys):
            if (first := holders.setdefault(name, draft)) is not draft:
                other = first.row or "an earlier trader"
                faults.append(
                    Fault(draft.place("name"), f'"{name}" also names {other}; rename one')
                )
    units: list[tuple[Unit, Draft]] = []
    for side in drafts:
        numbered = (f"{side}-{position}" for position in itertools.count(1))
        free = (name for name in numbered if name not in holders)
        for own_side, draft, keys in checked:
            if own_side == side and keys is not None:
                names = own_names(draft, keys) or itertools.islice(free, keys.count)
                units += [(Unit(name, side, keys), draft) for name in names]
    return units
