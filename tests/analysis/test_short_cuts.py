"""The quick ways to a table or an estimate give exactly what the plain ways do."""

import numpy as np
import pandas as pd
import pytest

from acesim.analysis.frames import frame_of, frames_of
from acesim.analysis.row_estimates import estimates_of
from acesim.analysis.wrapping import FEW_ROWS, copy_of, text, wrapped
from acesim.base.estimate import Estimate


@pytest.mark.parametrize("runs", [1, 2, 9, 300])
def test_rows_are_estimated_as_each_would_be_alone(runs):
    samples = np.random.default_rng(0).normal(5, size=(runs, 6)).T
    samples[0], samples[1, 0], samples[2, -1], samples[3] = np.nan, np.nan, np.nan, 0.1
    np.testing.assert_array_equal(estimates_of(samples), list(map(Estimate.of, samples)))


@pytest.mark.parametrize("rows", [1, 3, FEW_ROWS + 1])
@pytest.mark.parametrize("other", [True, np.datetime64("2024-01-01T00:00:00"), "word"])
def test_wrapped_arrays_are_the_frame_that_pandas_makes(rows, other):
    numbers = {"a": np.arange(rows), "b": np.ones(rows), "c": np.arange(rows) + 1}
    columns = numbers | {"d": np.full(rows, other), "e": np.zeros(rows)}
    table = wrapped(columns | {"name": text(["x"] * rows)})
    changed = copy_of(table)
    changed.loc[0, ["b", "name"]] = 7.0, "y"
    pd.testing.assert_frame_equal(table, pd.DataFrame(columns | {"name": ["x"] * rows}))
    assert rows <= FEW_ROWS or np.shares_memory(table["b"].to_numpy(), numbers["b"])


def test_parts_with_other_traders_or_columns_are_joined_as_their_frames_would_be():
    def part(case, names, **more):
        rows = {"run": np.zeros(len(names), int), "trader": np.arange(len(names))[::-1]}
        return rows | more, {"case": case, "traders": {"trader": names}}

    parts = [part(0, ["a", "b"]), part(1, ["c"]), part(2, ["d", "e"]), part(3, ["f"], x=np.ones(1))]
    frames = frames_of("gains", parts)
    assert len(frames) == 2
    apart = pd.concat([frame_of("gains", *own) for own in parts], ignore_index=True)
    pd.testing.assert_frame_equal(pd.concat(frames, ignore_index=True), apart)
