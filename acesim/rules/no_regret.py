"""Rules with no keys to tune, whose regret against any rivals vanishes as the rounds go by."""

from typing import ClassVar

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule
from acesim.kernels.choice import TIE, boltzmann, first_best, sample
from acesim.kernels.steps import compiled, copy, step


@step
def _add_regrets(
    regrets: Floats, payoffs: Floats, earned: Floats, rounds: Floats, active: Bools
) -> None:
    for trader in range(len(regrets)):
        own, held, learns = earned[trader], rounds[trader], active[trader]
        for action in range(regrets.shape[1]):
            row, paid = regrets[trader, action], payoffs[trader, action]
            for run in range(len(row)):
                row[run] += held[run] * (paid[run] - own[run]) if learns[run] else 0.0


@step
def _of_played(payoffs: Floats, actions: Integers, earned: Floats) -> None:
    for trader in range(len(earned)):
        for run in range(earned.shape[1]):
            earned[trader, run] = payoffs[trader, actions[trader, run], run]


@step
def _in_proportion(
    regrets: Floats, least: Floats, counts: Integers, total: Floats, chances: Floats
) -> None:
    """To the regrets above least[trader]; or equal chances, where there are none."""
    for trader, count in enumerate(counts):
        total[:], enough = 0.0, least[trader]
        for action in range(count):
            row, own = regrets[trader, action], chances[trader, action]
            for run in range(len(total)):
                own[run] = row[run] if row[run] > enough else 0.0
                total[run] += own[run]
        for action in range(count):
            own = chances[trader, action]
            for run in range(len(total)):
                own[run] = own[run] / total[run] if total[run] > 0.0 else 1.0 / count


@step
def _expected(chances: Floats, payoffs: Floats, means: Floats) -> None:
    for trader, mean in enumerate(means):
        mean[:] = 0.0
        for action in range(chances.shape[1]):
            row, paid = chances[trader, action], payoffs[trader, action]
            for run in range(len(mean)):
                mean[run] += row[run] * paid[run]


@step
def _soft_maximum(
    regrets: Floats, chances: Floats, temperature: Floats, likeliest: Floats, maxima: Floats
) -> None:
    """ln(Σ exp(η R_j)) / η, from the chances that these regrets give."""
    for trader, most in enumerate(maxima):
        most[:], likeliest[:] = -np.inf, 0.0
        for action in range(regrets.shape[1]):
            row, own = regrets[trader, action], chances[trader, action]
            for run in range(len(most)):
                most[run], likeliest[run] = max(most[run], row[run]), max(likeliest[run], own[run])
        for run in range(len(most)):
            most[run] -= temperature[trader, run] * np.log(likeliest[run])


@step
def _warm(
    temperature: Floats, maxima: Floats, active: Bools, least: Floats, log_counts: Floats
) -> None:
    """1 / η = G / ln N, and G rises as the soft maximum did, from maxima[0] to maxima[1]."""
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            rise = maxima[1, trader, run] - maxima[0, trader, run]
            if active[trader, run] and rise > least[trader]:
                temperature[trader, run] += rise / log_counts[trader]


class NoRegret(Rule):
    """Keeps each action's regret: what it would have paid so far, less what was earned."""

    needs = frozenset({Need.FOREGONE_PAYOFFS})

    regrets: Floats  # [traders, actions, runs]

    def setup(self) -> None:
        # An action that a trader lacks stays at −∞, and so is never the best.
        self.state("regrets", self.has_action.shape, np.where(self.has_action, 0.0, -np.inf))

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))  # type: ignore[arg-type]

    @compiled
    def add_regrets(self, feedback: Feedback, earned: Floats) -> None:
        payoffs = feedback.foregone_payoffs
        _add_regrets(self.regrets, payoffs, earned, feedback.rounds, feedback.active)

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return first_best(self.regrets, self.payoff_range, self.action_counts)


class RegretMatching(NoRegret):
    """Plays an action as much as it regrets not having done so (Hart and Mas-Colell, 2000).

    With π_j the payoff that action j would have earned, after it plays action k:

        R_j ← R_j + π_j − π_k

    Action j is chosen in proportion to max(R_j, 0), and any with equal chance while no regret is
    above 0. Whatever its rivals do, after t rounds its expected regret per round is at most
    Δ √(N / t), where N is its number of actions and Δ its range of payoffs.
    """

    name: ClassVar[str] = "regret-matching"
    citation = (
        "Hart, S. and Mas-Colell, A. (2000). A simple adaptive procedure leading to correlated "
        "equilibrium. Econometrica 68(5), 1127–1150."
    )

    @compiled
    def learn(self, feedback: Feedback) -> None:
        earned = np.empty_like(feedback.payoff)
        _of_played(feedback.foregone_payoffs, feedback.action, earned)
        self.add_regrets(feedback, earned)

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        least, chances = TIE * self.payoff_range, np.zeros_like(self.regrets)
        _in_proportion(self.regrets, least, self.action_counts, np.empty(self.runs), chances)
        return chances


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
    citation = (
        "Freund, Y. and Schapire, R. E. (1997). A decision-theoretic generalization of on-line "
        "learning and an application to boosting. Journal of Computer and System Sciences 55(1), "
        "119–139.\n"
        "de Rooij, S., van Erven, T., Grünwald, P. D. and Koolen, W. M. (2014). Follow the "
        "leader if you can, hedge if you must. Journal of Machine Learning Research 15, "
        "1281–1316."
    )

    temperature: Floats  # 1 / η
    chances: Floats

    def setup(self) -> None:
        super().setup()
        self.state("temperature", self.traders)
        self.state("chances", self.has_action.shape, self.has_action / self.action_counts[:, None])
        self._log_counts = np.log(np.maximum(self.action_counts, 2))

    @compiled
    def learn(self, feedback: Feedback) -> None:
        regrets, temperature, room = self.regrets, self.temperature, np.empty(self.runs)
        maxima, expected = np.empty((2, *temperature.shape)), np.empty_like(temperature)
        _soft_maximum(regrets, self.chances, temperature, room, maxima[0])
        # Measured from the expected payoff, so the rise in the soft maximum is the step in G.
        _expected(self.chances, feedback.foregone_payoffs, expected)
        self.add_regrets(feedback, expected)
        chances = boltzmann(regrets, temperature, self.action_counts)
        _soft_maximum(regrets, chances, temperature, room, maxima[1])
        _warm(temperature, maxima, feedback.active, TIE * self.payoff_range, self._log_counts)
        copy(boltzmann(regrets, temperature, self.action_counts), self.chances)

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        return copy(self.chances, np.empty_like(self.chances))
