"""The keys of a rule that are estimated, each laid along a line from 0 to 1."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Parameters
from acesim.core.rule import Rule
from acesim.scenario.schema import table_schema
from acesim.scenario.validation import validated

# A key with no upper bound is sought within this factor of its usual size, either way.
REACH = 1000.0
WIDEST_BOUNDS = 1e6


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    log: bool = False

    def at(self, share: Any) -> Any:
        if self.log:
            return self.low * (self.high / self.low) ** share
        return np.clip(self.low + (self.high - self.low) * share, self.low, self.high)

    def share_of(self, value: float) -> float:
        if self.log:
            return math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def _takes_floats(annotation: Any) -> bool:
    return annotation is float or any(map(_takes_floats, get_args(annotation)))


def _span(schema: dict[str, Any], size: float) -> Span:
    while forms := schema.get("anyOf") or schema.get("oneOf"):
        schema = next((form for form in forms if form.get("type") == "number"), forms[0])
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    if schema.get("exclusiveMinimum") == 0 and high <= WIDEST_BOUNDS:  # a rate
        return Span(high / REACH / 10, high * (1 - 1e-6 * ("exclusiveMaximum" in schema)), log=True)
    if high - low <= WIDEST_BOUNDS:
        inset = 1e-6 * (high - low)
        return Span(
            low + inset * ("exclusiveMinimum" in schema),
            high - inset * ("exclusiveMaximum" in schema),
        )
    if low >= 0:
        size = max(size, low)
        return Span(max(size / REACH, low * (1 + 1e-6)), min(size * REACH, high), log=True)
    return Span(max(-10 * size, low), min(10 * size, high))


class Space:
    """One rule's parameters as points of the unit cube.

    Attributes:
        spans: by estimated key.
        fixed: the other keys that are not at their defaults.
    """

    def __init__(
        self, kind: type[Rule], fixed: Mapping[str, Any], free: Collection[str], payoff_range: float
    ) -> None:
        self.kind, fields = kind, kind.Parameters.model_fields
        numeric = [key for key, field in fields.items() if _takes_floats(field.annotation)]
        usual = dict.fromkeys(numeric, 1) if kind.fitted is None else kind.fitted
        for key in (set(free) & fields.keys()).difference(numeric):
            raise InputError(
                f'"{key}" of "{kind.name}" is no real number, so it cannot be estimated'
            )
        self.fixed = {**kind.fitted_with, **{k: v for k, v in fixed.items() if k in fields}}
        schemas, self.spans = table_schema(kind.Parameters)["properties"], dict[str, Span]()
        start = []
        for key in (k for k in numeric if (k in usual or k in free) and k not in self.fixed):
            default = fields[key].default
            known = isinstance(default, int | float)
            size = abs(default) if known and default else payoff_range ** usual.get(key, 1)
            self.spans[key] = span = _span(schemas[key], size)
            start.append(span.share_of(default) if known else 0.5)
        self.start: Floats = np.clip(start, 0.02, 0.98)

    def keys_at(self, point: Floats) -> dict[str, Any]:
        pairs = zip(self.spans.items(), point.tolist(), strict=True)
        return self.fixed | {key: float(span.at(share)) for (key, span), share in pairs}

    def parameters_at(self, point: Floats) -> Parameters:
        faults: list[Fault] = []
        parameters = validated(self.kind.Parameters, self.keys_at(point), self.kind.name, faults)
        if parameters is None:
            raise InputError(faults)
        return parameters
