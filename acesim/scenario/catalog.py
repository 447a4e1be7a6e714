"""The rules and markets that a scenario may name: the built-in ones and any that were imported."""

import inspect
import pkgutil
from importlib import import_module

from acesim import markets, rules
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.core.rule import Rule

for _package in (markets, rules):
    for _module in pkgutil.iter_modules(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)

MARKETS = Market.registry
RULES = Rule.registry


def type_of(parameters: object) -> str | None:
    """The name of the rule or market that these parameters belong to."""
    components: list[type[Component]] = [*MARKETS.members(), *RULES.members()]
    return next((each.name for each in components if each.Parameters is type(parameters)), None)


def summary_of(documented: object) -> str:
    """The first line of its docstring."""
    return inspect.cleandoc(documented.__doc__ or "").partition("\n")[0]
