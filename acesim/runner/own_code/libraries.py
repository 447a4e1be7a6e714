"""Tells installed libraries from a user's own modules, and says which release each one is."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

# Every job runs on these, and a folder may be extended under other versions of them.
ENGINE = ("acesim", "annotated_types", "numba", "numpy", "pydantic", "pydantic_core")
INSTALLED_IN = {"site-packages", "dist-packages"}


def package_of(module: str) -> str:
    return module.partition(".")[0]


def _place(module: str) -> Path | None:
    loaded = sys.modules.get(module) or sys.modules.get(package_of(module))
    names = getattr(loaded, "__dict__", {})
    place = names.get("__file__") or next(iter(names.get("__path__", ())), None)
    return Path(place) if place else None


def is_standard(module: str) -> bool:
    """A user's `statistics.py` is not, although it has the name."""
    if package_of(module) not in sys.stdlib_module_names:
        return False
    place = _place(module)
    return place is None or any(map(place.is_relative_to, (sys.base_prefix, sys.base_exec_prefix)))


def is_installed(module: str) -> bool:
    """An editable install is not: its files change while its version stays."""
    place = _place(module)
    return place is not None and not INSTALLED_IN.isdisjoint(place.parts)


def is_library(module: str) -> bool:
    package = package_of(module)
    if package in ENGINE or is_standard(module):
        return True
    return is_installed(module) and bool(_distributions(package))


def name_of(value: object) -> str | None:
    """Of an object that a library offers ready-made, such as `scipy.stats.norm`."""
    homes = [type(value).__module__]
    if isinstance(value, np.ufunc):  # it does not say where it is from
        homes = ["numpy", "scipy.special"]
    elif is_standard(homes[0]):
        return None
    for home in homes:
        names = getattr(sys.modules.get(home), "__dict__", {})
        if found := [name for name, own in names.items() if own is value]:
            return f"{home}.{found[0]}"
    return None


@cache
def _distributions(package: str) -> list[str]:
    return sorted(set(metadata.packages_distributions().get(package, ())))


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Of the distributions that hold these packages."""
    return {name: metadata.version(name) for own in packages for name in _distributions(own)}


def releases(packages: Iterable[str]) -> list[tuple[str, str, list[str]]]:
    """The version and the files' checksums of these packages, and of all that they require.

    The checksums tell two builds apart that have one version, as installs from a git URL do.
    """
    found, unread = {}, list(versions(packages))
    while unread:
        name = re.sub(r"[-.]", "_", unread.pop()).lower()
        if name in found or name in ENGINE:
            continue
        for own in list(metadata.distributions(name=name))[:1]:
            record = (own.read_text("RECORD") or "").splitlines()
            # The other lines differ between two installs of one release.
            files = [
                line for line in record if not re.match(r"\.\./|.*(\.dist-info/|\.pyc,)", line)
            ]
            found[name] = (name, own.version, sorted(files))
            needed = (each for each in own.requires or () if "extra" not in each.partition(";")[2])
            unread += [re.split(r"[^\w.-]", each)[0] for each in needed]
    return sorted(found.values())
