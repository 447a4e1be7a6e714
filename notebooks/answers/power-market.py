"""Answers to power-market.ipynb. Paste them into a cell at its end."""


def costs(keys):
    runs = acesim.run(with_ewa.updated(keys)).runs
    return runs.groupby("market.pricing")["consumer_cost"].mean()


def pivotal(keys):
    return acesim.equilibrium(with_ewa.updated(keys)).loc[0, "pivotal_share"]


# The figures in the notebook's text.
shares, given = pivotal({}), costs({})
assert abs(shares.pop("Atlas") - 3 / 5) < 0.02
assert max(shares.values()) < 0.05
assert results.endings.query("ending == 'equilibrium'")["case"].tolist() == [2, 5]
assert abs(given["pay-as-bid"] / given["uniform"] - 1.08) < 0.01

# 1. No: with either span it costs less. Atlas is pivotal so often that the highest markup decides
# the price. So the first answer rests on a number that we made up.
for span in (10, 160):
    assert costs({"market.span": span}).idxmin() == "pay-as-bid"

# 2. It is pivotal in every hour. Consumers pay about 30% more under uniform pricing, and 6% more
# under pay-as-bid.
merger = {"sellers.Brook.owner": "Atlas"}
assert pivotal(merger)["Atlas"] == 1
rise = costs(merger) / given - 1
assert abs(rise["uniform"] - 0.3) < 0.03
assert abs(rise["pay-as-bid"] - 0.06) < 0.02

# 3. Yes. The break-up saves over a fifth, where pay-as-bid would add 8%.
saving = 1 - costs({"sellers.Atlas.owner": ""})["uniform"] / given["uniform"]
assert 0.2 < saving < 0.25
