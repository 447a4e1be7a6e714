"""Opens a scenario file, with its tables, from the user's browser."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import solara
from ipyvuetify.extra import FileInput

from acesim.base import limits
from acesim.base.errors import InputError
from acesim.scenario.files import read_document
from acesim.scenario.folder import TableFolder
from acesim.scenario.scenario import Scenario

Uploads = Sequence[Mapping[str, Any]]
"""Each has a `name`, a `size`, and a `file_obj` to read."""


def scenario_among(uploads: Uploads) -> Scenario:
    """It can read no other files than these."""
    by_name = {PureWindowsPath(own["name"]).name: own for own in uploads}
    scenarios = [name for name in by_name if name.lower().endswith(".toml")]
    if len(scenarios) != 1:
        raise InputError("choose one scenario file, ending in .toml, and any tables that it reads")
    for name, own in by_name.items():
        if own["size"] > (most := limits.FILE_BYTES if name in scenarios else limits.TABLE_BYTES):
            raise InputError(f"{name} is larger than the limit of {most:,} bytes")
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{n}{Path(name).suffix}") for n, name in enumerate(by_name)}
        for name, path in paths.items():
            with path.open("wb") as file:
                shutil.copyfileobj(by_name[name]["file_obj"], file, 2**21)
        document = read_document(paths[scenarios[0]])
        return Scenario.from_document(document, Path(scenarios[0]).stem, TableFolder(paths))


@solara.component
def file_chooser(on_files: Callable[[Uploads], None]) -> None:
    chosen, set_chosen = solara.use_state(list[Any]())
    with solara.v.Html(tag="label", class_="chooser"):
        solara.Text("Open a file…")
        drawn = FileInput.element(on_file_info=set_chosen, show_progress=False)

    def read() -> None:
        widget = solara.get_widget(drawn)
        widget.reset_stats()

        def hand_over() -> None:
            on_files(widget.get_files())
            widget.clear()  # so that the same file can be chosen again

        if chosen:  # the contents arrive as messages, which this thread must be free to take
            threading.Thread(target=hand_over, daemon=True).start()

    solara.use_effect(read, [chosen])
