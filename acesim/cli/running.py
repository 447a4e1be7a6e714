"""`acesim run`."""

from dataclasses import replace
from pathlib import Path

from acesim.cli.playing import play, say_where
from acesim.cli.terminal import fits, say, show_notes, show_section, show_table
from acesim.report.contents import Contents
from acesim.report.figures import CASES_IN_DETAIL
from acesim.report.market_tables import leading_table, market_tables
from acesim.report.summary import summary_table
from acesim.report.tables import failure_table, learned_table, trader_table
from acesim.report.text import Section, first_columns, transposed, with_keys_joined
from acesim.results.results import Results
from acesim.scenario.scenario import Scenario
from acesim.studies.reports import write_report

MOST_CASES_ACROSS, MOST_CASES_DOWN = 8, 60
FEWEST_MEASURES = 4  # the ending is one
MOST_ENDINGS = 20
LEARNERS_SHOWN = 4


def run_scenario(
    scenario: Scenario, out: Path | None, workers: int | None, scheduler: str | None, report: bool
) -> bool:
    """Returns whether every case was played."""
    results, folder = play(scenario, out, workers, scheduler)
    if scenario.description:
        say(scenario.description, "bold")
        say()
    if leading := leading_table(results):
        _show_market_tables(results, leading.name)
    elif not scenario.sampled:
        _show_summary(results)
    else:
        say(f"summary.csv has the {len(scenario.cases):,} cases.\n", "dim")
    shows_regret = len(scenario.cases) == 1 and scenario.cases[0].regret
    if shows_regret and (table := trader_table(results, 0)):
        show_table(table)
    for case in range(len(scenario.cases) if len(scenario.cases) <= CASES_IN_DETAIL else 0):
        if table := learned_table(results, case, LEARNERS_SHOWN):
            show_table(table)
    contents = Contents(results)
    if contents.sensitivity:
        show_section(replace(contents.sensitivity, paragraphs=[]))
    if endings := contents.endings:
        show_section(endings if len(results.cases) <= MOST_ENDINGS else replace(endings, tables=[]))
    show_section(Section("Answer", contents.answer))
    show_notes(results.notes)
    if report and results.folder is not None:
        write_report(results)
    if results.missing:
        say(results.missing, "bold red")
        show_table(failure_table(results))
    say_where(results, folder, report)
    return not results.missing


def _show_summary(results: Results) -> None:
    """The fullest form of the table that the terminal has room for."""
    whole = summary_table(results, most=MOST_CASES_DOWN)
    keys = whole.text_columns - 1
    forms = (
        [transposed(whole), whole] if keys and len(results.cases) < MOST_CASES_ACROSS else [whole]
    )
    complete = len(forms)
    if keys:
        brief = summary_table(results, headlines_only=True, most=MOST_CASES_DOWN)
        widths = range(len(brief.header) - 1, keys + FEWEST_MEASURES, -1)
        forms += [brief, *(first_columns(brief, width) for width in widths)]
        forms.append(with_keys_joined(forms[-1]))
    chosen = next((place for place, form in enumerate(forms) if fits(form)), len(forms) - 1)
    show_table(forms[chosen])
    if chosen >= complete:
        say("summary.csv has every measure.\n", "dim")


def _show_market_tables(results: Results, leading: str) -> None:
    """The first of each case; of a single case, also the others that fit."""
    for case in results.table(leading)["case"].unique()[:MOST_CASES_ACROSS]:
        for place, table in enumerate(market_tables(results, case)):
            if not place or (len(results.cases) == 1 and fits(table)):
                show_table(table)
    if len(results.cases) > MOST_CASES_ACROSS:
        say(f"{leading}.csv has every case.", "dim")
