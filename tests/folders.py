"""What the tests of result folders share."""

import warnings
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from support import auction

from acesim.runner.job import Job
from acesim.storage.piece_files import PieceFiles

TABLES = ("summary", "endings", "runs", "traders", "series", "trader_series", "learned")
TABLES += ("greedy_play", "price_duration", "gains", "trends")


def small(runs=2, cases=2):
    """With learners and a series, so that a folder has every kind of file."""
    top = {"sweep": {"market.k": [case / cases for case in range(cases)]}}
    asks, bids = [(100, 10), (100, 30)], [({"values": [50, 150]}, 100)]
    return auction(asks, bids, "roth-erev", rounds=8, runs=runs, top=top, offers=3, span=4)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def table_of(results, name):
    """No attribute gives `trends`."""
    return results.of_case(name, 0) if name == "trends" else getattr(results, name)


def assert_same(one, other, names=TABLES):
    for name in names:
        if name == "price_duration" and not (hasattr(one, name) or hasattr(other, name)):
            continue  # only an auction has it
        pd.testing.assert_frame_equal(table_of(one, name), table_of(other, name), check_exact=True)


@contextmanager
def said():
    """Gives a list that ends up with the words of every warning."""
    words = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield words
        finally:
            words += [str(own.message) for own in caught if own.category is UserWarning]


def stop_after_one_piece(scenario, out):
    keep = PieceFiles.keep

    def stop(*given):
        keep(*given)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PieceFiles, "keep", stop)
        with pytest.raises(KeyboardInterrupt):
            Job(scenario).run(out)
