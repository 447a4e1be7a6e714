"""Brings the CSV files of a result folder up to date with its tables."""

from acesim.core.outputs import Table
from acesim.results.results import Results
from acesim.storage.folder import Folder
from acesim.storage.layout import ALSO_AS_CSV, file_of
from acesim.storage.spreadsheet import write_csv
from acesim.storage.tables import append_as_csv, parts
from acesim.storage.views import Views, edition_of

GROUP = "tables"


def refresh(views: Views, folder: Folder, results: Results) -> None:
    """Those that a job has just drafted are not written again. A report of other results goes."""
    views.edition = edition_of(results.manifest)
    derived = list(results.outputs(Table))
    derived += ["failures"] if results.missing else []
    files = {name: f"{name}.csv" for name in (*ALSO_AS_CSV, *derived)}
    for name, file in files.items():
        if (views.drafts / file).exists() or views.is_current(file):
            continue
        if name in derived:
            table = results.failures if name == "failures" else results.table(name)
            write_csv(table, views.drafts / file)
            continue
        with folder.groups(file_of(name)) as groups:
            for part in parts(groups):
                append_as_csv(part, name, results.cases, views.drafts)
    views.withdraw_outdated(but=GROUP)
    views.publish(GROUP, files.values())
