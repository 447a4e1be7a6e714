"""Which acesim plays a job. A checkout or a git install changes while its version does not."""

import hashlib
from pathlib import Path

from acesim.base.version import __version__

# These turn a resolved case into tables.
PLAYING = (
    "base",
    "kernels",
    "inputs",
    "core",
    "cases",
    "engine",
    "rules",
    "markets",
    "recording",
    "analysis",
    "storage",
    "runner",
)
PLAYING_AGENTS = "model*.py"


def engine_in(package: Path) -> str:
    digest = hashlib.sha256()
    files = [file for folder in PLAYING for file in (package / folder).rglob("[!.]*.py")]
    files += package.glob(PLAYING_AGENTS)
    for file in sorted(files, key=Path.as_posix):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__} (source {digest.hexdigest()[:12]})"


# Read on import, since a later edit does not reach the modules that are loaded.
ENGINE = engine_in(Path(__file__).parent.parent)
