"""What a report says, apart from how its page is laid out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from acesim.analysis.as_run import scenario_as_run
from acesim.analysis.as_text import labels_in_words
from acesim.analysis.comparison import usual_measure
from acesim.report.answer import answer
from acesim.report.comparison import usual_comparison
from acesim.report.endings import ending_section
from acesim.report.figures import CASES_IN_DETAIL, telling_cases
from acesim.report.market_tables import leading_table, market_tables
from acesim.report.methods import Methods, methods_of
from acesim.report.sensitivity import sensitivity_section
from acesim.report.summary import agreement_note, side_by_side, summary_table, theory_table
from acesim.report.tables import benchmark_table, failure_table, learned_table, trader_table
from acesim.report.text import Section, TextTable, without_columns
from acesim.results.results import Results

CASES_SIDE_BY_SIDE = 4
CASES_DESCRIBED = 20


@dataclass(frozen=True)
class Contents:
    """The text and tables of a report, for a paper. `acesim.write_up` gives it.

    Attributes:
        answer: the sentences that answer the scenario's question.
        methods: what was run, with its sources. It has `latex()` and `markdown()`, and prints.
        tables: every table by its title. Each has `latex()` and `markdown()`.
        scenario: what was run, as TOML that needs no other file and gives the same numbers.
    """

    results: Results
    # A study gives its own sections, the cases that are worth describing, and perhaps an answer.
    sections: Sequence[Section] = ()
    chosen_cases: Sequence[int] | None = None
    own_answer: Sequence[str] = ()

    @cached_property
    def answer(self) -> list[str]:
        found = [*self.own_answer] or answer(self.results, self.comparison)
        return found + (self.sensitivity.paragraphs if self.sensitivity else [])

    @property
    def notes(self) -> list[str]:
        """What a reader of the answer must know."""
        summary = self.results.summary
        told = summary[summary["measure"] == usual_measure(self.results)]
        is_of_cases = len(self.results.cases) > 1 and not leading_table(self.results)
        return [*(agreement_note(told) if is_of_cases else ()), *self.results.notes]

    @cached_property
    def methods(self) -> Methods:
        return methods_of(self.results.manifest)

    @property
    def scenario(self) -> str:
        return scenario_as_run(self.results.manifest)

    @cached_property
    def tables(self) -> dict[str, TextTable]:
        found = [self.failures, *self.summaries]
        for section in (self.comparison, self.endings, self.sensitivity, *self.sections):
            found += section.titled_tables if section else []
        found += [own for case in self.described for own in self.of_case(case)]
        return {own.title: own for own in (*found, self.glossary) if own.rows}

    @cached_property
    def cases(self) -> list[int]:
        entries = self.results.manifest["cases"]
        chosen = range(len(entries)) if self.chosen_cases is None else self.chosen_cases
        return [case for case in chosen if entries[case]["runs"]]

    @cached_property
    def in_detail(self) -> list[int]:
        """The cases whose first run is drawn. One more than usual is better than one left out."""
        are_few = len(self.cases) <= CASES_IN_DETAIL + 1
        return self.cases if are_few else telling_cases(self.results, self.cases, CASES_IN_DETAIL)

    @property
    def described(self) -> list[int]:
        """Those, and the first of the others."""
        return sorted([*dict.fromkeys([*self.in_detail, *self.cases])][:CASES_DESCRIBED])

    @cached_property
    def comparison(self) -> Section | None:
        return None if self.own_answer else usual_comparison(self.results)

    @cached_property
    def endings(self) -> Section | None:
        return ending_section(self.results)

    @cached_property
    def sensitivity(self) -> Section | None:
        return sensitivity_section(self.results)

    @property
    def failures(self) -> TextTable:
        return replace(failure_table(self.results), title="Cases that failed")

    @cached_property
    def summaries(self) -> list[TextTable]:
        """The one to show comes first. A market's leading table takes the place of them all."""
        if leading_table(self.results):
            return []
        entries, whole = self.results.manifest["cases"], summary_table(self.results)
        if not entries[0]["labels"]:
            return [whole]
        theory = list(filter(None, [theory_table(self.results)]))
        theory += [self._benchmarks(0)] if self._shares_benchmarks else []
        if len(entries) <= CASES_SIDE_BY_SIDE:
            return [side_by_side(whole), *theory]
        headlines = summary_table(self.results, headlines_only=True)
        rest = replace(without_columns(whole, headlines.header), title="The other measures")
        return [headlines, *theory, *[rest] * (whole != headlines)]

    @cached_property
    def _shares_benchmarks(self) -> bool:
        """Whether the cases of a sweep do, so that one table serves them all."""
        entries = self.results.manifest["cases"]
        first = entries[0]
        is_swept = first["labels"] and not leading_table(self.results)
        keys = ((repr(own["benchmarks"]), bool(own["stretches"])) for own in entries)
        return bool(is_swept and first["benchmarks"]) and len(set(keys)) == 1

    def _benchmarks(self, case: int) -> TextTable:
        entry = self.results.manifest["cases"][case]
        title = "Benchmarks before any event" if entry["stretches"] else "Benchmarks"
        return benchmark_table(entry["benchmarks"], title)

    @property
    def glossary(self) -> TextTable:
        measures = () if leading_table(self.results) else self.results.run_measures.values()
        rows = [[own.label, own.help] for own in measures]
        return TextTable("Measures", ["Measure", "Meaning"], rows, text_columns=2)

    def of_case(self, case: int) -> Iterator[TextTable]:
        results, entry = self.results, self.results.manifest["cases"][case]
        tables = (
            None if leading_table(results) else trader_table(results, case),
            *market_tables(results, case),
            learned_table(results, case),
            None if self._shares_benchmarks else self._benchmarks(case),
        )
        labels = labels_in_words(entry["labels"])
        for own in (own for own in tables if own and own.rows):
            says_which = not labels or own.title.endswith((labels, f"case {case}"))
            yield own if says_which else replace(own, title=f"{own.title}, case {case}")
