"""What classes and Python's own containers hold, in an order that is the same in every process."""

import re
from enum import Enum
from functools import cached_property
from types import CodeType, GetSetDescriptorType, MappingProxyType, MemberDescriptorType, MethodType
from typing import Any, ForwardRef, TypeVar

from pydantic import BaseModel

PLAIN = {type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes}
# These are derived from the other members, filled in on first use, or say where the class stands.
BOOKKEEPING = re.compile(
    r"__(module|doc|dict|weakref|firstlineno|slotnames|signature|orig_bases|parameters)__"
    r"|__(annotat|pydantic_|dataclass_|abstractmethods|static_attributes)\w*|_abc_impl"
    r"|__class(dict)?cell__|_value2member_map_|model_(computed_)?fields"
)


def members_of(kind: type) -> list[tuple[str, Any]]:
    members = {name: own for name, own in vars(kind).items() if not BOOKKEEPING.fullmatch(name)}
    if issubclass(kind, BaseModel):
        members["model_fields"] = [
            (name, field.annotation, field.default, field.default_factory, field.metadata)
            for name, field in kind.model_fields.items()
        ]
    return sorted(members.items())


def contents_of(value: Any) -> list[Any] | None:
    """None for an object that pickling describes well enough."""
    kind = type(value)
    if kind in (list, tuple):
        # A long table of numbers is quicker as one text.
        return [repr(value).encode()] if set(map(type, value)) == {float} else list(value)
    if kind in (dict, MappingProxyType):
        return [list(value), list(value.values())]
    if isinstance(value, set | frozenset):
        return [kind, *sorted(value, key=_place_in_a_set)]
    if kind is CodeType:
        counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = " ".join([*value.co_names, *value.co_varnames, *value.co_freevars])
        return [
            value.co_code,
            value.co_exceptiontable,
            value.co_flags,
            counts,
            names,
            value.co_consts,
        ]
    if isinstance(value, classmethod | staticmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget, value.fset, value.fdel]
    if isinstance(value, cached_property):
        return [value.func]
    if kind is MethodType:
        return [value.__func__, value.__self__]
    if isinstance(value, Enum):
        return [kind, {key: own for key, own in vars(value).items() if key != "_inverted_"}]
    if kind in (GetSetDescriptorType, MemberDescriptorType, TypeVar):
        return [value.__name__]
    return [value.__forward_arg__] if kind is ForwardRef else None


def _place_in_a_set(value: Any) -> str:
    if isinstance(value, tuple | frozenset):
        parts = list(map(_place_in_a_set, value))
        return repr(parts if isinstance(value, tuple) else sorted(parts))
    return re.sub(r" at 0x\w+", "", repr(value))
