"""Rules with hidden layers."""

from typing import Any

import numpy as np
from pydantic import Field

from acesim.base import extras
from acesim.base.arrays import Array, Floats, Integers
from acesim.base.parameters import Share
from acesim.core.needs import Feedback, Need
from acesim.core.rule import Setting
from acesim.rules.discounting import DISCOUNT, discount_of
from acesim.rules.neural.layers import Hidden, first_weights, weight_count
from acesim.rules.neural.predictor import Predictor

# Payoffs are measured in the mean size of the first so many that are not 0. The market's bounds
# may be far wider than anything that is ever paid.
PAYOFFS_FOR_A_SCALE = 20

Lanes = tuple[Integers, ...]


class NeuralNetwork(Predictor):
    """Predicts each action's payoff with hidden layers (Rumelhart, Hinton and Williams, 1986).

    A hidden unit gives g(Σ w_i x_i), where g(s) = max(s, s / 100), and each action has a linear
    output y. When the action played pays z, the error is propagated back:

        Δw ∝ −∂/∂w (z − y)² / 2

    by one step of Adam. It plays a random action with chance ε, and otherwise the one predicted to
    pay most. It needs the extra `deep`.
    """

    name = "neural-network"
    citation = (
        "Rumelhart, D. E., Hinton, G. E. and Williams, R. J. (1986). Learning representations by "
        "back-propagating errors. Nature 323, 533–536."
    )

    class Parameters(Predictor.Parameters):
        hidden: Hidden = Field((64,), description="The units of each hidden layer")
        learning_rate: float = Field(0.01, gt=0, le=1, description="Adam's step size at the start")
        half_rate_after: float = Field(
            500, gt=0, description="τ: after t rounds of its own, the step is that over 1 + t / τ"
        )

    weights: Array  # [traders, runs, weights]
    steps: Array
    scale: Floats  # [sum of sizes or their number, traders, runs]

    def read_market(self, setting: Setting) -> None:
        extras.require("deep", f'"{self.name}"')
        super().read_market(setting)
        self._sizes = (self.feature_count, *self.parameters.hidden, self.max_actions)
        own = Need.DISCRETE_STATE in setting.provides and Need.FEATURES not in setting.provides
        self._features_are_states = own and self.feature_count == setting.own_states

    def setup(self) -> None:
        super().setup()
        shape = (self.traders, weight_count(self._sizes))
        for name in ("weights", "mean", "square"):
            self.state(name, shape, dtype=np.float32, run_axis=1)
        self.state("steps", self.traders, dtype=np.int32)
        self.state("scale", (2, self.traders))
        traders, runs = np.indices((self.traders, self.runs))
        draws = self.random.uniform_at("weights", traders, runs, 0, shape[1:])
        self.weights[...] = first_weights(draws, self._sizes, self._features_are_states)

    def _outputs(self, weights: Array, inputs: Array) -> Array:
        from acesim.rules.neural import backpropagation  # JAX is an extra, and slow to import

        return backpropagation.outputs(weights, inputs, self._sizes)

    def predict(self, features: Floats) -> Floats:
        lanes = self.steps.size
        inputs = features.swapaxes(1, 2).reshape(lanes, 1, self.feature_count)
        values = self._outputs(self.weights.reshape(lanes, -1), inputs)
        return np.array(values.reshape(*self.steps.shape, -1).swapaxes(1, 2), float, order="C")

    def train(self, feedback: Feedback) -> None:
        from acesim.rules.neural.backpropagation import Learner, step

        lanes = np.nonzero(feedback.active)
        if not len(lanes[0]):
            return
        counted = feedback.active & (feedback.payoff != 0) & (self.scale[1] < PAYOFFS_FOR_A_SCALE)
        self.scale += np.array([np.abs(feedback.payoff) * counted, counted])
        learner = Learner(*(getattr(self, name)[lanes] for name in Learner._fields))
        examples = self.examples(feedback, lanes)
        rates = self.parameters.learning_rate / (
            1 + learner.steps / self.parameters.half_rate_after
        )
        learner = step(learner, *examples, rates, self._sizes)
        for name, values in learner._asdict().items():
            getattr(self, name)[lanes] = values

    def _unit(self, lanes: Any) -> Any:
        total, count = self.scale[0][lanes], self.scale[1][lanes]
        return np.where(count > 0, total, 1.0) / np.maximum(count, 1)

    def examples(self, feedback: Feedback, lanes: Lanes) -> tuple[Array, Array, Array]:
        """Inputs, actions and targets, as [lanes, examples, ...]."""
        targets = feedback.payoff[lanes] / self._unit(lanes)
        return self.chosen_on[lanes][:, None], feedback.action[lanes][:, None], targets[:, None]

    def action_values(self, trader: int, run: int) -> Floats | None:
        if not self._features_are_states:
            return None
        values = self._outputs(self.weights[trader, run][None], np.eye(self.feature_count)[None])
        return values[0, :, : self.action_counts[trader]] * self._unit((trader, run))


class DeepQ(NeuralNetwork):
    """Q-learning with a network in place of the table (Mnih and others, 2015).

    It keeps its latest steps (s, a, r, s′). Each round it draws some of them again, and takes one
    step of Adam down the mean of

        (r + γ max_b Q⁻(s′, b) − Q(s, a))² / 2

    The middle term is 0 when an episode ends. The target network Q⁻ is a copy of Q that is renewed
    every so many rounds. Units and choice are those of `neural-network`. It needs the extra `deep`.
    """

    name = "deep-q"
    citation = (
        "Mnih, V. et al. (2015). Human-level control through deep reinforcement learning. Nature "
        "518, 529–533."
    )

    class Parameters(NeuralNetwork.Parameters):
        discount: Share | None = Field(
            None,
            description=f"γ. By default the market's own; or else {DISCOUNT}, but 0 if it observes "
            "nothing",
        )
        replay: int = Field(10_000, ge=1, le=1_000_000, description="The steps that it keeps")
        batch: int = Field(32, ge=1, le=1024, description="The steps that it draws each round")
        target_every: int = Field(50, ge=1, description="Its own rounds between renewals of Q⁻")

    parameters: Parameters
    target: Array
    # The steps kept, as [traders, runs, replay, ...].
    seen: Array  # before and after
    played: Array
    paid: Floats
    open_after: Array  # none where the episode ended

    def read_market(self, setting: Setting) -> None:
        super().read_market(setting)
        self.discount_factor = discount_of(
            self.parameters.discount, setting, self.feature_count > 0
        )

    def setup(self) -> None:
        super().setup()
        kept = (self.traders, self.parameters.replay)
        self.state("target", self.weights.shape[::2], dtype=np.float32, run_axis=1)
        self.state("seen", (*kept, 2, self.feature_count), dtype=np.float32, run_axis=1)
        self.state("played", kept, dtype=np.int32, run_axis=1)
        self.state("paid", kept, run_axis=1)
        self.state(
            "open_after", (*kept, self.max_actions * (self.discount_factor > 0)), False, run_axis=1
        )

    def examples(self, feedback: Feedback, lanes: Lanes) -> tuple[Array, Array, Array]:
        keys, after, steps = self.parameters, feedback.next_observation, self.steps[lanes]
        newest = (*lanes, steps % keys.replay)
        features: Any = after.features
        self.seen[newest] = np.stack([self.chosen_on[lanes], features[lanes[0], :, lanes[1]]], 1)
        self.played[newest], self.paid[newest] = feedback.action[lanes], feedback.payoff[lanes]

        draws = self.random.uniform("replay", keys.batch).swapaxes(1, 2)[lanes]
        places = (draws * np.minimum(steps + 1, keys.replay)[:, None]).astype(np.int64)
        drawn = (lanes[0][:, None], lanes[1][:, None], places)
        seen, targets = self.seen[drawn], self.paid[drawn] / self._unit(lanes)[:, None]
        if self.discount_factor:
            mask = True if after.action_mask is None else after.action_mask
            is_open = self.has_action[:, :, None] & mask & ~feedback.terminated
            self.open_after[newest] = is_open.swapaxes(1, 2)[lanes]
            renewed = tuple(each[steps % keys.target_every == 0] for each in lanes)
            self.target[renewed] = self.weights[renewed]
            values = self._outputs(self.target[lanes], seen[:, :, 1])
            is_open = self.open_after[drawn]
            best = values.max(axis=2, where=is_open, initial=-np.inf)
            targets += self.discount_factor * np.where(best > -np.inf, best, 0.0)
        return seen[:, :, 0], self.played[drawn], targets
