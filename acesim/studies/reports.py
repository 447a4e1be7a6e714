"""Draws the report of stored results again, with the claims if they are a study's."""

import os
from pathlib import Path

from acesim.base.errors import InputError
from acesim.report.page import write_page
from acesim.results.results import Results
from acesim.storage.layout import CLAIMS, REPORT
from acesim.storage.opening import open_results
from acesim.storage.views import edition_of, listed, path_of
from acesim.studies import STUDIES, find_study


def write_report(
    results: Results | str | os.PathLike[str], against: str | os.PathLike[str] | None = None
) -> Path:
    """Draw report.html and its figures from a result folder, and return the report's path.

    `against` is a table of figures to set beside a study's own.
    """
    results = results if isinstance(results, Results) else open_results(results)
    folder, name = results.folder, results.manifest["name"]
    if folder is None:
        raise InputError("these results are only in memory; run the scenario with out=FOLDER")
    if name in STUDIES and _has_claims(folder, results):
        find_study(name, against).conclude(results)
    elif against is not None:
        raise InputError("holds no study, so there are no figures to compare", str(folder))
    else:
        write_page(results)
    return path_of(folder, REPORT)


def _has_claims(folder: Path, results: Results) -> bool:
    if results.manifest["format_version"] == 1:  # it has no list of views
        return (folder / CLAIMS).is_file()
    return (CLAIMS, edition_of(results.manifest)) in {(v.name, v.edition) for v in listed(folder)}
