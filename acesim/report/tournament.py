"""A tournament as text."""

from acesim.experiment.results import Results
from acesim.experiment.wording import MISSING, with_margin
from acesim.report.summary import method_note
from acesim.report.text import TextTable
from acesim.scenario.scenario import describe_labels


def tournament_tables(results: Results, case: int) -> list[TextTable]:
    """The ranking, and the matches."""
    ranking, matches, shares = (
        table[table["case"] == case] for table in (results.ranking, results.matches, results.shares)
    )
    last = shares[shares["generation"] == shares["generation"].max()].set_index("entry")["share"]
    rows = [
        [str(row.rank), row.entry, with_margin(row.mean, row.ci_high - row.mean)]
        + ([f"{last[row.entry]:.1%}"] if len(last) else [])
        for row in ranking.itertuples()
    ]
    header = ["Rank", "Entry", "Score per round"]
    header += [f"Share in generation {shares['generation'].max():,}"] * bool(len(last))
    which = describe_labels(results.manifest["cases"][case]["labels"])
    title = f"Ranking, {which}" if which else "Ranking"
    names = list(ranking["entry"])
    scores = matches.pivot(index="entry", columns="opponent", values="mean").loc[names, names]
    cells = [
        [f"{place} {name}", *(MISSING if x != x else f"{x:.4g}" for x in scores.loc[name])]
        for place, name in enumerate(names, start=1)
    ]
    numbers = [str(place + 1) for place in range(len(names))]
    note = "What the entry of each row scores per round. matches.csv has the intervals."
    return [
        TextTable(title, header, rows, method_note(results), text_columns=2),
        TextTable("Matches", ["Against", *numbers], cells, note),
    ]
