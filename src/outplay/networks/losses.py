"""Losses for learning from examples. Each gives its mean over the cases, and its slope at the raw outputs."""

import numpy as np

from outplay.native.primitives import Floats


def softmax(outputs: Floats) -> Floats:
    powers = np.exp(outputs - outputs.max(1, keepdims=True))
    return np.divide(powers, powers.sum(1, keepdims=True))


def sigmoid(outputs: Floats) -> Floats:
    return np.divide(1 + np.tanh(outputs / 2), 2)


SQUASHES = {"linear": lambda outputs: outputs, "sigmoid": sigmoid, "softmax": softmax}


def quadratic(outputs: Floats, targets: Floats, squash: str = "linear") -> tuple[float, Floats]:
    """Half the squared distance between the squashed outputs and the targets."""
    values = SQUASHES[squash](outputs)
    errors = slopes = values - targets
    if squash == "sigmoid":
        slopes = errors * values * (1 - values)
    elif squash == "softmax":
        slopes = values * (errors - (errors * values).sum(1, keepdims=True))
    return float(np.square(errors).sum()) / (2 * len(outputs)), slopes / len(outputs)


def cross_entropy(outputs: Floats, targets: Floats, squash: str = "softmax") -> tuple[float, Floats]:
    """With `softmax` a row of targets is one distribution. With `sigmoid` each target is a probability of its own."""
    if squash == "sigmoid":
        values, total = sigmoid(outputs), (np.logaddexp(0, outputs) - targets * outputs).sum()
    else:
        shifted = outputs - outputs.max(1, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
        values, total = np.exp(logs), -(targets * logs).sum()
    return float(total) / len(outputs), (values - targets) / len(outputs)


LOSSES = {"quadratic": quadratic, "cross-entropy": cross_entropy}
