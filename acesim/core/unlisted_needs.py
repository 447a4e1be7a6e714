"""Tells the author of a rule that it reads something which it did not list in `needs`.

None of this runs while a correct rule plays.
"""

import dis
import inspect
import traceback
from collections.abc import Iterator, Set
from types import CodeType
from typing import Any

from acesim.base.errors import ContractError, InputError
from acesim.base.registry import is_built_in
from acesim.core.needs import USUAL_NEEDS, Need

# The fields of Observation and Feedback that are None without their need.
FIELDS = {need.name: need for need in USUAL_NEEDS if need.known != "start"}
FIELDS["latest_foregone_payoffs"] = Need.FOREGONE_PAYOFFS


class UnlistedNeedError(ContractError, AttributeError):
    """Also an AttributeError, so that a rule can still ask with `hasattr`."""


NOT_DUE_TO_NONE = (ArithmeticError, NameError, OSError, MemoryError, InputError, UnlistedNeedError)


def _advice(kind: type, needs: Set[Need]) -> str:
    wanted = needs | set(getattr(kind, "needs", ()))
    usual = (f"acesim.Need.{need.name.upper()}" for need in USUAL_NEEDS if need in wanted)
    written = ", ".join([*usual, *["..."] * bool(wanted - set(USUAL_NEEDS))])
    return f"In the class, write: needs = {{{written}}}"


class _ComesWith:
    def __init__(self, need: Need) -> None:
        self._need = need
        self.__doc__ = f"Set only if `needs` has Need.{need.name.upper()}."

    def __set_name__(self, kind: type, name: str) -> None:
        self._name = name

    def __get__(self, rule: object, kind: type) -> Any:
        if rule is None:
            return self
        reads = f"{kind.__name__} reads self.{self._name}"
        if self._need in getattr(kind, "needs", ()):
            raise UnlistedNeedError(f"{reads} before it is set; read it in setup or later")
        raise UnlistedNeedError(
            f"{reads}, which a rule has only if it asks. {_advice(kind, {self._need})}"
        )


def comes_with(need: Need) -> Any:
    """Stands in a rule's class for an attribute, until the engine sets that on the instance."""
    return _ComesWith(need)


def blame_unlisted_needs(kind: type, given: Set[Need], error: Exception) -> None:
    """Raise a better error, if the rule that failed relies on a field that is None.

    The fields cannot raise it themselves, since a rule may ask whether one is None. And None as an
    index is no error in NumPy, so the read may lie far from the line that failed.
    """
    if is_built_in(kind.__module__) or isinstance(error, NOT_DUE_TO_NONE):
        return
    read, checked = set[str](), set[str]()
    for code in _own_code(kind, error):
        for field, is_checked in _fields_in(code):
            (checked if is_checked else read).add(field)
    relied_on = read | checked if isinstance(error, AssertionError) else read - checked
    if fields := sorted(field for field in relied_on if FIELDS[field] not in given):
        names = [
            f"{'observation' if FIELDS[f].known == 'before' else 'feedback'}.{f}" for f in fields
        ]
        raise UnlistedNeedError(
            f"{kind.__name__} reads {' and '.join(names)}, and gets None unless it asks. "
            f"{_advice(kind, {FIELDS[field] for field in fields})}\n"
            f"It failed with {type(error).__name__}: {error}"
        ) from error


def _own_code(kind: type, error: Exception) -> Iterator[CodeType]:
    """The rule's methods, and the functions of its module that were under way."""
    for base in kind.__mro__:
        members = () if is_built_in(base.__module__) else vars(base).values()
        yield from (own.__code__ for own in members if inspect.isfunction(own))
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == kind.__module__:
            yield frame.f_code


def _fields_in(code: CodeType) -> Iterator[tuple[str, bool]]:
    """Each read of a field, and whether the code may well check it for None."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    # From Python 3.13, one instruction may name two variables.
    names = [own.argval if isinstance(own.argval, tuple) else (own.argval,) for own in steps]
    compared = [
        own[-1:]
        for own, then, after in zip(names, steps[1:], steps[2:], strict=False)
        if then.opname.endswith("_NONE") or (then.argval is None and after.opname == "IS_OP")
    ]
    for owner, step, then in zip(names, steps[1:], steps[2:], strict=False):
        is_a_field = step.opname == "LOAD_ATTR" and step.argval in FIELDS
        if is_a_field and owner[-1:] not in (("self",), ("market",), ("parameters",)):
            is_renamed = then.opname.startswith(("STORE", "SWAP"))
            yield step.argval, (step.argval,) in compared or (is_renamed and bool(compared))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _fields_in(constant)
