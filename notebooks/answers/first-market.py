"""Answers to first-market.ipynb. Paste them into a cell at its end."""

# The figures in the notebook's text.
assert 30 < aimless.runs["efficiency"].mean() < 37
assert results.runs["efficiency"].mean() > 99.5
assert 15 < results.runs["price"].mean() < 16
assert results.endings.loc[0, ["ending", "learner"]].tolist() == ["stuck", "city"]
assert 32 < results.endings.loc[0, "gain"] < 38


def everyone(rule, keys=None):
    return acesim.run(scenario.updated({"buyers.rule": rule, "sellers.rule": rule, **(keys or {})}))


# 1. Each match has a price of its own: (37 + 11) / 2 = 24, and (17 + 11) / 2 = 14. Their mean is
# 19. Uniform pricing gives one price, midway between 12 and 16.
assert everyone("truthful").runs["price"].mean() == 19
assert everyone("truthful", {"market.pricing": "uniform"}).runs["price"].mean() == 14

# 2. The price comes closer to 14, and no trader could gain much by another offer.
informed = everyone("fictitious-play")
assert 14 < informed.runs["price"].mean() < 14.7
assert informed.endings["ending"].item() == "equilibrium"

# 3. Prices from 14 to 16 now clear the market, so the competitive price is 15. They find it.
dearer = everyone("fictitious-play", {"sellers.coal.cost": 14})
assert abs(dearer.runs["price"].mean() - 15) < 0.3

# 4. Efficiency falls from about 91% to 34% as the span grows. A narrow span keeps every offer near
# the truth, so the credit goes to the modeller who chose it.
spans = everyone("random", {"sweep": {"market.span": [5, 10, 20, 40]}})
efficiency = spans.runs.groupby("market.span")["efficiency"].mean()
assert efficiency.is_monotonic_decreasing
assert abs(efficiency[5] - 91) < 2
assert abs(efficiency[40] - 34) < 2
