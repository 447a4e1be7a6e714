"""A section of a scenario that puts a variant in the place of its market."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from acesim.base.errors import Fault
from acesim.core.market import Market
from acesim.core.variants import VARIANTS
from acesim.scenario.drafts import Draft
from acesim.scenario.validation import validated


def as_variant(
    kind: type[Market], market: Draft, document: Mapping[str, Any], faults: list[Fault]
) -> type[Market]:
    """The section's keys join those of the `market`."""
    for section in filter(document.__contains__, VARIANTS.names()):
        other, table = VARIANTS[section], document[section]
        variant, misplaced = other.variant, other.variant.misplaced
        if kind is not variant.of:
            faults.append(Fault(section, f'needs a "{variant.of.name}", not a "{kind.name}"'))
            continue
        if isinstance(table, dict):
            faults += [Fault(f"{section}.{k}", misplaced[k]) for k in table if k in misplaced]
            table = {key: value for key, value in table.items() if key not in misplaced}
        keys = validated(variant.keys, table, section, faults)
        if section in market.keys:
            faults.append(Fault(f"market.{section}", f"unknown key; write [{section}]"))
        kind, market.keys[section] = other, keys or variant.keys.model_construct()
    return kind


def name_entries(drafts: list[Draft]) -> None:
    """An entry with no name takes that of its rule."""
    unnamed = [d for d in drafts if "name" not in d.keys and isinstance(d.keys.get("rule"), str)]
    uses, seen = Counter(draft.keys["rule"] for draft in unnamed), Counter[str]()
    for draft in unnamed:
        rule = draft.keys["rule"]
        seen[rule] += 1
        draft.keys["name"] = rule if uses[rule] == 1 else f"{rule} ({seen[rule]})"
