"""Answers to npt.ipynb. Paste them into a cell at its end."""


def efficiency(keys):
    return acesim.run(acesim.load("electricity", keys)).runs["efficiency"].mean()


# The figures in the notebook's text.
table = swept.runs.pivot_table("efficiency", "rules.learner.experimentation", "rules.learner.type")
assert (table["modified-roth-erev"] > 99).all()
assert table["roth-erev"].is_monotonic_decreasing
assert table.loc[0, "roth-erev"] > 99
assert abs(table.loc[0.2, "roth-erev"] - 84) < 1.5
assert swept.cases.loc[[4, 9], "rules.learner.experimentation"].tolist() == [29 / 30] * 2
assert swept.cases.loc[9, "rules.learner.type"] == "roth-erev"
assert study.holds
cells = study.results.runs.pivot_table("efficiency", ["parameter_set", "cell"], "rule")
assert (cells["modified"] > cells["original"]).all()

# 1. No: it stays near 84%. The other offers get a fifth of every profit, however long it plays.
assert abs(efficiency({"rules.learner.type": "roth-erev", "rounds": 10_000}) - 84) < 1.5

# 2. With no recency it is hardly better than random. The offers that were not made grow by
# ε / (N − 1) a round, which is 0.7%. Unless they fade faster than that, they outgrow any profit.
# With a recency of 0.5 it forgets so fast that it sometimes loses a good offer.
by_recency = [efficiency({"rules.learner.recency": recency}) for recency in (0, 0.02, 0.1, 0.5)]
assert by_recency[0] < 40
assert 95 < by_recency[3] < by_recency[2]
assert by_recency[1] > 98

# 3. Both reach about 34%.
assert abs(efficiency({"rules.learner": {"type": "random"}}) - table["roth-erev"].iloc[-1]) < 2

# 4. About 97%. The original rule is sound if it experiments little.
assert abs(efficiency({"rules.learner": {"type": "roth-erev"}}) - 97) < 1
