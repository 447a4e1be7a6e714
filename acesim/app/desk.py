"""What one tab of the browser has set, and what is being played of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from acesim.app.setup import Path, Setup
from acesim.app.shocks import is_of_the_market, struck
from acesim.base.errors import InputError
from acesim.scenario.scenario import Scenario

Change = Callable[[Setup], Setup]
Edit = Callable[[Change, Path], None]
"""Makes a change, from a field, to the latest settings: an older handler may not hold those."""
AS_A_SHOCK = 'To make this change, choose "restarts the run".'


@dataclass(frozen=True, eq=False)
class Desk:
    """Invalid settings stay in their fields, and the last valid ones stay in play.

    Attributes:
        shown, valid: what the fields show, and the last of that which was valid.
        start, spec: the run at round 0 with its shocks as events, and that as a scenario.
        first_round: the round to which play goes at once, since it had got there before a shock.
        shocks: those struck so far, each with its round and its changes by dotted key.
        has_entrants: whether a shock has added traders, with whom the run was played again.
        problem, at_fault: why `shown` is invalid, and the field that was last edited.
        others: the settings of the scenarios that were open before, by name.
    """

    shown: Setup
    valid: Setup
    start: Setup
    spec: Scenario
    first_round: int = 0
    strikes: bool = False  # whether a change to the market is a shock
    shocks: tuple[tuple[int, Mapping[str, object]], ...] = ()
    has_entrants: bool = False
    problem: str = ""
    at_fault: Path = ()
    others: Mapping[str, Setup] = field(default_factory=dict)

    @classmethod
    def of(cls, setup: Setup) -> "Desk":
        return cls(setup, setup, setup, setup.scenario())

    def problem_at(self, path: Path) -> str:
        return self.problem if path == self.at_fault else ""

    def restarted(self) -> "Desk":
        """From the settings as they now are, so with every shock in force from the start."""
        spec = self.valid.scenario()
        return replace(
            self, start=self.valid, spec=spec, first_round=0, shocks=(), has_entrants=False
        )

    def edited(self, change: Change, round: int, path: Path = ()) -> "Desk":
        """`round` is the last one played."""
        desk, advice = replace(self, problem="", at_fault=path), []
        try:
            desk = replace(desk, shown=(shown := change(self.shown)))
            if shown.source is not self.shown.source:
                desk = replace(desk, others={**self.others, self.shown.source.name: self.valid})
            restarted = replace(desk, valid=shown).restarted()
            if not (self.strikes and round and is_of_the_market(self.valid, shown)):
                return desk if shown == self.valid else restarted
            advice = [AS_A_SHOCK]
            start, changes = struck(self.start, self.valid, shown, round + 1)
            if changes:
                shocks = (*self.shocks, (round + 1, changes))
                desk = replace(desk, start=start, spec=(spec := start.scenario()), shocks=shocks)
                if len(spec.cases[0].units) > len(self.spec.cases[0].units):
                    desk = replace(desk, has_entrants=True)
            return replace(desk, valid=shown, first_round=round)
        except InputError as error:
            return replace(desk, problem="\n".join([*map(str, error.faults), *advice]))
