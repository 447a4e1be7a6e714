"""The same units and networks, trained on examples whose right answers are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from acesim.base import extras
from acesim.base.arrays import Floats
from acesim.base.errors import InputError
from acesim.rules.neural.adaline import delta_rule
from acesim.rules.neural.layers import first_weights, weight_count


@dataclass(frozen=True)
class Trained:
    """A unit's `weights` start with its bias. `errors` is the mean squared one after each pass."""

    weights: Floats
    errors: Floats
    _respond: Callable[[Floats, Floats], Floats]

    def predict(self, inputs: ArrayLike) -> Floats:
        """From [examples, inputs]."""
        return self._respond(self.weights, np.atleast_2d(np.asarray(inputs, float)))


def _examples(inputs: ArrayLike, targets: ArrayLike, passes: int) -> tuple[Floats, Floats]:
    inputs, targets = np.asarray(inputs, float), np.asarray(targets, float)
    if inputs.ndim != 2 or targets.shape != inputs.shape[:1] or not len(inputs):
        raise InputError("give a row of inputs and one target for each example")
    if not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
        raise InputError("inputs and targets must be finite numbers")
    if passes < 1:
        raise InputError("passes must be at least 1")
    return inputs, targets


def _linear(weights: Floats, inputs: Floats) -> Floats:
    return weights[0] + inputs @ weights[1:]


def _threshold(weights: Floats, inputs: Floats) -> Floats:
    return np.where(_linear(weights, inputs) > 0, 1.0, 0.0)


def train_threshold_unit(inputs: ArrayLike, targets: ArrayLike, passes: int = 100) -> Trained:
    """y is 1 if Σ w_i x_i > 0, and otherwise 0. After each example, Δw_i = (z − y) x_i.

    It finds a line between the examples of target 0 and of target 1, if there is one.
    """
    inputs, targets = _examples(inputs, targets, passes)
    if not np.isin(targets, (0, 1)).all():
        raise InputError("the targets of a threshold unit must be 0 or 1")
    weights, errors = np.zeros(inputs.shape[1] + 1), np.empty(passes)
    for number in range(passes):
        for row, target in zip(inputs, targets, strict=True):
            weights += (target - _threshold(weights, row)) * np.append(1.0, row)
        errors[number] = np.mean((targets - _threshold(weights, inputs)) ** 2)
    return Trained(weights, errors, _threshold)


def train_adaline(
    inputs: ArrayLike, targets: ArrayLike, passes: int = 200, learning_rate: float = 0.5
) -> Trained:
    """y = Σ w_i x_i. After each example, Δw_i = α (z − y) x_i, which nears least squares.

    Each input is first centred and scaled, so that its units do not slow that down; the weights
    returned are for the inputs as given. In pass n, α is `learning_rate` / (n × inputs).
    """
    inputs, targets = _examples(inputs, targets, passes)
    centres, spreads = inputs.mean(axis=0), inputs.std(axis=0)
    spreads[spreads == 0] = 1.0
    rows = np.ascontiguousarray((inputs - centres) / spreads)
    weights, errors = np.zeros(rows.shape[1] + 1), np.empty(passes)
    for number in range(passes):
        for row, target in zip(rows, targets, strict=True):
            delta_rule(weights, row, target, learning_rate / (number + 1) / len(weights))
        errors[number] = np.mean((targets - _linear(weights, rows)) ** 2)
    slopes = weights[1:] / spreads
    return Trained(np.append(weights[0] - slopes @ centres, slopes), errors, _linear)


def train_network(
    inputs: ArrayLike,
    targets: ArrayLike,
    hidden: Sequence[int] = (16,),
    passes: int = 500,
    learning_rate: float = 0.02,
    seed: int = 0,
) -> Trained:
    """Back-propagation, with one step of Adam for each pass. It needs the extra `deep`."""
    extras.require("deep", "train_network")
    from acesim.rules.neural.backpropagation import Learner, outputs, step

    inputs, targets = _examples(inputs, targets, passes)
    sizes = (inputs.shape[1], *hidden, 1)

    def respond(weights: Floats, rows: Floats) -> Floats:
        return outputs(weights[None], rows[None], sizes)[0, :, 0].astype(float)

    weights = first_weights(np.random.default_rng(seed).random((1, weight_count(sizes))), sizes)
    learner = Learner(weights, 0 * weights, 0 * weights, np.zeros(1, np.int32))
    examples, errors = (inputs[None], np.zeros((1, len(inputs))), targets[None]), np.empty(passes)
    for number in range(passes):
        learner = step(learner, *examples, np.array([learning_rate]), sizes)
        errors[number] = np.mean((targets - respond(learner.weights[0], inputs)) ** 2)
    return Trained(learner.weights[0], errors, respond)
