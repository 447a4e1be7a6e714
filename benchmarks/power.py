"""The thermal fleet of the RTS-GMLC how-to. Its tables are read from $ACESIM_DATA/rts-gmlc."""

import os
import shutil
import tempfile
import tomllib
from pathlib import Path

import pandas as pd
from plain_power import PlainPowerMarket
from timing import Finding, against, medians, step_through

import acesim

SCENARIO = Path(__file__).parent.parent / "docs" / "rts-gmlc" / "rts.toml"
FLEET, LOAD = "gen.csv", "DAY_AHEAD_regional_Load.csv"
ROTH_EREV = {"market.pricing": "uniform", "sellers.rule": "modified-roth-erev", "passes": 1}
ROTH_EREV["sellers"] = tomllib.loads(SCENARIO.read_text(encoding="utf-8"))["sellers"][:1]
ROTH_EREV["sweep"] = {}


def rts() -> Finding:
    source = Path(os.environ.get("ACESIM_DATA", ""), "rts-gmlc")
    if not source.is_dir():
        return Finding("RTS-GMLC is not timed: its folder is not in ACESIM_DATA", met=None)
    fleet, load = (pd.read_csv(Path(source, name)) for name in (FLEET, LOAD))
    fleet = fleet.query("Fuel in ['Oil', 'Coal', 'NG', 'Nuclear']")
    costs = fleet["Fuel Price $/MMBTU"] * fleet["HR_incr_1"] / 1000 + fleet["VOM"]
    portfolios = {
        owner: own[["cost", "PMax MW"]].to_numpy().tolist()
        for owner, own in fleet.assign(cost=costs).groupby(fleet["Bus ID"] // 100)
    }
    demand = load[["1", "2", "3"]].sum(axis=1).tolist()

    def plain() -> None:
        step_through(PlainPowerMarket(portfolios, demand, range(0, 41, 2), bands=4), len(demand))

    with tempfile.TemporaryDirectory() as year, tempfile.TemporaryDirectory() as decade:
        for folder, times in ((year, 1), (decade, 10)):
            shutil.copy(SCENARIO, folder)
            fleet.to_csv(Path(folder, FLEET), index=False)
            hours = pd.date_range("2020", periods=times * len(load), freq="h")
            dates = {"Year": hours.year, "Month": hours.month, "Day": hours.day}
            pd.concat([load] * times).assign(**dates).to_csv(Path(folder, LOAD), index=False)

        def load_and_run(folder: str, times: int = 1) -> None:
            for _ in range(times):
                acesim.run(acesim.load(Path(folder, SCENARIO.name), ROTH_EREV))

        scenario = acesim.load(Path(year, SCENARIO.name), ROTH_EREV)
        speed = against("RTS-GMLC, against plain Mesa", 30, plain, len(demand), scenario)
        ten, long = medians(lambda: load_and_run(year, 10), lambda: load_and_run(decade), repeats=3)
    growth = 10 * long / ten
    words = f"{speed.words}. Ten times the hours: {growth:.1f}× the time (target 11×)"
    return Finding(words, bool(speed.met) and growth <= 11)
