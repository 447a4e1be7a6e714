"""Derives the page's controls from the declared keys, so that a plug-in gets them too."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from acesim.app.setup import Path
from acesim.base.errors import InputError
from acesim.base.parameters import Parameters, declared_keys, tables_in, type_of_table
from acesim.cases.case import Case, RuleChoice
from acesim.core.market import Market
from acesim.core.rule import ALWAYS, Rule, introduce
from acesim.engine.batch import Batch
from acesim.inputs.series import Numbers
from acesim.scenario.catalog import RULES
from acesim.scenario.keys import typed_value
from acesim.scenario.schema import table_schema

# A wider range has no useful slider.
WIDEST_SLIDER, NOTCHES = 1000, 100


@dataclass(frozen=True)
class Control:
    """A menu if it has choices, a tick box if its key is true or false, and otherwise a field."""

    path: Path
    label: str
    help: str
    value: Any
    choices: tuple[Any, ...] = ()
    slider: tuple[float, float, float] | None = None  # least, most, step
    is_boolean: bool = False
    default: Any = None
    starts_a_table: bool = False  # its choice is the type of a table, whose keys differ by type


def controls_of(
    model: type[Parameters], given: dict[str, Any], path: Path, prefix: str = ""
) -> Iterator[Control]:
    """The model's own keys come before those that it inherits from every market."""
    schemas = table_schema(model)["properties"]
    for key in sorted(schemas, key=lambda key: key in Market.Parameters.model_fields):
        declared, schema, here = declared_keys(model)[key], schemas[key], (*path, key)
        value, label = given.get(key, schema.get("default")), prefix + key.replace("_", " ")
        help, tables = declared.description or "", tables_in(declared.annotation)
        if key == "type" and prefix:
            continue
        if tables and isinstance(value, dict) and not value.keys() & {"draw", "values"}:
            kinds = {kind: table for table in tables if (kind := type_of_table(table))}
            if kinds:
                yield Control(here, label, "", value.get("type"), tuple(kinds), starts_a_table=True)
            fitting = max(tables, key=lambda table: len(value.keys() & table.model_fields.keys()))
            table = kinds.get(value.get("type", ""), fitting)
            yield from controls_of(table, value, here, f"{label}: ")
            continue
        forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
        only = forms[0] if len(forms) == 1 and not isinstance(value, dict) else {}
        choices, is_boolean = tuple(only.get("enum", ())), only.get("type") == "boolean"
        default = "required" if declared.is_required() else schema.get("default")
        yield Control(here, label, help, value, choices, _slider(only), is_boolean, default)


def _slider(schema: dict[str, Any]) -> tuple[float, float, float] | None:
    least = schema.get("minimum", schema.get("exclusiveMinimum"))
    most = schema.get("maximum", schema.get("exclusiveMaximum"))
    if least is None or most is None or not 0 < most - least <= WIDEST_SLIDER:
        return None
    step = 1 if schema["type"] == "integer" else (most - least) / NOTCHES
    least += step * ("exclusiveMinimum" in schema)
    return least, most - step * ("exclusiveMaximum" in schema), step


def rules_that_fit(case: Case, table: str) -> list[str]:
    """The rule types that could take the place of a table's. One may still need its keys set."""
    market = case.build_market()
    traders = [place for place, own in enumerate(market.traders) if own.rule == table]

    def fits(kind: type[Rule]) -> bool:
        try:
            choice = RuleChoice(kind, kind.Parameters())
            introduce(case.new_rule(choice, market), market, traders)
            if case.stop_when_stable:  # only a rule that is set up shows whether it can stop
                Batch(replace(case, rules={**case.rules, table: choice}), [0])
        except ValidationError:
            return kind.needs <= market.provides | ALWAYS
        except InputError:
            return False
        return True

    return [name for name in RULES.names() if not traders or fits(RULES[name])]


def as_text(value: Any) -> str:
    """As it would be typed in a scenario file; a word needs no quotes."""
    if value is None:
        return ""
    return value if isinstance(value, str) and typed_value(value) == value else _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(own)}" for key, own in value.items()) + " }"
    value = value.array.tolist() if isinstance(value, Numbers) else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False, default=str)


def from_text(text: str) -> Any:
    return typed_value(text.strip()) if text.strip() else None
