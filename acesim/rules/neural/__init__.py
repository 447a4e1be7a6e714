"""Rules that predict what each action is worth from the features that they observe."""

from acesim.rules.neural.adaline import Adaline
from acesim.rules.neural.networks import DeepQ, NeuralNetwork

__all__ = ["Adaline", "DeepQ", "NeuralNetwork"]
