"""The files that a page holds within itself, so that it can be sent alone."""

import base64
import io
import re
import zipfile
from typing import NamedTuple

from acesim.analysis.as_run import count_of_values, scenario_as_run
from acesim.analysis.manifest import Manifest

# A page shows a series of this many numbers at most, and so many characters of a scenario.
VALUES_SHOWN, CHARACTERS_SHOWN = 24, 12_000
# A larger scenario is zipped, in bytes; and one with more numbers in its series is left out.
LARGEST_UNZIPPED, MOST_VALUES = 500_000, 2_000_000


def address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def text_address(text: str) -> str:
    # As text/plain, some browsers would add .txt to the file's name.
    return address(text.encode(), "application/octet-stream")


def file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))[:80] or "acesim"


class ScenarioFile(NamedTuple):
    name: str
    shown: str
    is_whole: bool  # whether what is shown would run
    download: str  # the name of the file; empty if it is too large to hold
    address: str


def scenario_file(manifest: Manifest) -> ScenarioFile:
    name, shown = f"{file_name(manifest['name'])}.toml", scenario_as_run(manifest, VALUES_SHOWN)
    if len(shown) > CHARACTERS_SHOWN:
        shown = shown[:CHARACTERS_SHOWN].rpartition("\n")[0] + "\n..."
    if count_of_values(manifest) > MOST_VALUES:
        return ScenarioFile(name, shown, False, "", "")
    text = scenario_as_run(manifest)
    if len(text) <= LARGEST_UNZIPPED:
        return ScenarioFile(name, shown, shown == text, name, text_address(text))
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        # With no date, so that the same results give the same page.
        archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    held = address(zipped.getvalue(), "application/zip")
    return ScenarioFile(name, shown, False, f"{name}.zip", held)
