"""Results as tables of text, for the page and the terminal alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from acesim.core.estimate import Estimate
from acesim.core.measures import Measure
from acesim.experiment.results import Results
from acesim.experiment.wording import MISSING, figure, with_margin
from acesim.report.figures import Drawing
from acesim.scenario.scenario import describe_labels

TRADERS_SHOWN, FAILURES_SHOWN, CASES_SHOWN = 20, 20, 200
MOST_TRADER_ROWS = 200_000


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # these are set to the left, and the figures after them to the right


@dataclass(frozen=True)
class Section:
    """Something that a study has to say."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)  # for the page, in place of the tables


def method_note(results: Results) -> str:
    runs, cases = results.manifest["runs"], results.manifest["cases"]
    windows = {case["scenario"]["average_last"] for case in cases}
    window = "rounds" if len(windows) > 1 else f"{max(windows):,} rounds"
    note = f"Mean of {runs:,} runs ± its 95% margin of error" if runs > 1 else "One run"
    return f"{note}, over the last {'round' if windows == {1} else window}."


def summary_table(
    results: Results, headlines_only: bool = False, most: int = CASES_SHOWN
) -> TextTable:
    """Measures down the side for one case; for a sweep, a row for each case."""
    summary, runs, cases = results.summary, results.manifest["runs"], results.manifest["cases"]
    stable, hidden = summary[summary["measure"] == "stable"], max(0, len(cases) - most)
    summary, cases = summary[summary["case"] < most], cases[:most]
    labels = {name: measure.label for name, measure in results.run_measures.items()}
    labels["last_round"] = "Last round"
    cells: dict[int, dict[str, str]] = {case["case"]: {} for case in cases}
    columns = ["case", "measure", "mean", "ci_high", "n"]
    for case, measure, mean, high, n in summary[columns].itertuples(index=False):
        shortfall = f" ({n} runs)" if 0 < n < runs else ""
        cells[case][measure] = (
            with_margin(mean, high - mean) + shortfall if cases[case]["runs"] else "failed"
        )
    note = method_note(results)
    if runs > 1 and (summary["sd"] == 0).any():
        note += " ± 0 means that these runs all agreed; a rarer outcome may still exist."
    if hidden:
        note += f" summary.csv has {hidden:,} more cases."
    if capped := round(((1 - stable["mean"]) * stable["n"]).sum()):
        note += f" {capped:,} run(s) hit the cap on rounds before they were stable."
    if any(MISSING in row.values() for row in cells.values()):
        note += " A dash marks a value that does not exist."
    measures = list(dict.fromkeys(summary["measure"]))
    if headlines_only:
        measures = [name for name, measure in results.run_measures.items() if measure.headline]
    if not cases[0]["labels"]:
        theories = cases[0]["references"]
        rows = [
            [labels.get(name, name), cells[0][name]]
            + [figure(theory.get(name.removeprefix("cycle_"), "")) for theory in theories.values()]
            for name in measures
        ]
        return TextTable("Results", ["Measure", "Simulated", *theories], rows, note)
    keys = list(cases[0]["labels"])
    rows = [
        [str(case["case"]), *map(figure, case["labels"].values())]
        + [cells[case["case"]][name] for name in measures]
        for case in cases
    ]
    header = ["Case", *keys, *(labels.get(name, name) for name in measures)]
    return TextTable("Results", header, rows, note, text_columns=1 + len(keys))


def trader_table(results: Results, case: int) -> TextTable | None:
    """Each trader's means across runs; of many traders, those with the most regret, if any."""
    count = len(results.manifest["cases"][case]["traders"]["trader"])
    if count > TRADERS_SHOWN and "regret" not in results.run_measures:
        return None
    runs = max(100, MOST_TRADER_ROWS // count)
    own = results.of_case("traders", case, runs)
    details = own.columns.drop(["case", "run", "trader", "side", "rule"])
    note = f"Of the first {runs:,} runs. " * (runs < results.manifest["runs"])
    if count > TRADERS_SHOWN:
        own = own[
            own["trader"].isin(own.groupby("trader")["regret"].mean().nlargest(TRADERS_SHOWN).index)
        ]
        note += f"The {TRADERS_SHOWN} of {count:,} with the most regret. traders.csv has them all."
    rows = []
    for names, own_runs in own.groupby(["trader", "rule"], sort=False):
        estimates = [Estimate.of(own_runs[detail]) for detail in details]
        rows.append([*names, *(with_margin(each.mean, each.margin) for each in estimates)])
    header = ["Trader", "Rule", *(Measure(detail).label for detail in details)]
    return TextTable("Traders, per round", header, rows, note, text_columns=2)


def failure_table(results: Results) -> TextTable:
    failed = [case for case in results.manifest["cases"] if "error" in case]
    rows = [
        [str(case["case"]), describe_labels(case["labels"]), case["error"].strip().splitlines()[-1]]
        for case in failed[:FAILURES_SHOWN]
    ]
    note = "failures.csv has each traceback. The same command tries these cases again."
    return TextTable("", ["Case", "", "Error"], rows, note, text_columns=3)


def learned_table(results: Results, case: int, rows: int = TRADERS_SHOWN) -> TextTable | None:
    """What the rules that can say so ended up with, in the first runs."""
    learned = results.of_case("learned", case).dropna(subset="description")
    if learned.empty:
        return None
    if learned["band"].any():
        learned = learned.assign(trader=learned["trader"] + ", band " + learned["band"].astype(str))
    shown = learned[["run", "trader", "description"]].head(rows).astype(str)
    note = "learned.parquet has more." if len(learned) > len(shown) else ""
    title = "What was learned" + f" in case {case}" * (len(results.cases) > 1)
    return TextTable(title, ["Run", "Trader", ""], shown.to_numpy().tolist(), note, 3)


def benchmark_table(benchmarks: Mapping[str, object], title: str = "Benchmarks") -> TextTable:
    rows = [[name, figure(value)] for name, value in benchmarks.items()]
    in_words = any(isinstance(value, list) for value in benchmarks.values())
    return TextTable(title, ["", ""], rows, text_columns=1 + in_words)


def transposed(table: TextTable) -> TextTable:
    header, *rows = map(list, zip(table.header, *table.rows, strict=True))
    return TextTable(table.title, header, rows, table.note)


def first_columns(table: TextTable, count: int) -> TextTable:
    return replace(table, header=table.header[:count], rows=[row[:count] for row in table.rows])


def with_keys_joined(table: TextTable) -> TextTable:
    """The swept keys in one column, which can wrap."""
    end = table.text_columns
    header, *rows = (
        [row[0], ", ".join(row[1:end]), *row[end:]] for row in (table.header, *table.rows)
    )
    return replace(table, header=header, rows=rows, text_columns=2)
