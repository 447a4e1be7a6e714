"""Result folders: writing them without losing anything, and opening them."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from acesim.core.errors import InputError, listing
from acesim.experiment import standings
from acesim.experiment.frames import case_table, with_labels
from acesim.experiment.manifest import FORMAT_VERSION, Manifest
from acesim.experiment.results import Results
from acesim.experiment.spreadsheet import read_csv, write_csv
from acesim.experiment.summary import summarise

MANIFEST, REPORT, CLAIMS = "manifest.json", "report.html", "claims.csv"
FIGURES, CAPTIONS = "figures", "captions.csv"
PARQUET_TABLES = ("series", "trader_series", "learned", "greedy_play", "price_duration")
STAGING = ".unfinished-"
# What a file manager leaves in any folder that it has shown.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")

Frames = dict[str, pd.DataFrame]


def default_folder(manifest: Manifest) -> Path:
    return Path("results", f"{manifest['name']}-{manifest['hash'][:8]}")


def _read_manifest(folder: Path) -> Manifest | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and "format_version" in manifest else None


def stored_runs(folder: Path, manifest: Manifest) -> int:
    """How many runs of this scenario the folder holds. One that holds anything else is refused."""
    if not folder.exists():
        return 0
    if not folder.is_dir():
        raise InputError("is a file; results need a folder", str(folder))
    stored = _read_manifest(folder)
    if stored is not None and stored.get("hash") == manifest["hash"]:
        return int(stored["runs"]) if stored.get("complete") else 0
    names = sorted(path.name for path in folder.iterdir())
    others = [name for name in names if name not in LITTER and not name.startswith(STAGING)]
    if others:
        what = f"other files ({listing(others)})"
        what = "the results of another scenario, or of another version of it" if stored else what
        raise InputError(f"holds {what}; choose a new or empty folder", str(folder))
    return 0


def write_results(folder: Path, manifest: Manifest, pieces: Iterable[Frames]) -> None:
    """Write pieces as they come. Earlier results are replaced only once the new ones are whole."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=folder))
    except OSError as error:
        raise InputError(f"cannot be written to: {error.strerror}", str(folder)) from None
    try:
        _write_tables(staging, manifest, pieces)
        written = _results_in(staging, manifest)
        for name in standings.TABLES if written.is_a_tournament else ():
            write_csv(getattr(written, name), staging / f"{name}.csv")
        tables = list(staging.iterdir())
        # Another job may have finished here in the meantime.
        stored = stored_runs(folder, manifest)
        if stored > manifest["runs"]:
            raise InputError("has gained more runs from another job; they are kept", str(folder))
        _write_manifest(staging, folder, manifest | {"complete": False})
        if stored < manifest["runs"]:
            for outdated in (REPORT, CLAIMS):
                (folder / outdated).unlink(missing_ok=True)
            remove_figures(folder)
        for table in tables:
            table.replace(folder / table.name)
        _write_manifest(staging, folder, manifest | {"complete": True})
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def remove_figures(folder: Path) -> None:
    """Only those that the last report listed, so that a user's own files beside them stay."""
    captions = folder / FIGURES / CAPTIONS
    if captions.is_file():
        listed = set(read_csv(captions, ["file"])["file"])
        for path in list(captions.parent.iterdir()):
            if path == captions or (path.stem in listed and path.suffix in (".svg", ".png")):
                path.unlink()


def _write_manifest(staging: Path, folder: Path, manifest: Manifest) -> None:
    (staging / MANIFEST).write_text(json.dumps(manifest, indent=1, default=str), encoding="utf-8")
    (staging / MANIFEST).replace(folder / MANIFEST)


def _write_tables(folder: Path, manifest: Manifest, pieces: Iterable[Frames]) -> None:
    writers: dict[str, pq.ParquetWriter] = {}
    runs = []
    try:
        for frames in pieces:
            runs.append(frames["runs"])
            write_csv(frames["traders"], folder / "traders.csv")
            for name in PARQUET_TABLES:
                table = _arrow(frames[name])
                if name not in writers:
                    path = folder / f"{name}.parquet"
                    writers[name] = _writer(path, table.schema)
                if table.num_rows:
                    writers[name].write_table(table)
    finally:
        for writer in writers.values():
            writer.close()
    all_runs, cases = pd.concat(runs, ignore_index=True), case_table(manifest)
    write_csv(with_labels(all_runs, cases), folder / "runs.csv")
    write_csv(with_labels(summarise(all_runs), cases), folder / "summary.csv")


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Statistics on case and run let a reader skip pieces; on other columns they only cost time."""
    return pq.ParquetWriter(path, schema, write_statistics=["case", "run"])


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """NaN becomes null, and every piece gets the same types, also where a column is all null."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    for name in frame.columns.intersection(["probabilities", "action_values"]):
        lists = table[name].cast(pa.list_(pa.float64()))
        table = table.set_column(table.schema.get_field_index(name), name, lists)
    return table


def open_results(folder: str | os.PathLike[str]) -> Results:
    """The results stored in a folder."""
    path = Path(folder)
    manifest = _read_manifest(path)
    if manifest is None:
        raise InputError(f"is not a result folder: it has no readable {MANIFEST}", str(path))
    if manifest["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"has format version {manifest['format_version']}, and this acesim reads "
            f"{FORMAT_VERSION}; upgrade acesim",
            str(path),
        )
    if not manifest.pop("complete", False):
        raise InputError("is unfinished; run its scenario again", str(path))
    return _results_in(path, manifest)


def _results_in(path: Path, manifest: Manifest) -> Results:
    labels = list(manifest["cases"][0]["labels"])
    return Results(manifest, partial(_read_table, path.absolute(), labels), path)


def _read_table(folder: Path, labels: list[str], name: str, case: int | None) -> pd.DataFrame:
    path = folder / f"{name}.{'parquet' if name in PARQUET_TABLES else 'csv'}"
    if not path.is_file():
        raise InputError("is missing; run the scenario again", str(path))
    if name in PARQUET_TABLES:
        return pd.read_parquet(path, filters=None if case is None else [("case", "==", case)])
    if name == "runs":
        # The manifest has the swept keys with their types, which CSV loses.
        table = read_csv(path, labels).drop(columns=labels)
    else:
        table = read_csv(path, ("trader", "side", "rule"))
    return table if case is None else table[table["case"] == case]
