"""Pentapalli (2008): the two Roth-Erev rules keep their order under uniform pricing."""

from collections.abc import Mapping
from typing import Any, ClassVar

from acesim.report.text import Section
from acesim.results.results import Results
from acesim.studies.npt import ASSUMPTIONS, Npt, original_is_less_efficient
from acesim.studies.npt_cells import Cells, layout
from acesim.studies.study import Reproduction

SCOPE = (
    "Only the direction of Pentapalli's result is checked. It is checked on the cells and "
    "parameters of the npt study, with uniform pricing at k = ½, not on the thesis's own markets."
)


class Pentapalli(Npt):
    name = "pentapalli"
    title = "Pentapalli (2008): modified Roth-Erev is the more efficient under uniform pricing too"
    overrides: ClassVar[Mapping[str, Any]] = {
        "market.pricing": "uniform",
        "description": "Does modified Roth-Erev stay the more efficient under uniform pricing?",
    }

    def assess(self, results: Results) -> Reproduction:
        cells = Cells(results.runs)
        claim = original_is_less_efficient(cells, "published: Pentapalli, M.S. thesis, 2008")
        sections = [layout(results, cells), Section("Assumptions", [SCOPE, *ASSUMPTIONS[1:]])]
        return self._reproduction(results, cells, [claim], sections)
