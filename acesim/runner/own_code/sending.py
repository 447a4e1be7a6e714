"""Pickles a user's own code whole, so that a worker plays what was hashed and needs no files."""

import io
import pickle
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from acesim.runner.own_code import libraries
from acesim.runner.own_code.identity import Kinds, readings_of
from acesim.runner.own_code.reading import CACHED_FUNCTION


@dataclass
class _GlobalsOf:
    module: ModuleType


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Of a user's module it sends the attributes that are read, and modules may hold each other."""

    def __init__(self, file: io.BytesIO, attributes: dict[ModuleType, set[str]]) -> None:
        super().__init__(file)
        self._attributes = attributes
        # Or a module and its functions would each get a copy of the globals.
        self.globals_ref.update({id(vars(own)): _GlobalsOf(own) for own in attributes})

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _GlobalsOf):
            return vars, (value.module,)
        if isinstance(value, ModuleType) and value in self._attributes:
            names = sorted({"__package__", "__file__", *self._attributes[value]} - {"__dict__"})
            state = {name: getattr(value, name) for name in names if hasattr(value, name)}
            return _empty_module, (value.__name__, list(vars(value).get("__path__", ()))), state
        if isinstance(value, CACHED_FUNCTION) and not libraries.is_library(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is cached_property:  # it holds a lock in Python 3.11
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _empty_module(name: str, path: list[str]) -> ModuleType:
    module = ModuleType(name)
    if path:
        module.__path__ = path
    return module


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


class Packer:
    """Pickles values that hold these classes. `Unpacked` opens them."""

    def __init__(self, kinds: Kinds) -> None:
        readings = readings_of(kinds)
        self._attributes: dict[ModuleType, set[str]] = {}
        self._homes, self._imported, packages = set[str](), set[str](), set[str]()
        for own in readings.values():
            self._homes |= own.homes
            self._imported |= own.imported
            packages |= own.packages
            for module, names in own.attributes.items():
                self._attributes.setdefault(module, set()).update(names)
        self._versions = libraries.versions(packages)
        self._is_complete = all(own.is_complete for own in readings.values())
        self._folders = {_folder(own.__module__) for kind in readings for own in kind.__mro__}

    def pack(self, value: Any) -> bytes:
        if self._is_complete:
            imported = {name: sys.modules[name] for name in sorted(self._imported)}
            # What fails here is no value that is read: an annotation, say.
            with suppress(pickle.PicklingError, TypeError):
                return self._pickled((imported, value), self._homes, self._attributes)
        # Only the files beside the classes' own then travel. A worker must import the others.
        beside = (name for name in self._homes if _folder(name) in self._folders)
        return self._pickled(({}, value), [n for n in beside if not libraries.is_installed(n)], {})

    def _pickled(
        self, value: Any, homes: Iterable[str], attributes: dict[ModuleType, set[str]]
    ) -> bytes:
        known = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        modules = [sys.modules[name] for name in set(homes) - known if name in sys.modules]
        pickle.dump(self._versions, file := io.BytesIO())
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(file, attributes).dump(value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        return file.getvalue()


def _folder(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).parent if file else None


class Unpacked:
    """On a worker. Within `with`, which gives the value, its code imports the modules sent along.

    A cluster's worker has other work too, so it gets its own modules back afterwards.
    """

    _lock, _users, _displaced = threading.Lock(), 0, dict[str, ModuleType | None]()

    def __init__(self, packed: bytes) -> None:
        versions = pickle.load(file := io.BytesIO(packed))
        for name, wanted in versions.items():
            if (found := metadata.version(name)) != wanted:
                raise RuntimeError(f"the job uses {name} {wanted}, but a worker has {found}")
        self._modules, self._value = pickle.load(file)

    def __enter__(self) -> Any:
        with self._lock:
            Unpacked._users += 1
            for name, module in self._modules.items():
                self._displaced.setdefault(name, sys.modules.get(name))
                sys.modules[name] = module
        return self._value

    def __exit__(self, *_: object) -> None:
        with self._lock:
            Unpacked._users -= 1
            while self._displaced and not Unpacked._users:
                name, module = self._displaced.popitem()
                del sys.modules[name]
                if module is not None:
                    sys.modules[name] = module
