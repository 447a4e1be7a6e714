"""Answers to networks.ipynb. Paste them into a cell at its end."""


def mean(results, measure):
    return results.runs.groupby("case")[measure].mean().tolist()


def of_local(results, column):
    return results.traders.query("trader == 'local'")[column].mean()


# The figures in the notebook's text.
assert min(theory["residual_supply_index"].values()) == 2.8
assert theory["pivotal_behind_lines"] == {"local": 1}
north, in_town = results.buses["price"]
assert north < 15
assert in_town > 69
assert mean(limits, "net_consumer_cost") == sorted(mean(limits, "net_consumer_cost"), reverse=True)
assert min(mean(limits, "price")[:3]) > 68
assert mean(limits, "price")[3] < 15
assert abs(of_local(contracted, "profit") - 200) < 1e-6
assert 40 < of_local(contracted, "offer") < 60

# 1. Its cost. It must in effect buy 10 units at the town's price, so it wants that price low.
assert of_local(acesim.run(forward.updated({"sellers.local.contract.quantity": 50})), "offer") < 31

# 2. It falls by over a third. A plant that is paid its cost has no use for its power.
(nodal,) = mean(results, "net_consumer_cost")
zonal = town.updated({"market.pricing": "zonal"})
assert mean(acesim.run(zonal), "net_consumer_cost")[0] < nodal * 2 / 3

# 3. No. It learns the same ask as under nodal pricing, and consumers pay it through the operator.
market = acesim.run(zonal.updated({"market.redispatch": "market"}))
assert of_local(market, "offer") > 69
assert mean(market, "net_consumer_cost")[0] >= 0.95 * nodal
