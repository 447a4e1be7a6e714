"""The adaptive linear unit."""

from typing import Any

import numpy as np
from pydantic import Field

from acesim.base.arrays import Floats
from acesim.base.parameters import Share
from acesim.core.needs import Feedback
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import compiled, step
from acesim.rules.neural.predictor import Predictor

TERMS_SHOWN = 8


@inner_kernel
def _weighted_sum(weights: Floats, features: Floats) -> float:
    """The first weight is that of an input which is always 1."""
    total = weights[0]
    for place in range(len(features)):
        total += weights[place + 1] * features[place]
    return total


@inner_kernel
def delta_rule(weights: Floats, features: Floats, target: float, rate: float) -> None:
    """A rate above 1 / |x|² would overshoot the target, so it is cut to that."""
    square = 1.0
    for feature in features:
        square += feature * feature
    change = min(rate, 1 / square) * (target - _weighted_sum(weights, features))
    weights[0] += change
    for place in range(len(features)):
        weights[place + 1] += change * features[place]


@step
def _predict(weights: Floats, features: Floats, values: Floats) -> None:
    traders, width, runs = values.shape
    for trader in range(traders):
        for run in range(runs):
            units, seen = weights[trader, run], features[trader, :, run]
            for action in range(width):
                values[trader, action, run] = _weighted_sum(units[action], seen)


@step
def _train(weights: Floats, uses: Floats, features: Floats, played: Any, keys: Any) -> None:
    (actions, payoffs, active), (alpha, omega) = played, keys
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            if active[trader, run]:
                unit = trader, run, actions[trader, run]
                uses[unit] += 1
                # A root is several times as quick as a power.
                rate = alpha / (np.sqrt(uses[unit]) if omega == 0.5 else uses[unit] ** omega)
                delta_rule(weights[unit], features[trader, run], payoffs[trader, run], rate)


class Adaline(Predictor):
    """Predicts each action's payoff as a weighted sum of what it observes (Widrow and Hoff, 1960).

    With inputs x, of which the first is 1, the action played was predicted to pay y = Σ w_i x_i.
    When it pays z, its weights change by

        Δw_i = α (z − y) x_i

    with α at most 1 / Σ x_i². If α falls, they approach the least-squares solution. It plays a
    random action with chance ε, and otherwise the one predicted to pay most.
    """

    name = "adaline"
    citation = (
        "Widrow, B. and Hoff, M. E. (1960). Adaptive switching circuits. IRE WESCON Convention "
        "Record, Part 4, 96–104."
    )

    class Parameters(Predictor.Parameters):
        learning_rate: float = Field(0.5, gt=0, le=1, description="α at the start")
        learning_rate_decay: Share = Field(
            0.5, description="ω: at an action's n-th use the rate is α / n^ω"
        )

    parameters: Parameters
    weights: Floats  # [traders, runs, actions, 1 + features]
    uses: Floats

    def setup(self) -> None:
        super().setup()
        self.state("weights", (self.traders, self.max_actions, 1 + self.feature_count), run_axis=1)
        self.state("uses", (self.traders, self.max_actions), run_axis=1)

    @compiled
    def predict(self, features: Floats) -> Floats:
        values = np.empty((self.traders, self.max_actions, self.runs))
        _predict(self.weights, features, values)
        return values

    @compiled
    def train(self, feedback: Feedback) -> None:
        keys, played = self.parameters, (feedback.action, feedback.payoff, feedback.active)
        rates = keys.learning_rate, keys.learning_rate_decay
        _train(self.weights, self.uses, self.chosen_on, played, rates)

    def describe(self, trader: int, run: int) -> str:
        """The unit of the action that it has played most."""
        action = int(self.uses[trader, run].argmax())
        bias, *weights = self.weights[trader, run, action].tolist()
        terms = [
            f" {'−' if weight < 0 else '+'} {abs(weight):.3g} × [{name}]"
            for weight, name in zip(weights, self.feature_names, strict=True)
        ]
        terms = terms[:TERMS_SHOWN] + [" ..."] * (len(terms) > TERMS_SHOWN)
        return f"{self.actions[trader].label(action)} pays {bias:.3g}{''.join(terms)}"
