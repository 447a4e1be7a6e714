"""What there is to tell of single cases: their traders, benchmarks, learning and failures."""

from collections.abc import Mapping
from itertools import islice

from acesim.analysis.as_text import figure, with_margin
from acesim.base.estimate import Estimate
from acesim.core.measures import Measure
from acesim.report.text import TextTable
from acesim.results.results import Results
from acesim.scenario.scenario import describe_labels

TRADERS_SHOWN, FAILURES_SHOWN, PARTS_SHOWN = 20, 20, 40
MOST_TRADER_ROWS = 200_000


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
    return TextTable(
        results.unit_names(case).filled("Traders, per {time}"), header, rows, note, text_columns=2
    )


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
    """A benchmark of each trader or state gets a row for each."""
    rows, note = [], ""
    for name, value in benchmarks.items():
        parts = value if isinstance(value, dict) else {"": value}
        for key, own in islice(parts.items(), PARTS_SHOWN):
            rows.append([f"{name}, {key}" if key else name, figure(own)])
        if len(parts) > PARTS_SHOWN:
            note = f"Only the first {PARTS_SHOWN} of each. acesim equilibrium --json gives all."
    in_words = any(isinstance(value, list) for value in benchmarks.values())
    return TextTable(title, ["", ""], rows, note, text_columns=1 + in_words)
