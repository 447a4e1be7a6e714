"""Nicolaisen, Petrov and Tesfatsion (2001): market power and efficiency under learning."""

from dataclasses import replace
from pathlib import Path

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section
from acesim.results.results import Results
from acesim.scenario.shipped import DATA
from acesim.studies.npt_cells import Cell, Cells, layout
from acesim.studies.npt_figures import gaps, read_figures, side_by_side
from acesim.studies.npt_grids import grids
from acesim.studies.study import Claim, Reproduction, Study

PUBLISHED = "published: Nicolaisen, Petrov and Tesfatsion, 2001"
INDEPENDENT_FIGURES = DATA / "npt_independent.csv"
STANDARD_ERRORS_ALLOWED = 4
# In some cells nearly all the spread comes from one run in a hundred or fewer.
RUNS_FOR_A_FAIR_COMPARISON = 400

TERMS = (
    "A cell is one market under one set of learning parameters. RCON, its relative concentration, "
    "is sellers per buyer. RCAP, its relative capacity, is the buyers' total capacity over the "
    "sellers'. The original rule is Roth and Erev's; the modified rule also learns from a profit "
    "of zero."
)

ASSUMPTIONS = [
    "The claims come from the paper's abstract and Tesfatsion's summary of it in her lecture "
    "notes. Its tables were not available, so no figure here is one of the paper's own.",
    "The values, costs, cells and the best-fit and calibrated-long learning parameters agree with "
    "the replication in Steve Phelps's JASA simulator.",
    "Assumed: offers that span 40, a bid floor of 0, the 10,000 rounds of calibrated-long, and the "
    "whole of calibrated-short.",
]


class Npt(Study):
    name = "npt"
    title = "Nicolaisen, Petrov and Tesfatsion (2001): learning in an electricity double auction"
    scenario_name = "npt"

    def __init__(self, against: Path | None = None) -> None:
        self.against = against
        self.figures = [] if against is None else read_figures(against, self._known_cells())

    def _known_cells(self) -> list[Cell]:
        return [Cell(*map(case.labels.get, Cell._fields)) for case in self.scenario().cases]  # type: ignore[arg-type]

    def assess(self, results: Results) -> Reproduction:
        cells = Cells(results.runs)
        claims = [
            modified_is_efficient(cells),
            original_is_less_efficient(cells, PUBLISHED),
            *original_fails_when_calibrated(cells),
            structure_predicts_power(cells, results),
        ]
        agreement, notes = agrees_with_independent_figures(cells), []
        if results.manifest["runs"] >= RUNS_FOR_A_FAIR_COMPARISON:
            claims.append(agreement)
        else:
            notes.append(
                f"Against a separate program of our own: {agreement.measured}. That is judged as "
                f"a claim from --runs {RUNS_FOR_A_FAIR_COMPARISON}, since rare runs make most of "
                "the spread in some cells."
            )
        sections = [layout(results, cells), Section("Assumptions", ASSUMPTIONS + notes)]
        return self._reproduction(results, cells, claims, sections, power_in_words(cells, results))

    def _reproduction(
        self,
        results: Results,
        cells: Cells,
        claims: list[Claim],
        sections: list[Section],
        *more: str,
    ) -> Reproduction:
        sections[0] = replace(sections[0], drawings=grids(cells))
        if self.against is not None:
            sections.insert(1, side_by_side(self.figures, cells, self.against.name))
        answer = [efficiency_in_words(cells), *more]
        return Reproduction(results, claims, sections, cells.centre_cases(), (), answer, [TERMS])


def efficiency_in_words(cells: Cells) -> str:
    def span(rule: str) -> str:
        found = sorted(cells.estimate(cell) for cell in cells.under(rule))
        return " to ".join(f"{with_margin(x.mean, x.margin, 1)}%" for x in (found[0], found[-1]))

    return (
        f"Over {len(cells.under('modified'))} combinations of market and learning parameters, "
        f"efficiency ranges from {span('modified')} under the modified Roth-Erev learning "
        f"rule, and from {span('original')} under the original one."
    )


def _named(heading: str, cells: list[str]) -> str:
    return f"\n{heading}: {'; '.join(cells)}" if cells else ""


def modified_is_efficient(cells: Cells) -> Claim:
    means = {cell: cells.estimate(cell).mean for cell in cells.under("modified")}
    below = [f"{cell} ({mean:.1f})" for cell, mean in means.items() if not mean >= 90]
    return Claim(
        "Under the modified Roth-Erev rule, efficiency is typically 90% or more",
        PUBLISHED,
        f"at least 90 in most of the {len(means)} cells",
        f"in {len(means) - len(below)} of {len(means)}" + _named("Below", below),
        len(below) < len(means) / 2,
    )


def original_is_less_efficient(cells: Cells, source: str) -> Claim:
    shortfalls = {
        cell: cells.estimate(cell._replace(rule="modified")).mean - cells.estimate(cell).mean
        for cell in cells.under("original")
    }
    others = [str(cell) for cell, shortfall in shortfalls.items() if not shortfall > 0]
    return Claim(
        "Under the original Roth-Erev rule, efficiency is lower",
        source,
        f"a lower mean in all {len(shortfalls)} cells",
        f"in {len(shortfalls) - len(others)}, by {min(shortfalls.values()):.1f} to "
        f"{max(shortfalls.values()):.1f} points" + _named("Not lower", others),
        not others,
    )


def original_fails_when_calibrated(cells: Cells) -> list[Claim]:
    calibrated = [c for c in cells.under("original") if c.parameter_set.startswith("calibrated")]
    means = {cell: cells.estimate(cell).mean for cell in calibrated}
    highest, lowest = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
    return [
        Claim(
            "With calibrated parameters, the original rule's efficiency is much lower",
            PUBLISHED,
            f"under 45 in all {len(means)} cells",
            f"at most {means[highest]:.1f} ({highest})",
            means[highest] < 45,
        ),
        Claim(
            "The original rule's efficiency can be as low as about 20%",
            PUBLISHED,
            "under 25 in some cell",
            f"down to {means[lowest]:.1f} ({lowest})",
            means[lowest] < 25,
        ),
    ]


def _signs_of_power(cells: Cells, results: Results) -> tuple[int, list[str], list[str]]:
    """How many cells have the structural sign; those with the other; and those too close to 0."""
    agreeing, opposed, undecided = 0, [], []
    for cell in cells.under("modified"):
        theory = results.manifest["cases"][cells.case(cell)]["benchmarks"]
        structural = theory["structural_seller_power"] - theory["structural_buyer_power"]
        lead = Estimate.of(cells[cell]["seller_market_power"] - cells[cell]["buyer_market_power"])
        if not abs(lead.mean) > lead.margin:
            undecided.append(str(cell))
        elif lead.mean * structural > 0:
            agreeing += 1
        else:
            opposed.append(str(cell))
    return agreeing, opposed, undecided


def power_in_words(cells: Cells, results: Results) -> str:
    agreeing, opposed, undecided = _signs_of_power(cells, results)
    return (
        f"Under the modified rule, the side that market structure favours has more market power in "
        f"{agreeing} of them, and the other side in {len(opposed) or 'none'}."
        + f" In {len(undecided)} the runs cannot tell."
        * bool(undecided)
    )


def structure_predicts_power(cells: Cells, results: Results) -> Claim:
    """A cell whose interval takes in 0 counts neither way, but some cell must count."""
    agreeing, opposed, undecided = _signs_of_power(cells, results)
    return Claim(
        "Market structure, not the learning parameters, predicts which side has more market power",
        PUBLISHED,
        "under the modified rule, sellers' power less buyers' has the structural sign wherever its "
        "95% interval is clear of 0",
        f"the structural sign in {agreeing}, the other in {len(opposed)}"
        + _named("The other sign", opposed)
        + _named("Within its error, so counted neither way", undecided),
        agreeing > 0 and not opposed,
    )


def agrees_with_independent_figures(cells: Cells) -> Claim:
    found = [abs(gap) for _, gap in gaps(read_figures(INDEPENDENT_FIGURES, list(cells)), cells)]
    close = sum(gap <= STANDARD_ERRORS_ALLOWED for gap in found)
    return Claim(
        "Efficiency and market power agree with a separate program of our own",
        "independent",
        f"every figure within {STANDARD_ERRORS_ALLOWED} combined standard errors",
        f"{close} of {len(found)} figures lie within {STANDARD_ERRORS_ALLOWED} combined standard "
        f"errors, and the widest gap is {max(found):.1f}"
        if found
        else "one run has no standard error",
        0 < close == len(found),
    )
