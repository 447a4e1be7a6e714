"""What there is to tell of single cases: their traders, benchmarks, learning and failures."""

from collections.abc import Mapping
from itertools import compress, islice

from acesim.analysis.as_text import figure, labels_in_words, measured, with_margin
from acesim.base.estimate import Estimate
from acesim.base.words import capitalised, key_in_words
from acesim.core.measures import Measure
from acesim.report.text import TextTable
from acesim.results.results import Results

TRADERS_SHOWN, FAILURES_SHOWN, PARTS_SHOWN = 20, 20, 40
MOST_TRADER_ROWS = 200_000
LONG_NUMBER = r"(?<== )-?\d+\.\d{7,}\b"  # a point of a grid, as in "quantity = 14.80314961"


def trader_table(results: Results, case: int) -> TextTable | None:
    """Each trader's means across runs, the learners first.

    Of many traders, the learners if they are few, or else those with the most regret, if any.
    """
    entry = results.manifest["cases"][case]
    names = entry["traders"]["trader"]
    learners = list(compress(names, entry["learners"]))
    count, are_few = len(names), 0 < len(learners) <= TRADERS_SHOWN
    if count > TRADERS_SHOWN and not are_few and "regret" not in results.run_measures:
        return None
    runs = max(100, MOST_TRADER_ROWS // count)
    own = results.of_case("traders", case, runs)
    details = own.columns.drop(["case", "run", "trader", "side", "rule"])
    note = f"Of the first {runs:,} runs. " * (runs < results.manifest["runs"])
    shown = list(dict.fromkeys([*learners, *names]))
    if count > TRADERS_SHOWN and are_few:
        shown = learners
        note += f"The {len(shown)} of {count:,} that learn. traders.csv has them all."
    elif count > TRADERS_SHOWN:
        regrets = own[own["trader"].isin(learners or names)].groupby("trader")["regret"].mean()
        shown = list(regrets.nlargest(TRADERS_SHOWN).index)
        note += f"The {TRADERS_SHOWN} of {count:,} with the most regret. traders.csv has them all."
    if results.manifest["runs"] > 1:
        note = f"Any margin here is from the spread of the runs alone. {note}".strip()
    rows, own = [], own[own["trader"].isin(shown)]
    for name in shown:
        own_runs = own[own["trader"] == name]
        estimates = [Estimate.of(own_runs[detail]) for detail in details]
        cells = (with_margin(each.mean, each.margin) for each in estimates)
        rows.append([name, *own_runs["rule"].head(1), *cells])
    header = ["Trader", "Rule", *(Measure(detail).label for detail in details)]
    return TextTable(
        results.unit_names(case).filled("Traders, per {time}"), header, rows, note, text_columns=2
    )


def failure_table(results: Results) -> TextTable:
    failed = [case for case in results.manifest["cases"] if "error" in case]
    rows = [
        [str(case["case"]), labels_in_words(case["labels"]), case["error"].strip().splitlines()[-1]]
        for case in failed[:FAILURES_SHOWN]
    ]
    note = "failures.csv has each traceback. The same command tries these cases again."
    return TextTable("", ["Case", "Setting", "Error"], rows, note, text_columns=3)


def learned_table(results: Results, case: int, rows: int = TRADERS_SHOWN) -> TextTable | None:
    """What the rules that can say so ended up with, in the first runs."""
    learned = results.of_case("learned", case).dropna(subset="description")
    if learned.empty:
        return None
    if learned["band"].any():
        learned = learned.assign(trader=learned["trader"] + ", band " + learned["band"].astype(str))
    shown = learned[["run", "trader", "description"]].head(rows).astype(str)
    shown["description"] = shown["description"].str.replace(
        LONG_NUMBER, lambda found: figure(float(found[0])), regex=True
    )
    note = "learned.parquet has more." if len(learned) > len(shown) else ""
    title = "What was learned" + f" in case {case}" * (len(results.cases) > 1)
    return TextTable(title, ["Run", "Trader", "Learned"], shown.to_numpy().tolist(), note, 3)


def benchmark_in_words(name: str) -> str:
    return capitalised(key_in_words(name)).replace(" nash", " Nash").replace("Hhi", "HHI")


def benchmark_table(benchmarks: Mapping[str, object], title: str = "Benchmarks") -> TextTable:
    """A benchmark of each trader or state gets a row for each."""
    rows, note = [], ""
    for name, value in benchmarks.items():
        parts = value if isinstance(value, dict) else {"": value}
        for key, own in islice(parts.items(), PARTS_SHOWN):
            rows.append([benchmark_in_words(name) + f", {key}" * bool(key), measured(own)])
        if len(parts) > PARTS_SHOWN:
            note = f"Only the first {PARTS_SHOWN} of each. acesim equilibrium --json gives all."
    in_words = any(isinstance(value, list) for value in benchmarks.values())
    return TextTable(title, ["", ""], rows, note, text_columns=1 + in_words)
