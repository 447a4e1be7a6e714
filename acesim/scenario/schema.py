"""The JSON schema of a scenario, and the tables of keys in the docs, from the declarations."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from acesim.base import limits
from acesim.base.parameters import declared_keys, list_keys, tables_in, type_of_table
from acesim.base.sides import section_of
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.core.variants import VARIANTS
from acesim.inputs.series import Source
from acesim.scenario.catalog import MARKETS, RULES, summary_of
from acesim.scenario.drafts import TableSource
from acesim.scenario.plugins import load_installed_plugins
from acesim.scenario.ranges import Sampling
from acesim.scenario.settings import Settings

Schema = dict[str, Any]


def schema() -> Schema:
    """The JSON schema of a scenario, for editors. `check` is stricter."""
    load_installed_plugins()
    schema = table_schema(Settings)
    markets = MARKETS.members()
    sections = {section_of(side): {"type": "array"} for market in markets for side in market.sides}
    schema["properties"] |= sections | {
        "market": {"oneOf": [_market(market) for market in markets]},
        "rules": {
            "type": "object",
            "additionalProperties": {"oneOf": [_typed(rule) for rule in RULES.members()]},
        },
        **{own.variant.section: table_schema(own.variant.keys) for own in VARIANTS.members()},
        "sampling": table_schema(Sampling),
        "events": {
            "description": "Dotted keys of the market or of traders that change at a round or time",
            "type": "array",
            "items": {"type": "object", "anyOf": [{"required": ["round"]}, {"required": ["time"]}]},
        },
        "sweep": {
            "description": "Lists or ranges of values by dotted key, or axes of named bundles",
            "type": "object",
            "additionalProperties": {"type": ["array", "object"]},
        },
    }
    schema["allOf"] = [
        {
            "if": {"properties": {"market": {"properties": {"type": {"const": market.name}}}}},
            "then": {
                "properties": {section_of(s): _entries(model) for s, model in market.sides.items()}
            },
        }
        for market in markets
    ]
    schema |= {"title": "acesim scenario", "required": ["market"]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def table_schema(model: type[BaseModel]) -> Schema:
    """No key is required, since a sweep or a table of traders may be what gives it."""
    schema = model.model_json_schema()
    definitions = schema.get("$defs", {})

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return [inlined(each) for each in part]
        if not isinstance(part, dict):
            return part
        part = dict(part)
        target = definitions[part.pop("$ref").rpartition("/")[2]] if "$ref" in part else {}
        return {key: inlined(value) for key, value in (target | part).items()}

    properties = inlined(schema["properties"])
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _typed(component: type[Component]) -> Schema:
    schema = table_schema(component.Parameters)
    schema["properties"] = {"type": {"const": component.name}, **schema["properties"]}
    return schema | {"description": summary_of(component), "required": ["type"]}


def _market(market: type[Component]) -> Schema:
    """A list of tables may be a file, beside which its items' keys are defaults."""
    schema = _may_vary(_typed(market))
    for key, item in list_keys(market.Parameters).items():
        in_a_file = _entries(item)["items"] | {"required": ["file"]}
        listed = schema["properties"][key]
        described = {k: v for k, v in listed.items() if k == "description"}
        schema["properties"][key] = described | {"anyOf": [listed, in_a_file]}
    return schema


def _may_vary(schema: Schema) -> Schema:
    """A table may stand for a number, as a draw or a series."""
    if schema.get("type") in ("number", "integer"):
        return schema | {"type": [schema["type"], "object"]}
    if schema.get("items"):
        return schema | {"items": _may_vary(schema["items"])}
    keys = schema.get("properties", {})
    inner = {"properties": {key: _may_vary(own) for key, own in keys.items()}}
    forms = {"anyOf": [*map(_may_vary, schema.get("anyOf") or schema.get("oneOf") or ())]}
    rest = {key: own for key, own in schema.items() if key != "oneOf"}
    return rest | {key: own for key, own in (inner | forms).items() if own}


def _entries(model: type[BaseModel]) -> Schema:
    entry = _may_vary(table_schema(model))
    entry["properties"] |= table_schema(TableSource)["properties"]
    return {"type": "array", "items": entry}


class KeyHelp(NamedTuple):
    key: str
    values: str
    default: str
    help: str


def key_help(model: type[BaseModel]) -> Iterator[KeyHelp]:
    """Each key in words."""
    for key, schema in table_schema(model)["properties"].items():
        declared = declared_keys(model)[key]
        default = schema.get("default")
        shown = "" if default in (None, "", [], {}) else json.dumps(default)
        shown = "required" if declared.is_required() else shown
        may_be_a_file = issubclass(model, Market.Parameters) and key in list_keys(model)
        values = "list of tables, or a file" if may_be_a_file else _values(schema)
        yield KeyHelp(key, values, shown, declared.description or "")
        listed = set()
        for table in tables_in(declared.annotation):
            named = f" ({kind})" if (kind := type_of_table(table)) else ""
            for inner in () if issubclass(table, Source) else key_help(table):  # those stand apart
                if inner.key != "type" and (inner.key, named) not in listed:
                    listed.add((inner.key, named))
                    yield inner._replace(key=f"{key}.{inner.key}{named}")


def _values(schema: Schema) -> str:
    if forms := schema.get("anyOf") or schema.get("oneOf"):
        words = (_values(form) for form in forms if form.get("type") != "null")
        return " or ".join(dict.fromkeys(words))
    if "column_from" in schema.get("properties", ()):
        return "series"
    if "enum" in schema:
        return ", ".join(map(json.dumps, schema["enum"]))
    names = {"integer": "whole number", "string": "text", "array": "list", "object": "table"}
    kind: str = schema.get("type", "any")
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    # The limits on size are listed once, in the manual, not beside every key.
    bounds = [f"{sign} {schema[b]:g}" for b, sign in signs.items() if abs(schema.get(b, 1e9)) < 1e3]
    bounds = ["> 0" if bound == f"≥ {1 / limits.MAGNITUDE:g}" else bound for bound in bounds]
    return " ".join([names.get(kind, kind), " and ".join(bounds)]).strip()
