"""Answers to every-family.ipynb. Paste them into a cell at its end."""

# The figures in the notebook's text.
profits = results.runs.groupby("sellers.rule")["seller_profit"].mean()
assert profits.idxmin() == "random"
assert (profits[rules[4:10]] > 313).all()
assert (profits[rules[1:4]] < 305).all()
assert min(totals) > 0
assert max(totals) < 90
shares = tournament.shares.query("generation == 200").set_index(["case", "entry"])["share"]
assert shares[1].idxmax() == "generous-tit-for-tat"

# 1. The genetic algorithm. It tries one of its 20 candidates a round, so it has had only five
# generations. EWA learns about every price in every round, and the follower's climb is short.
three = ["derivative-follower", "ewa", "genetic"]
hasty = acesim.run(scenario.updated({"rounds": 100, "sweep": {"sellers.rule": three}}))
losses = profits[three] - hasty.runs.groupby("sellers.rule")["seller_profit"].mean()
assert losses.idxmax() == "genetic"

# 2. With no mistakes the grudger keeps about a fifth of the population, since it cooperates with
# all who survive. With mistakes it soon bears a grudge against everyone, and dies out.
assert abs(shares[0, "grudger"] - 0.2) < 0.05
assert shares[1, "grudger"] < 0.001

# 3. Alone they end near Nash, and by copying at the competitive total. While the price is above
# cost, the firm that makes most earns most. So it is copied until the price has fallen to cost.
output = acesim.run("vriend", runs=10).runs.groupby("rules.firm.learning")["volume"].mean()
assert abs(output["individual"] - 64) < 5
assert abs(output["social"] - 80) < 1
