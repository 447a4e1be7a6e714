"""The names in a result folder."""

from collections.abc import Iterable

FORMAT_VERSION = 2

MANIFEST, REPORT, CLAIMS = "manifest.json", "report.html", "claims.csv"
FIGURES, CAPTIONS = "figures", "captions.csv"
INPUT_SERIES = "input_series.parquet"
# Not hidden, so that it comes along when the folder's files are copied.
RECORDS = "_acesim"
UNFINISHED, LOCK = ".unfinished", ".lock"
PIECES, NEW_TABLES = f"{UNFINISHED}/pieces", f"{UNFINISHED}/tables"
# These, and what a file manager leaves in any folder that it has shown, do not make it someone's.
LITTER = (RECORDS, UNFINISHED, LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")

SUMMED_TABLES = ("summary", "endings")
ALSO_AS_CSV = ("runs", "traders", *SUMMED_TABLES)
WITH_SWEPT_KEYS = ("runs", *SUMMED_TABLES)


def file_of(table: str) -> str:
    return f"{table}.parquet"


def played_tables(files: Iterable[str]) -> list[str]:
    """The tables in these files that have rows for each run."""
    tables = (name.removesuffix(".parquet") for name in files if name != INPUT_SERIES)
    return [name for name in tables if name not in SUMMED_TABLES]
