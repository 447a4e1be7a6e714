"""Says which code a job plays, so that stored results answer for that code alone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from acesim.base.registry import is_built_in
from acesim.cases.case import Case
from acesim.core.component import Component, as_written
from acesim.runner.own_code.libraries import package_of
from acesim.runner.own_code.outside import outside_in
from acesim.runner.own_code.reading import Reading

Kinds = Iterable[type]

# Code that changes its own values as it plays is still the same code: its digest before it did.
_before_play: dict[str, str] = {}
# Each compiled or cached function by its id, with its digest when it was first seen.
_first_seen: dict[int, tuple[Any, str]] = {}


def readings_of(kinds: Kinds) -> dict[type, Reading]:
    """Of those that are a user's own."""
    own = [kind for kind in dict.fromkeys(kinds) if not is_built_in(kind.__module__)]
    return {kind: Reading(kind, _packages(kind)) for kind in own}


def _packages(kind: type) -> set[str]:
    """Those that define it, or a rule, market or Trader class that it extends."""
    written, mark = (
        (as_written(kind), "Parameters") if issubclass(kind, Component) else (kind, "choose")
    )
    named = (own for own in written.__mro__ if hasattr(own, mark))
    return {package_of(own.__module__) for own in named} - {"acesim"}


class Identity:
    """Of the user's own rules, markets and Trader classes in some cases, as they are now.

    Attributes:
        digests: one for each of them.
        doubts: why the same digests may not mean the same results.
        readings: what each of them reaches.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self.readings = readings_of(kind for case in cases for kind in case.classes)
        self.digests = [_before_play.get(own.digest, own.digest) for own in self.readings.values()]
        doubts = [doubt for kind, own in self.readings.items() for doubt in _doubts(kind, own)]
        self.doubts = list(dict.fromkeys([*doubts, *_files_in_keys(cases)]))

    def of_traders(self, case: Case) -> str:
        """Which trader has which class, by its place in `digests`: two classes may share a name."""
        if case.trader_classes is None:
            return ""
        places = {kind: place for place, kind in enumerate(self.readings)}
        return str([places.get(kind) for kind in case.trader_classes.by_trader.values()])

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Around anything that runs the code, which may fill a cache or count its calls."""
        try:
            yield
        finally:
            after = readings_of(self.readings).values()
            for before, now in zip(self.digests, after, strict=True):
                if now.digest != before:
                    _before_play[now.digest] = before


def _doubts(kind: type, reading: Reading) -> Iterator[str]:
    yield from reading.doubts
    if reading.digest in _before_play:
        yield f"{kind.__name__} has changed a global or a class attribute while it played"
    for wrapper in reading.wrappers:
        digest = Reading(wrapper, _packages(kind)).digest
        if _first_seen.setdefault(id(wrapper), (wrapper, digest))[1] != digest:
            yield f"{wrapper.__name__} may remember values that have changed since"


def _files_in_keys(cases: Sequence[Case]) -> Iterator[str]:
    for case in cases:
        for kind, keys in [(case.market_type, case.market_parameters), *case.rules.values()]:
            for _, value in () if is_built_in(kind.__module__) else keys:
                if what := outside_in(value):
                    yield f"{kind.__name__} is given {what}"
