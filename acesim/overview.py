"""All that can be named in a scenario or a command."""

import pandas as pd

from acesim.scenario.catalog import MARKETS, RULES, summary_of
from acesim.scenario.files import read_document
from acesim.scenario.plugins import load_installed_plugins
from acesim.scenario.shipped import shipped_scenarios
from acesim.studies import STUDIES


def available() -> pd.DataFrame:
    """A row for each market, rule, shipped scenario and study: its `kind`, `name` and `summary`."""
    load_installed_plugins()
    scenarios = shipped_scenarios().items()
    rows = [
        *(("market", market.name, summary_of(market)) for market in MARKETS.members()),
        *(("rule", rule.name, summary_of(rule)) for rule in RULES.members()),
        *(("scenario", name, read_document(path)["description"]) for name, path in scenarios),
        *(("study", name, study.title) for name, study in STUDIES.items()),
    ]
    return pd.DataFrame(rows, columns=["kind", "name", "summary"])
