"""A network's outputs and its training, in JAX. Nothing else imports JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from acesim.base.arrays import Array
from acesim.rules.neural.layers import Sizes, split

# Networks always go through JAX so many at a time. Each shape is then compiled once, and how a
# network's sums are rounded does not depend on the batch that it is in.
WIDTH = 16


class Learner(NamedTuple):
    """A network, and what Adam (Kingma and Ba, 2015) keeps of its past gradients."""

    weights: Any
    mean: Any
    square: Any
    steps: Any


def _outputs(weights: Any, inputs: Any, sizes: Sizes) -> Any:
    *hidden, (matrix, biases) = split(weights, sizes)
    for own, offsets in hidden:
        inputs = jax.nn.leaky_relu(inputs @ own + offsets)
    return inputs @ matrix + biases


def _step(learner: Learner, inputs: Any, units: Any, targets: Any, rate: Any, sizes: Sizes) -> Any:
    def loss(weights: Any) -> Any:
        outputs = _outputs(weights, inputs, sizes)
        predicted = (outputs * jax.nn.one_hot(units, sizes[-1])).sum(axis=1)
        return optax.l2_loss(predicted, targets).mean()

    state = optax.ScaleByAdamState(learner.steps, learner.mean, learner.square)
    direction, state = optax.scale_by_adam().update(jax.grad(loss)(learner.weights), state)
    return Learner(learner.weights - rate * direction, state.mu, state.nu, state.count)


@partial(jax.jit, static_argnames="sizes")
def _all_outputs(weights: Any, inputs: Any, sizes: Sizes) -> Any:
    return jax.vmap(partial(_outputs, sizes=sizes))(weights, inputs)


@partial(jax.jit, static_argnames="sizes")
def _all_steps(*arrays: Any, sizes: Sizes) -> Any:
    return jax.vmap(partial(_step, sizes=sizes))(*arrays)


def _in_groups(function: Callable[..., Any], *arguments: Any) -> Any:
    count = len(jax.tree.leaves(arguments)[0])

    def group(array: Array, start: int) -> Array:
        if start + WIDTH <= count:
            return array[start : start + WIDTH]
        return array[np.arange(start, start + WIDTH).clip(max=count - 1)]

    starts = range(0, count, WIDTH)
    parts = [function(*jax.tree.map(partial(group, start=each), arguments)) for each in starts]
    return jax.tree.map(lambda *own: np.concatenate(own)[:count], *parts)


def outputs(weights: Array, inputs: Array, sizes: Sizes) -> Array:
    """[networks, examples, outputs], from inputs[networks, examples, inputs]."""
    return _in_groups(partial(_all_outputs, sizes=sizes), weights, inputs.astype(jnp.float32))


def step(
    learner: Learner, inputs: Array, units: Array, targets: Array, rates: Array, sizes: Sizes
) -> Learner:
    """One step down the squared error between each example's output unit and its target."""
    inputs, targets, rates = (each.astype(np.float32) for each in (inputs, targets, rates))
    examples = inputs, units.astype(np.int32), targets
    return _in_groups(partial(_all_steps, sizes=sizes), learner, *examples, rates)
