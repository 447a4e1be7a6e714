"""Loading a fleet as it is published: 300 units, each with its own cost and availability."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Finding

UNITS, A_YEAR = 300, 35_040
SCENARIO = """\
passes = 1
timezone = "Europe/Berlin"
currency = "€"
quantity_unit = "MWh"

[market]
type = "double-auction"
pricing = "uniform"
span = 40
offers = 11
demand_bands = 4

[[buyers]]
value = 3000
capacity = { file = "load.csv", columns = ["Load"] }
rule = "truthful"

[[sellers]]
file = "plants.csv"
rule = "modified-roth-erev"

[sellers.cost]
formula = "(fuel + co2 * emission_factor) / efficiency"
inputs.fuel = { file = "fuel_prices.csv", column_from = "fuel_type" }
inputs.co2 = { file = "fuel_prices.csv", columns = ["co2"] }

[sellers.capacity]
formula = "size * available"
inputs.available = { file = "availability.csv", column_from = "name" }
"""
LOADING = """
import json, resource, time
start = time.perf_counter()
import acesim
acesim.load("fleet.toml")
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""


def write_fleet(folder: Path, rows: int) -> None:
    """Quarter hours in local time, with daily prices."""
    draws, fuels = np.random.default_rng(0), {"gas": 35, "coal": 12, "lignite": 5, "oil": 50}
    names = [f"unit {number}" for number in range(UNITS)]
    plants = {"name": names, "owner": draws.choice(list("ABCDEF"), UNITS)}
    plants["fuel_type"], plants["size"] = (
        draws.choice(list(fuels), UNITS),
        draws.integers(50, 900, UNITS),
    )
    plants["efficiency"], plants["emission_factor"] = draws.uniform(0.25, 0.6, (2, UNITS)).round(3)
    pd.DataFrame(plants).to_csv(folder / "plants.csv", index=False)
    times = pd.date_range("2014-01-01", periods=rows, freq="15min", tz="Europe/Berlin")
    clock = pd.Index(times.strftime("%d.%m.%Y %H:%M"), name="Start")
    load = pd.DataFrame({"Load": draws.uniform(40_000, 90_000, rows).round()}, clock)
    load.to_csv(folder / "load.csv")
    days = pd.date_range("2014-01-01", periods=rows // 96 + 2, name="date")
    prices = {
        name: own * draws.uniform(0.7, 1.3, len(days))
        for name, own in (fuels | {"co2": 80}).items()
    }
    pd.DataFrame(prices, days).round(2).to_csv(folder / "fuel_prices.csv")
    shares = np.array([f"{share / 1000:g}" for share in range(500, 1001)], object)
    with (folder / "availability.csv").open("w") as file:
        print("Start", *names, sep=",", file=file)
        for time in clock:
            print(time, ",".join(draws.choice(shares, UNITS)), sep=",", file=file)
    (folder / "fleet.toml").write_text(SCENARIO, encoding="utf-8")


def _loading(rows: int, repeats: int) -> tuple[float, float]:
    """The median seconds and the peak bytes of a fresh process, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        write_fleet(Path(folder), rows)
        command = [sys.executable, "-c", LOADING]
        found = [json.loads(subprocess.check_output(command, cwd=folder)) for _ in range(repeats)]
    seconds, kilobytes = np.median(found, axis=0)
    return seconds, 1024 * kilobytes


def fleet() -> Finding:
    (seconds, memory), (longer, more) = _loading(A_YEAR, 5), _loading(10 * A_YEAR, 1)
    return Finding(
        f"{UNITS} units over {A_YEAR:,} quarter hours load in {seconds:.1f} s and "
        f"{memory / 1e6:.0f} MB (target 5 s, 1 GB); ten years take {longer / seconds:.1f}× "
        f"(target 11×) and {more / 1e9:.1f} GB",
        seconds < 5 and memory < 1e9 and longer <= 11 * seconds,
    )
