"""Finds the code of a user's own rules and markets, to hash it and to send it to workers."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from acesim.core.component import Component

Kinds = Iterable[type[Component]]


def _own_classes(kinds: Kinds) -> list[type]:
    ancestors = {ancestor for kind in set(kinds) for ancestor in kind.as_written().__mro__}
    ours = ("acesim", "abc", "builtins")
    return [each for each in ancestors if each.__module__.partition(".")[0] not in ours]


@contextmanager
def sent_by_value(kinds: Kinds) -> Iterator[None]:
    """Pickle the user's own files whole, since a worker may have no way to import them."""
    own = _own_classes(kinds)
    homes = {home for kind in own if (home := inspect.getmodule(kind)) and _folder(home)}
    known = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    modules = [
        module
        for module in homes | _helper_modules(own)
        if module.__name__ not in known and "site-packages" not in Path(module.__file__ or "").parts
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def own_source(kinds: Kinds) -> list[str]:
    """The source of the user's own rules and markets, so that an edit makes new results."""
    own = _own_classes(kinds)
    return sorted({*map(_source, own), *map(inspect.getsource, _helper_modules(own))})


def _helper_modules(kinds: list[type]) -> set[ModuleType]:
    """The files beside the classes' own that those import, directly or through each other."""
    homes = {home for kind in kinds if (home := inspect.getmodule(kind)) and _folder(home)}
    found: set[ModuleType] = set()
    unread = list(homes)
    while unread:
        module = unread.pop()
        for value in list(vars(module).values()):
            used = inspect.getmodule(value)
            if used and used not in found | homes and _folder(used) == _folder(module):
                found.add(used)
                unread.append(used)
    return {module for module in found if Path(module.__file__ or "").stat().st_size}


def _folder(module: ModuleType) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).parent if file and file.endswith(".py") else None


def _source(kind: type) -> str:
    try:
        if kind.__module__ != "__main__":
            return inspect.getsource(inspect.getmodule(kind) or kind)
        # A script also holds the call to run, whose number of runs must not change the hash.
        return inspect.getsource(kind)
    except (OSError, TypeError):
        # A class typed into a notebook or a prompt has no file; its compiled methods stand in.
        members = vars(kind).values()
        return repr([_compiled(each.__code__) for each in members if inspect.isfunction(each)])


def _compiled(code: Any) -> Any:
    constants = [_compiled(each) if inspect.iscode(each) else each for each in code.co_consts]
    return code.co_code, code.co_names, constants
