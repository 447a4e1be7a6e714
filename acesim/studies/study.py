"""What every study is made of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from acesim.analysis.as_text import with_margin
from acesim.base.errors import ContractError, InputError
from acesim.base.estimate import Estimate
from acesim.report.contents import Contents
from acesim.report.text import Section, TextTable
from acesim.results.results import Results
from acesim.scenario.files import load
from acesim.scenario.scenario import Scenario
from acesim.scenario.shipped import shipped_scenarios
from acesim.storage.layout import CLAIMS
from acesim.storage.spreadsheet import csv_text
from acesim.storage.views import edition_of, publish_texts

STANDARD_ERRORS_ALLOWED = 3


class Claim(NamedTuple):
    claim: str
    source: str  # begins with "published", "worked" or "independent"
    expected: str
    measured: str
    holds: bool


class Expected(NamedTuple):
    """Others' mean and standard deviation, over so many runs."""

    mean: float
    sd: float
    runs: int


def agrees(claim: str, source: str, ours: Estimate, theirs: Expected) -> Claim:
    """With their spread for both, so that a wild sample of ours cannot widen its own allowance."""
    error = theirs.sd * math.sqrt(1 / theirs.runs + 1 / max(ours.n, 1))
    gap = abs(ours.mean - theirs.mean) / error
    return Claim(
        claim,
        source,
        f"{theirs.mean} (sd {theirs.sd}), within {STANDARD_ERRORS_ALLOWED} standard errors",
        f"{with_margin(ours.mean, ours.margin, 3)} (sd {ours.sd:.3f}); "
        f"{gap:.1f} standard errors apart",
        gap <= STANDARD_ERRORS_ALLOWED,
    )


def verdict_on(claims: list[Claim], misses: Sequence[str]) -> Section:
    failed = sum(not claim.holds for claim in claims)
    count = len(claims)
    sentence = f"{failed} of {count} claims failed." if failed else "Every claim holds."
    rows = [
        [f"{c.claim}\n({c.source})", c.expected, c.measured, "yes" if c.holds else "NO"]
        for c in claims
    ]
    table = TextTable("", ["Claim", "Expected", "Measured", "Holds"], rows, text_columns=4)
    return Section("Claims", [sentence, *misses], [table])


@dataclass(frozen=True)
class Reproduction:
    """A study's results, and the verdict on its claims."""

    results: Results
    checks: list[Claim]
    sections: list[Section]
    cases_drawn: list[int]
    misses: Sequence[str] = ()  # published figures that are not reproduced, and so not claimed
    answer: Sequence[str] = ()  # to the question, where the scenario's usual one does not give it
    terms: Sequence[str] = ()  # what a reader of the claims must know first

    @property
    def claims(self) -> pd.DataFrame:
        return pd.DataFrame(self.checks)

    @property
    def holds(self) -> bool:
        return all(claim.holds for claim in self.checks)

    @property
    def verdict(self) -> Section:
        return verdict_on(self.checks, [*self.misses, *self.terms])

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.results, [self.verdict, *self.sections], self.cases_drawn, self.answer)

    def save(self) -> None:
        """Add claims.csv and report.html to the results' folder, if they have one."""
        folder = self.results.folder
        if folder is not None:
            from acesim.report.page import write_page  # Matplotlib is slow to import

            edition = edition_of(self.results.manifest)
            publish_texts(folder, CLAIMS, {CLAIMS: csv_text(self.claims)}, edition)
            write_page(self.contents)


class Study(ABC):
    """A shipped scenario, and the checks that are made on its results."""

    name: ClassVar[str]
    title: ClassVar[str]
    scenario_name: ClassVar[str]
    overrides: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, against: Path | None = None) -> None:
        if against is not None:
            raise InputError(f'the study "{self.name}" takes no table of figures')

    def scenario(self, runs: int | None = None) -> Scenario:
        overrides = {**self.overrides, **({} if runs is None else {"runs": runs})}
        scenario = load(shipped_scenarios()[self.scenario_name], overrides)
        scenario.name = self.name
        return scenario

    def conclude(self, results: Results) -> Reproduction:
        """Check the claims, and store the verdict with the results."""
        if results.missing:  # no claim can be judged without a case
            raise ContractError(f"{results.missing}\n{results.failures['error'][0]}")
        reproduction = self.assess(results)
        reproduction.save()
        return reproduction

    @abstractmethod
    def assess(self, results: Results) -> Reproduction:
        """Check the claims."""
