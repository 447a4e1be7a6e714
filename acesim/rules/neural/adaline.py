"""The adaptive linear unit."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from acesim.core.arrays import Floats
from acesim.core.needs import Feedback
from acesim.core.parameters import Share
from acesim.rules.neural.predictor import Predictor

TERMS_SHOWN = 8


def with_bias(features: Floats) -> Floats:
    """The inputs, after a first one that is always 1."""
    return np.concatenate([np.ones((*features.shape[:-1], 1)), features], axis=-1)


def delta_rule(weights: Floats, inputs: Floats, targets: ArrayLike, rates: ArrayLike) -> Floats:
    """The new weights. A rate above 1 / |x|² would overshoot the target, so it is cut to that."""
    errors = targets - (weights * inputs).sum(axis=-1)
    steps = np.minimum(rates, 1 / (inputs * inputs).sum(axis=-1)) * errors
    return weights + steps[..., None] * inputs


class Adaline(Predictor):
    """Predicts each action's payoff as a weighted sum of what it observes (Widrow and Hoff, 1960).

    With inputs x, of which the first is 1, the action played was predicted to pay y = Σ w_i x_i.
    When it pays z, its weights change by

        Δw_i = α (z − y) x_i

    with α at most 1 / Σ x_i². If α falls, they approach the least-squares solution. It plays a
    random action with chance ε, and otherwise the one predicted to pay most.
    """

    name = "adaline"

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

    def predict(self, features: Floats) -> Floats:
        return (self.weights * with_bias(features)[:, :, None]).sum(axis=-1)

    def train(self, feedback: Feedback) -> None:
        keys, lanes = self.parameters, np.nonzero(feedback.active)
        unit = (*lanes, feedback.action[lanes])
        self.uses[unit] += 1
        rates = keys.learning_rate / self.uses[unit] ** keys.learning_rate_decay
        inputs = with_bias(self.chosen_on[lanes])
        self.weights[unit] = delta_rule(self.weights[unit], inputs, feedback.payoff[lanes], rates)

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
