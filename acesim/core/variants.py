"""Markets that a scenario asks for by adding a section to another market."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from acesim.base.parameters import Parameters
from acesim.base.registry import Registry
from acesim.core.component import Component

VARIANTS: Registry[Any] = Registry("section")
"""The markets that have a Variant, by its section."""


@dataclass(frozen=True)
class Variant:
    """Makes a market take the place of the market `of` in a scenario that has `[section]`.

    Its Parameters are those of `of`, and a field with the section's name that holds `keys`.

    Attributes:
        title: what the app calls it.
        misplaced: for each key that users may wrongly put in the section, where it belongs.
        measures_all_rounds: whether `average_last` is by default the whole run.
        named_by_rule: whether an entry with no name takes that of its rule.
    """

    section: str
    of: type[Component]
    keys: type[Parameters]
    _: KW_ONLY
    title: str = ""
    misplaced: Mapping[str, str] = field(default_factory=dict)
    measures_all_rounds: bool = False
    named_by_rule: bool = False
