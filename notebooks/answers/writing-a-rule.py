"""Answers to writing-a-rule.ipynb. Paste them into a cell at its end."""

# The figures in the notebook's text.
assert results.runs.groupby("rules.mine.rate")["seller_profit"].mean().is_monotonic_decreasing
assert auction.runs["efficiency"].mean() > 95

# 1. It searches until it hits on the best price, which nearly every run does in 400 days. In the
# auction its aspiration is the most that it could ever earn, so it goes on offering at random.
stubborn = acesim.run(grocer.updated({"rules.mine.rate": 0}))
assert (stubborn.runs["seller_profit"] == 160).mean() > 0.9
keys = {"rules.learner": {"type": "aspiring", "rate": 0}, "runs": 20, "rounds": 400}
assert acesim.run(acesim.load("electricity", keys)).runs["efficiency"].mean() < 40

# 2. No, they cooperate. Their aspirations fall from 5, and so reach the 3 of cooperation long
# before the 1 of defection. Each could gain 2 by defecting, but is content.
dilemma = acesim.run(acesim.load("prisoners-dilemma", {"players.rule": "aspiring", "runs": 20}))
assert (dilemma.runs["payoff"] == 3).all()


# 3. Alone it earns the best profit, 160. Two of them always tie, so neither ever sees what an
# undercut would earn, and they share the monopoly profit. The ending, `stuck`, gives them away.
class TryEach(acesim.SimpleRule):
    """Plays each action once, and then the one that paid most."""

    name = "try-each"

    def setup(self):
        self.payoffs = {}

    def choose(self, observation):
        untried = (action for action in range(len(self.actions)) if action not in self.payoffs)
        return next(untried, max(self.payoffs, key=self.payoffs.get, default=0))

    def learn(self, feedback):
        self.payoffs.setdefault(feedback.action, feedback.payoff)


acesim.check_rule(TryEach)
keys = {"sellers.rule": "try-each", "runs": 2, "rounds": 200, "sweep": {"sellers.count": [1, 2]}}
tried = acesim.run(acesim.load("bean-seller", keys))
assert (tried.runs["seller_profit"] == 160).all()
assert tried.endings["ending"].tolist() == ["equilibrium", "stuck"]
