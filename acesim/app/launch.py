"""What the page opens with. The command sets it, since Solara imports the page by name."""

from typing import NamedTuple

from acesim.scenario.scenario import Scenario

NPT = "electricity"


class Opening(NamedTuple):
    scenario: Scenario
    side_by_side: bool


OPENING: Opening
