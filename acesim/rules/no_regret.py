"""Rules with no keys to tune, whose regret against any rivals vanishes as the rounds go by."""

from typing import ClassVar

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import TIE, among_the_best, boltzmann, sample
from acesim.core.kernel import kernel
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule


@kernel
def _add_regrets(regrets: Floats, payoffs: Floats, earned: Floats, rounds: Floats) -> None:
    for trader in range(regrets.shape[0]):
        own, weight = earned[trader], rounds[trader]
        for action in range(regrets.shape[1]):
            row, paid = regrets[trader, action], payoffs[trader, action]
            for run in range(len(row)):
                row[run] += weight[run] * (paid[run] - own[run])


@kernel
def _in_proportion(regrets: Floats, least: Floats, counts: Integers) -> Floats:
    """To the regrets above least[trader]; or equal chances, where there are none."""
    traders, width, runs = regrets.shape
    chances, total = np.zeros((traders, width, runs)), np.empty(runs)
    for trader in range(traders):
        count, total[:] = counts[trader], 0.0
        for action in range(count):
            row, own = regrets[trader, action], chances[trader, action]
            for run in range(runs):
                own[run] = row[run] if row[run] > least[trader] else 0.0
                total[run] += own[run]
        for action in range(count):
            own = chances[trader, action]
            for run in range(runs):
                own[run] = own[run] / total[run] if total[run] > 0.0 else 1.0 / count
    return chances


@kernel
def _expected(chances: Floats, payoffs: Floats) -> Floats:
    traders, width, runs = chances.shape
    means = np.zeros((traders, runs))
    for trader in range(traders):
        mean = means[trader]
        for action in range(width):
            row, paid = chances[trader, action], payoffs[trader, action]
            for run in range(runs):
                mean[run] += row[run] * paid[run]
    return means


class NoRegret(Rule):
    """Keeps each action's regret: what it would have paid so far, less what was earned."""

    needs = frozenset({Need.FOREGONE_PAYOFFS})

    regrets: Floats  # [traders, actions, runs]

    def setup(self) -> None:
        # An action that a trader lacks stays at −∞, and so is never the best.
        self.state("regrets", self.has_action.shape, np.where(self.has_action, 0.0, -np.inf))

    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))  # type: ignore[arg-type]

    def add_regrets(self, feedback: Feedback, earned: Floats) -> None:
        assert feedback.foregone_payoffs is not None
        rounds = feedback.rounds * feedback.active
        _add_regrets(self.regrets, feedback.foregone_payoffs, earned, rounds)

    def greedy(self, observation: Observation) -> Integers:
        return among_the_best(self.regrets, self.payoff_range, self.action_counts).argmax(axis=1)


class RegretMatching(NoRegret):
    """Plays an action as much as it regrets not having done so (Hart and Mas-Colell, 2000).

    With π_j the payoff that action j would have earned, after it plays action k:

        R_j ← R_j + π_j − π_k

    Action j is chosen in proportion to max(R_j, 0), and any with equal chance while no regret is
    above 0. Whatever its rivals do, after t rounds its expected regret per round is at most
    Δ √(N / t), where N is its number of actions and Δ its range of payoffs.
    """

    name: ClassVar[str] = "regret-matching"

    def learn(self, feedback: Feedback) -> None:
        assert feedback.foregone_payoffs is not None
        played = np.arange(self.traders)[:, None], feedback.action, np.arange(self.runs)
        self.add_regrets(feedback, feedback.foregone_payoffs[played])

    def probabilities(self, observation: Observation) -> Floats:
        return _in_proportion(self.regrets, TIE * self.payoff_range, self.action_counts)


class Hedge(NoRegret):
    """Weights each action exponentially by all that it would have paid (Freund and Schapire, 1997).

    With π_j the payoff that action j would have earned, and S_j the sum of those so far:

        p_j ∝ exp(η S_j),    η = ln N / G
        G ← G + ln(Σ p_j exp(η π_j)) / η − Σ p_j π_j

    So the rate η starts infinite and sets itself, as in AdaHedge (de Rooij, van Erven, Grünwald and
    Koolen, 2014). Whatever its rivals do, after t rounds its expected regret per round is at most
    Δ (√(ln N / t) + (2 + 4 ln N / 3) / t), where N is its number of actions and Δ its range of
    payoffs.
    """

    name: ClassVar[str] = "hedge"

    temperature: Floats  # 1 / η
    chances: Floats

    def setup(self) -> None:
        super().setup()
        self.state("temperature", self.traders)
        self.state("chances", self.has_action.shape, self.has_action / self.action_counts[:, None])
        self._log_counts = np.log(np.maximum(self.action_counts, 2))[:, None]

    def learn(self, feedback: Feedback) -> None:
        assert feedback.foregone_payoffs is not None
        before = self._soft_maximum(self.chances)
        # Measured from the expected payoff, so the rise in the soft maximum is the step in G.
        self.add_regrets(feedback, _expected(self.chances, feedback.foregone_payoffs))
        step = self._soft_maximum(self._weighted()) - before
        counts = feedback.active & (step > TIE * self.payoff_range[:, None])
        self.temperature += counts * step / self._log_counts
        self.chances = self._weighted()

    def _weighted(self) -> Floats:
        return boltzmann(self.regrets, self.temperature, self.action_counts)

    def _soft_maximum(self, chances: Floats) -> Floats:
        """ln(Σ exp(η R_j)) / η, from the chances that these regrets give."""
        return self.regrets.max(axis=1) - self.temperature * np.log(chances.max(axis=1))

    def probabilities(self, observation: Observation) -> Floats:
        return self.chances
