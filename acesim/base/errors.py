"""The two kinds of error: bad input, and a rule or market that breaks its contract."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

FAULTS_SHOWN = 40
OPTIONS_SHOWN = 15


class Fault(NamedTuple):
    """One thing wrong with the input: where it is, and what would be right."""

    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if self.place else self.problem


class InputError(ValueError):
    """Input that cannot be used, with every fault found in it."""

    def __init__(self, faults: str | Iterable[Fault], source: str = "") -> None:
        self.faults = [Fault("", faults)] if isinstance(faults, str) else list(faults)
        self.source = source
        super().__init__(self.faults, source)

    def __str__(self) -> str:
        count = len(self.faults)
        if count == 1:
            return f"{self.source}: {self.faults[0]}" if self.source else str(self.faults[0])
        lines = [f"{self.source or 'The input'} has {count} faults:"]
        lines += [f"  {fault}" for fault in self.faults[:FAULTS_SHOWN]]
        if count > FAULTS_SHOWN:
            lines.append(f"  and {count - FAULTS_SHOWN} more")
        return "\n".join(lines)


class ContractError(RuntimeError):
    """A rule, market or agent did something that its contract does not allow."""


def listing(options: Iterable[str]) -> str:
    """The options in a line, cut short if there are many."""
    names = list(options)
    return ", ".join(names[:OPTIONS_SHOWN]) + (", ..." if len(names) > OPTIONS_SHOWN else "")


def suggestion(word: str, options: Iterable[str]) -> str:
    """The option that `word` is probably a slip for, or else all of them."""
    names = list(options)
    lower = {name.lower(): name for name in reversed(names)}
    close = difflib.get_close_matches(word.lower(), lower, n=1, cutoff=0.7)
    close = close or [
        own for own in reversed(lower) if len(word) > 2 and own.startswith(word.lower())
    ]
    if close:
        return f'did you mean "{lower[close[0]]}"?'
    return f"choose from: {listing(names)}" if names else "there are none to choose from"
