"""Finds the scenarios and data that come with acesim."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the two folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

SCENARIOS = _ROOT / "scenarios"
DATA = _ROOT / "data"


def shipped_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SCENARIOS.glob("*.toml"))}
