"""Opens result folders."""

import os
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

from acesim.core.errors import InputError
from acesim.experiment.folder import MANIFEST, UNFINISHED, read_manifest
from acesim.experiment.manifest import FORMAT_VERSION, Manifest
from acesim.experiment.results import Results
from acesim.experiment.tables import joined, parts


def open_results(folder: str | os.PathLike[str]) -> Results:
    """The results stored in a folder. It warns if cases failed, or more runs are unfinished."""
    path = Path(folder)
    manifest, begun = read_manifest(path), (path / UNFINISHED).exists()
    if manifest is None and not begun:
        raise InputError(f"is not a result folder: it has no readable {MANIFEST}", str(path))
    if manifest is not None and manifest["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"has format version {manifest['format_version']}, and this acesim reads "
            f"{FORMAT_VERSION}; upgrade acesim",
            str(path),
        )
    if manifest is None or not manifest.pop("complete", False):
        raise InputError("is unfinished; run the same command again, and it will go on", str(path))
    results = results_in(path, manifest)
    if results.missing:
        warnings.warn(f"{path}: {results.missing}", stacklevel=2)
    elif begun:
        problem = f"{path} has {manifest['runs']:,} runs of each case; a job for more is unfinished"
        warnings.warn(problem, stacklevel=2)
    return results


def results_in(path: Path, manifest: Manifest) -> Results:
    labels = list(manifest["cases"][0]["labels"])
    return Results(manifest, partial(_read_table, path.absolute(), labels), path)


def _read_table(
    folder: Path, labels: list[str], name: str, case: int | None, runs: int | None
) -> pd.DataFrame:
    return joined(list(parts(folder, labels, name, case, runs)))
