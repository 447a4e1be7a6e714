"""Answers to bean-market.ipynb. Paste them into a cell at its end."""


def means(start, key, values, measure):
    return acesim.run(start.updated({"sweep": {key: values}})).runs.groupby(key)[measure].mean()


# The figures in the notebook's text.
regret = results.runs.groupby("sellers.rule")["regret"].mean()
assert abs(regret["follower"] - (315 - 240)) < 3
assert regret["ewa"] < 2 < regret["modified-roth-erev"] < regret["follower"] / 2
plans = stalls.runs.query("run == 0").set_index("stall")
assert abs(plans.loc["one-at-a-time", "price"] - 7) > 0.5
assert abs(plans.loc["both-at-once", "price"] - 7) < 0.3

# 1. The valley between the peaks is at a price of 4, and the grocer climbs away from it.
prices = means(two_peaks, "rules.follower.start", [2, 3.5, 4.5, 6], "price")
assert prices.round().tolist() == [3, 3, 9, 9]

# 2. Profit is 160 − 10 × (price − 6)². The grocer is one step from the top on every other day, so
# it loses 5 × step² a day: 0.05, 1.25 and 5.
profits = means(scenario, "rules.follower.step", [0.1, 0.5, 1], "seller_profit")
assert (160 - profits).round(2).tolist() == [0.05, 1.25, 5]

# 3. The follower has several times the regret. It turns round after a bad day, whether its price or
# the weather was to blame. EWA sets every price against the same day's demand.
weather = {"market.demand.intercept": {"draw": "uniform", "min": 80, "max": 120}}
regret = means(scenario.updated(weather), "sellers.rule", ["follower", "ewa"], "regret")
assert regret["follower"] > 3 * regret["ewa"]

# 4. The followers come to move in step, and so climb to the monopoly price of 6 with no agreement.
# EWA sees what an undercut would have earned, and ends within a few steps of the cost of 2.
rivals = scenario.updated({"sellers.count": 2})
offers = acesim.run(rivals).traders.pivot_table("offer", "run", "trader")
assert (offers["grocer-1"] == offers["grocer-2"]).all()
assert (abs(offers - 6) < 0.1).all(axis=None)
assert 2 < acesim.run(rivals.updated({"sellers.rule": "ewa"})).runs["price"].mean() < 2.6
