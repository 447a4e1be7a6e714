"""What a manifest keeps for the report's methods, which may be written without the plug-ins."""

import hashlib
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from acesim.analysis.manifest import Manifest
from acesim.base.registry import is_built_in
from acesim.core.component import Component
from acesim.core.rule import Rule
from acesim.scenario.catalog import MARKETS, RULES

RULE, MARKET, TRADER = "rule", "market", "Trader class"
SYMBOL = re.compile(r"[α-ω](?=[:.,]| at the start)")  # as a key's description may begin


def described(kind: type[Component]) -> dict[str, Any]:
    """Its citations, its keys' symbols, and how it works out each default that is None."""
    fields = kind.Parameters.model_fields.items()
    sentences = (
        (key, sentence)
        for key, field in fields
        if field.default is None
        for sentence in re.split(r"(?<=\.) ", field.description or "")
    )
    return {
        "citations": str(kind.citation or "").splitlines(),
        "symbols": {key: own[0] for key, f in fields if (own := SYMBOL.match(f.description or ""))},
        "defaults": {key: words for key, words in sentences if "by default" in words.lower()},
    }


def own_code(classes: Iterable[type]) -> list[dict[str, Any]]:
    """Those that are a user's own, each with the name and checksum of its file if it has one."""
    found = []
    for own in dict.fromkeys(classes):
        if is_built_in(own.__module__):
            continue
        entry: dict[str, Any] = {"kind": TRADER, "name": own.__name__}
        if issubclass(own, Component):
            entry = {"kind": RULE if issubclass(own, Rule) else MARKET, "name": own.name}
            entry |= described(own)
        file = Path(getattr(sys.modules.get(own.__module__), "__file__", None) or "")
        if file.is_file():
            entry |= {"file": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        found.append(entry)
    return found


def description_of(manifest: Manifest, kind: str, name: str) -> dict[str, Any]:
    """That of the rule or market that played."""
    for own in manifest.get("own_code", ()):
        if (own["kind"], own["name"]) == (kind, name):
            return own
    registry = RULES if kind == RULE else MARKETS
    if name not in registry:  # a plug-in, in a folder of an earlier release
        return described(Component)
    return described(registry[name])


def worked_out(rules: Sequence[Rule]) -> dict[str, list[Any]] | None:
    """For one rule's instances: by key that was not given, the least and the most value in use.

    None if the rule does not tell.
    """
    if rules[0].worked_out is None:
        return None
    found = {}
    for key in rules[0].worked_out:
        if getattr(rules[0].parameters, key, "no key") is None:
            values = np.unique([np.ravel((rule.worked_out or {})[key]) for rule in rules])
            found[key] = np.unique(values[[0, -1]]).tolist()
    return found
