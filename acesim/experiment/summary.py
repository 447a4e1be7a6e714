"""The table `summary`."""

import pandas as pd

from acesim.core.estimate import Estimate


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and measure, from a table of `case`, `run` and the measures."""
    measures = runs.columns.drop(["case", "run"])
    values = runs[measures].to_numpy(float)
    rows = [
        (case, measure, *Estimate.of(sample))
        for case, own in runs.groupby("case").indices.items()
        for measure, sample in zip(measures, values[own].T, strict=True)
    ]
    return pd.DataFrame(rows, columns=["case", "measure", *Estimate._fields])
