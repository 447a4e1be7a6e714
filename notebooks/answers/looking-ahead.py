"""Answers to looking-ahead.ipynb. Paste them into a cell at its end."""

# The figures in the notebook's text.
assert -20 < walk.runs["episode_return"].mean() <= -12
memory, none = (own for _, own in results.runs.groupby("case"))
assert none["profit_gain"].mean() > memory["profit_gain"].mean() > 0.6
assert memory["rival_response"].mean() < -0.1
assert memory["returns_to_cycle"].mean() > 0.9
assert (none["rival_response"] == 0).all()
assert results.endings["ending"].tolist() == ["equilibrium", "stuck"]

# 1. The gain rises with patience, from about 0.1 to about 0.75. Firms that ignore the future do
# not punish, and patient ones punish most.
key = "rules.algorithm.discount"
patience = acesim.run(firms.updated({"sweep": {key: [0, 0.5, 0.95]}}))
means = patience.runs.groupby(key)[["profit_gain", "rival_response"]].mean()
assert means["profit_gain"].is_monotonic_increasing
assert means["rival_response"].is_monotonic_decreasing
assert means.loc[0, "profit_gain"] < 0.2
assert abs(means.loc[0, "rival_response"]) < 0.02

# 2. Somewhat: the gain falls to about 0.6.
three = acesim.run(firms.updated({"sellers.second.count": 2}))
assert 0.5 < three.runs["profit_gain"].mean() < memory["profit_gain"].mean() - 0.05

# 3. Q-learning values each cell as if it would make no more random moves, so it keeps to the edge.
# There one step in 40 is a random step down, and about a quarter of its walks end in a fall.
restless = {"rules.walker.exploration": 0.1, "rules.walker.exploration_decay": 0}
assert -45 < acesim.run(cliff.updated(restless)).runs["episode_return"].mean() < -30
