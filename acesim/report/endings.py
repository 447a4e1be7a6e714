"""How the cases ended, as text."""

from typing import Any

from acesim.analysis.as_text import in_a_row, rounded
from acesim.analysis.endings import EQUILIBRIUM, MEANINGS, MUCH, NO_LEARNERS, UNKNOWN
from acesim.core.measures import INCOME
from acesim.report.text import Section, TextTable
from acesim.results.results import Results

CASES_SHOWN, VALUES_NAMED = 60, 12


def ending_section(results: Results) -> Section | None:
    """Each ending that occurs, with what to do about it. None if nobody learns in any case."""
    table = results.endings
    if (table["ending"] == NO_LEARNERS).all():
        return None
    rows = table.to_dict("records")
    if len(rows) == 1:
        meaning, _ = MEANINGS[ending := rows[0]["ending"]]
        words = (meaning, _left(results, rows[0]), rows[0]["advice"])
        return Section(f"How it ended: {ending}", [" ".join(filter(None, words))])
    paragraphs, every = [], "both cases" if len(rows) == 2 else f"all {len(rows):,} cases"
    for ending, (meaning, _) in MEANINGS.items():
        own = table[table["ending"] == ending]
        for advice, numbers in own.groupby("advice", sort=False)["case"]:
            cases = list(map(str, numbers))
            names = [results.case_name(case) for case in numbers.head(VALUES_NAMED + 1)]
            is_named = len(results.axes) <= 2 and len(names) * len(results.axes) <= VALUES_NAMED
            cases = [f"{a} ({b})" for a, b in zip(cases, names, strict=True)] if is_named else cases
            which = f"case{'s' * (len(cases) > 1)} {in_a_row(cases)}"
            which = every if len(cases) == len(rows) else which
            name = ending.replace("-", " ").capitalize()
            paragraphs.append(f"{name}, in {which}. {meaning} {advice}".strip())
    shown = [row for row in rows if row["ending"] not in (NO_LEARNERS, UNKNOWN)]
    cells = [
        [str(row["case"]), results.case_name(row["case"]), row["ending"], _left(results, row)]
        for row in shown[:CASES_SHOWN]
    ]
    note = "endings.csv has every case." * (len(shown) > CASES_SHOWN)
    tables = [
        TextTable(
            "", ["Case", "Setting", "Ending", "What is left to gain"], cells, note, text_columns=4
        )
    ]
    return Section("How the cases ended", paragraphs, tables if cells else [])


def _left(results: Results, row: dict[str, Any]) -> str:
    unit = results.unit_names(row["case"]).filled(INCOME)
    found = []
    if row["relative_gain"] >= 0.005:
        share = f"{row['relative_gain']:.0%} of what is at stake for it"
        found.append(f'"{row["learner"]}" could gain {rounded(row["gain"], 2)} {unit}, {share}.')
        if row["ending"] == EQUILIBRIUM and row["relative_gain"] > MUCH:
            found.append("That is much, but the runs cannot tell it from luck: raise runs.")
    elif row["ending"] == EQUILIBRIUM:
        found.append("No gain was found.")
    if name := row["drifting_measure"]:
        way = "rose" if row["drift"] > 0 else "fell"
        change = rounded(abs(row["drift"]), 2)
        found.append(f"{results.measures[name].words} last {way} by {change}.")
    return " ".join(found)
