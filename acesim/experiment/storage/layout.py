"""The names in a result folder."""

MANIFEST, REPORT, CLAIMS, FAILURES = "manifest.json", "report.html", "claims.csv", "failures.csv"
FIGURES, CAPTIONS = "figures", "captions.csv"
INPUT_SERIES = "input_series.parquet"
# Not hidden, so that it comes along when the folder's files are copied.
RECORDS = "_acesim"
UNFINISHED, LOCK = ".unfinished", ".lock"
PIECES, NEW_TABLES = f"{UNFINISHED}/pieces", f"{UNFINISHED}/tables"
# These, and what a file manager leaves in any folder that it has shown, do not make it someone's.
LITTER = (RECORDS, UNFINISHED, LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")

PLAYED_TABLES = (
    *("runs", "traders", "series", "trader_series", "learned", "greedy_play", "price_duration"),
    *("gains", "trends"),
)
SUMMED_TABLES = ("summary", "endings")
TABLES = (*PLAYED_TABLES, *SUMMED_TABLES)
ALSO_AS_CSV = ("runs", "traders", *SUMMED_TABLES)
WITH_SWEPT_KEYS = ("runs", *SUMMED_TABLES)


def file_of(table: str) -> str:
    return f"{table}.parquet"
