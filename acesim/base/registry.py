"""Finds rules and markets by the names that scenarios use."""

import warnings
from typing import Generic, TypeVar

from acesim.base.errors import InputError, suggestion

Member = TypeVar("Member")


def is_built_in(module: str) -> bool:
    return module.startswith("acesim.")


class Registry(Generic[Member]):
    """Classes by name, in any letter case.

    Defining a class again in one module, as in a notebook, replaces it. A user's class takes the
    place of a built-in one, so that a new built-in never breaks a user's program.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._by_name: dict[str, dict[str, type[Member]]] = {}

    def add(self, name: str, member: type[Member]) -> None:
        by_module = self._by_name.setdefault(name.lower(), {})
        by_module[member.__module__] = member
        own = [module for module in by_module if not is_built_in(module)]
        if own and len(own) < len(by_module):
            self._by_name[name.lower()] = {module: by_module[module] for module in own}
            problem = f'the {self.kind} "{name}" of {own[0]} takes the place of the built-in one'
            warnings.warn(problem, stacklevel=3)

    def names(self) -> list[str]:
        return sorted(self._by_name)

    def members(self) -> list[type[Member]]:
        return [member for name in self.names() for member in self._by_name[name].values()]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._by_name

    def __getitem__(self, name: str) -> type[Member]:
        if name not in self:
            hint = suggestion(name, self.names())
            if not hint.endswith("?"):
                hint += ". If it is your own, give its file to --plugin, or in Python import it"
            raise InputError(f'unknown {self.kind} "{name}"; {hint}')
        by_module = self._by_name[name.lower()]
        if len(by_module) > 1:
            modules = " and ".join(by_module)
            raise InputError(f'{modules} each define a {self.kind} "{name}"; rename one')
        return next(iter(by_module.values()))
