"""Follows a class to all the code and values that it can reach, and hashes them.

It reads the objects in memory, not their files: those are what is played and sent to workers, and
a file may have been edited since, or may not exist.
"""

import builtins
import copyreg
import hashlib
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import resolve_name
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from acesim.runner.own_code import libraries, outside
from acesim.runner.own_code.contents import PLAIN, contents_of, members_of
from acesim.runner.own_code.uses import Use, uses_in

MISSING = "<missing>"
COMPILERS, CACHED_FUNCTION = ("jax", "jaxlib", "numba"), type(lru_cache(len))


class Reading:
    """What one object reaches. Comments, line numbers and the names of files are no part of it.

    Attributes:
        doubts: why its results may change while `digest` stays the same.
        is_complete: whether every name that it can use is known, and has a value that can be sent.
        homes: the names of the user's modules that it draws on.
        attributes: those that it reads of each such module that it holds or imports.
        imported: the names of such modules that it imports as it plays.
        packages: the installed libraries that it uses.
        wrappers: compiled or cached functions, which remember what they have worked out.
    """

    def __init__(self, root: Any, own_packages: Container[str]) -> None:
        """`own_packages` are read even if they are installed."""
        self.doubts: list[str] = []
        self.is_complete = True
        self.homes, self.imported, self.packages = set[str](), set[str](), set[str]()
        self.attributes: dict[ModuleType, set[str]] = {}
        self.wrappers: list[Any] = []
        self._own_packages, self._hash = own_packages, hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # kept alive, so that no id comes twice
        self._unread = [(root, root.__name__)]
        while self._unread:
            value, self._user = self._unread.pop()
            try:
                parts = self._parts(value)
            except Exception:  # it cannot be pickled, or objects to being looked at
                parts = self._doubt(f"a {type(value).__name__}, which cannot be read", False)
            self._note(len(parts))
            self._unread += [(part, self._user) for part in reversed(parts)]
        for package in sorted(self.packages):  # an upgrade does not replace what is loaded
            self._note(str(getattr(sys.modules.get(package), "__dict__", {}).get("__version__")))
        self._note(libraries.releases(self.packages))
        self.digest = self._hash.hexdigest()

    def _note(self, *plain: Any) -> None:
        self._hash.update(ascii(plain).encode())

    def _doubt(self, what: str, is_complete: bool = True) -> list[Any]:
        self.doubts.append(f"{self._user} uses {what}")
        self.is_complete &= is_complete
        return []

    def _is_own(self, module: str | None) -> bool:
        """It also records the module, as a home or as a library."""
        module = module or "__main__"
        package = libraries.package_of(module)
        if package not in self._own_packages and libraries.is_library(module):
            if package not in libraries.ENGINE and not libraries.is_standard(module):
                self.packages.add(package)
            return False
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ""
        if file.endswith(tuple(EXTENSION_SUFFIXES)):
            self._doubt(f"the compiled module {module}", is_complete=False)
        self.homes.add(module)
        return True

    def _parts(self, value: Any) -> list[Any]:
        """Hashes what the value is, and returns what it holds."""
        if type(value) in PLAIN:
            self._note(hex(value) if type(value) is int else value)
        if what := outside.outside_in(value):
            return self._doubt(what)
        if type(value) in PLAIN:
            return []
        if type(value) not in (tuple, frozenset):  # whether two of these are one object is chance
            if id(value) in self._seen:
                self._note("again", self._seen[id(value)][0])
                return []
            self._seen[id(value)] = len(self._seen), value
        self._note(type(value).__name__)
        if type(value) is np.ndarray and not value.dtype.hasobject:
            self._note(str(value.dtype), value.shape)
            self._hash.update(value.tobytes())
            return []
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type):
            if not self._is_own(value.__module__):
                return self._named(f"{value.__module__}.{value.__qualname__}")
            self._user = value.__name__
            return [value.__name__, type(value), value.__bases__, members_of(value)]
        if isinstance(value, FunctionType):
            return self._function(value)
        return self._object(value)

    def _named(self, name: str) -> list[Any]:
        """Something of a library, whose release stands for its code."""
        self._note(name)
        if outside.reaches_outside(name):
            shown = name.removeprefix("builtins.").lstrip("_").replace("io.open", "open")
            self._doubt(shown, is_complete=not outside.DYNAMIC.match(name))
        return []

    def _module(self, module: ModuleType) -> list[Any]:
        """One that is passed around, so that any of its names may be read."""
        if not self._is_own(module.__name__):
            return self._named(module.__name__)
        names = {key: own for key, own in vars(module).items() if not key.startswith("__")}
        self.attributes.setdefault(module, set()).update(names)
        if "__getattr__" in vars(module):
            self._doubt(f"{module.__name__}.__getattr__", is_complete=False)
        return [sorted(names.items())]

    def _function(self, function: FunctionType) -> list[Any]:
        cells: dict[str, Any] = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # it is empty
                cells[name] = cell.cell_contents
        held = [function.__defaults__, function.__kwdefaults__, vars(function).copy()]
        # A decorator's wrapper takes the `__module__` of what it wraps, but keeps its own globals.
        if self._is_own(module := function.__globals__.get("__name__")):
            self._is_own(function.__module__)
            self._user = function.__qualname__
            used = [self._resolved(use, function, cells) for use in uses_in(function.__code__)]
            return [function.__code__, *held, *used]
        if "<locals>" in function.__code__.co_qualname and not _is_importable(function):
            self._note(module, function.__code__.co_qualname)
            return [*held, cells]
        if self._is_own(function.__module__ or module):
            return [module, function.__code__.co_qualname, *held, cells]
        return self._named(f"{function.__module__}.{function.__qualname__}")

    def _resolved(self, use: Use, function: FunctionType, cells: dict[str, Any]) -> Any:
        """The value that a use comes to. Of a module, only the attribute that is read counts."""
        if use.source == "import":
            value = self._import(use, function.__globals__.get("__package__"))
        elif use.source == "closure":
            value = cells.get(use.name, MISSING)
        elif use.name in ("__name__", "__file__"):
            return MISSING
        else:
            value = function.__globals__.get(use.name, vars(builtins).get(use.name, MISSING))
        attributes = list(use.attributes)
        while attributes and isinstance(value, ModuleType):
            if self._is_own(value.__name__):
                self.attributes.setdefault(value, set()).add(attributes[0])
            elif outside.reaches_outside(name := ".".join([value.__name__, *attributes])):
                return MISSING if attributes == ["__name__"] else self._named(name)
            elif libraries.is_standard(value.__name__) and outside.HARMLESS.match(name):
                return name
            if attributes[0] == "__dict__":
                return value
            if attributes[0] in ("__name__", "__file__"):
                return MISSING
            value = getattr(value, attributes.pop(0), MISSING)
        if attributes and isinstance(value, type) and not self._is_own(value.__module__):
            self._named(".".join([value.__module__, value.__qualname__, *attributes]))
        if "__subclasses__" in attributes:
            self._doubt("__subclasses__", is_complete=False)
        return value

    def _import(self, use: Use, package: str | None) -> Any:
        try:
            whole, name = (resolve_name(own, package) for own in (use.imports, use.name))
            if use.attributes:  # as in `from package import module`
                __import__(whole, fromlist=use.attributes[:1] if whole == name else ())
            import_module(whole)
        except Exception:
            return self._doubt(f"{use.imports}, which cannot be imported", is_complete=False)
        while whole and self._is_own(whole):
            self._will_import(whole)
            whole = whole.rpartition(".")[0]
        return sys.modules[name]

    def _will_import(self, module: str) -> None:
        if module != "__main__" and module in sys.modules:
            self.imported.add(module)
            self.attributes.setdefault(sys.modules[module], set())

    def _object(self, value: Any) -> list[Any]:
        if (contents := contents_of(value)) is not None:
            return contents
        remembers = libraries.package_of(type(value).__module__) in COMPILERS
        if (remembers or isinstance(value, CACHED_FUNCTION)) and hasattr(value, "__wrapped__"):
            if self._is_own(value.__module__):
                self.wrappers.append(value)
                self._will_import(value.__module__)  # by Numba, as it compiles
                return [type(value), value.__wrapped__, _options_of(value)]
            if _is_importable(value):
                return self._named(f"{value.__module__}.{value.__qualname__}")
        if (name := libraries.name_of(value)) and not self._is_own(name.rpartition(".")[0]):
            return self._named(name)
        reduce = copyreg.dispatch_table.get(type(value))
        reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # it is known by its name alone
            module = getattr(value, "__module__", None) or type(value).__module__
            if not self._is_own(module):
                return self._named(f"{module}.{reduced}")
            if isinstance(value, BuiltinFunctionType) or not hasattr(value, "__dict__"):
                return self._doubt(f"{reduced}, which cannot be read", is_complete=False)
            return [type(value), vars(value)]
        maker = reduced[0]
        rest = [list(own) if isinstance(own, Iterator) else own for own in reduced[1:]]
        if _is_importable(maker) and not self._is_own(maker.__module__):
            # By name alone, which may well have "load" in it.
            maker = f"{maker.__module__} {maker.__qualname__}"
        return [maker, *rest]


def _options_of(wrapper: Any) -> list[Any]:
    """Numba's. Its signatures count where they were given, and not found on use."""
    given = () if getattr(wrapper, "_can_compile", True) else wrapper.signatures
    return [
        getattr(wrapper, "targetoptions", None),
        str(getattr(wrapper, "locals", "")),
        str(given),
    ]


def _is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(getattr(value, "__module__", None) or "")
    for name in getattr(value, "__qualname__", MISSING).split("."):
        found = getattr(found, name, None)
    return found is value
