"""What a case knows of the Mesa agents that play it, without importing Mesa."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from acesim.base.arrays import Array


class TraderClasses(Protocol):
    """A user's subclasses of `Trader`. They bring along the code that plays them."""

    @property
    def by_trader(self) -> Mapping[str, type]:
        """Each trader's class, by the trader's name."""

    def play(
        self, case: Any, runs: range, progress: Callable[[int], None] | None
    ) -> dict[str, dict[str, Array]]:
        """The tables of these runs."""
