"""Writes thermal_fleet.csv from RTS-GMLC's gen.csv, both in the current folder."""

import pandas as pd

plants = pd.read_csv("gen.csv").query("Fuel in ['Oil', 'Coal', 'NG', 'Nuclear']")
cost = plants["Fuel Price $/MMBTU"] * plants["HR_incr_1"] / 1000 + plants["VOM"]
fleet = plants[["GEN UID", "PMax MW"]].assign(Region=plants["Bus ID"] // 100)
fleet.assign(**{"Marginal cost $/MWh": cost.round(4)}).to_csv("thermal_fleet.csv", index=False)
