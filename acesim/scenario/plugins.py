"""Imports users' rules and markets: from files, and from installed packages."""

import importlib.util
import sys
import warnings
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path

import cloudpickle

from acesim.base.errors import InputError
from acesim.core.variants import VARIANTS
from acesim.scenario.catalog import MARKETS, RULES

ENTRY_POINT_GROUP = "acesim.plugins"

_installed_are_loaded = False


def load_installed_plugins() -> None:
    """Import every module that a package names under the entry point group, once."""
    global _installed_are_loaded
    if _installed_are_loaded:
        return
    _installed_are_loaded = True  # first, because a plug-in may itself load a scenario
    for entry in metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            # One broken package must not stop scenarios that do not use it.
            problem = f'the plug-in "{entry.name}" ({entry.value}) failed to load: {error!r}'
            warnings.warn(problem, stacklevel=1)


def load_plugin_file(path: Path) -> None:
    """Run a Python file, which registers its rules and markets. It may import files beside it."""
    if not path.is_file() or path.suffix.lower() != ".py":
        raise InputError("is not a Python file; --plugin takes a file such as rules.py", str(path))
    file = path.resolve()
    if any(getattr(each, "__file__", None) == str(file) for each in list(sys.modules.values())):
        return
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    # Its own name lets a file beside it import it, but `random.py` must not replace a library.
    name = file.stem
    while not name.isidentifier() or name in sys.modules or _names_another(name, file):
        name = f"plugin_{len(sys.modules)}_{name if name.isidentifier() else ''}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    before = _registered()
    loader.exec_module(module)
    if before == _registered():
        raise InputError(
            "defines no rule or market. Subclass acesim.Rule, acesim.SimpleRule or acesim.Market, "
            'and give the class a name, as in name = "mine"',
            str(path),
        )
    cloudpickle.register_pickle_by_value(module)


def _registered() -> set[type]:
    return {*RULES.members(), *MARKETS.members(), *VARIANTS.members()}


def _names_another(name: str, file: Path) -> bool:
    found = importlib.util.find_spec(name)
    return found is not None and Path(found.origin or "").resolve() != file
