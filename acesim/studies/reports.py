"""Draws the report of stored results again, with the claims if they are a study's."""

import os
from pathlib import Path

from acesim.base.errors import InputError
from acesim.report.contents import Contents
from acesim.report.page import write_page
from acesim.results.results import Results
from acesim.storage.layout import CLAIMS, REPORT
from acesim.storage.opening import open_results
from acesim.storage.views import edition_of, listed, path_of
from acesim.studies import STUDIES, find_study
from acesim.studies.study import Reproduction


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
        write_page(Contents(results))
    return path_of(folder, REPORT)


def write_up(results: Results | Reproduction | str | os.PathLike[str]) -> Contents:
    """A report's answer, methods, tables and scenario, for a paper. It writes no file.

    `results` are those of `run` or `reproduce`, or a result folder.
    """
    if isinstance(results, Reproduction):
        return results.contents
    results = results if isinstance(results, Results) else open_results(results)
    name = results.manifest["name"]
    if name in STUDIES and results.folder and _has_claims(results.folder, results):
        return find_study(name).assess(results).contents
    return Contents(results)


def _has_claims(folder: Path, results: Results) -> bool:
    if results.manifest["format_version"] == 1:  # it has no list of views
        return (folder / CLAIMS).is_file()
    return (CLAIMS, edition_of(results.manifest)) in {(v.name, v.edition) for v in listed(folder)}
