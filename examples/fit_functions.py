"""Fit four small networks by backpropagation: `python examples/fit_functions.py`."""

import numpy as np

import outplay as op

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def fit_xor(seed: int = 0) -> op.Model:
    model = op.Model((2, 8, 1), "tanh", output="sigmoid", loss="cross-entropy", rate=0.05, seed=seed)
    model.fit(CORNERS, [0, 1, 1, 0], epochs=300)
    return model


def fit_identity(seed: int = 0) -> op.Model:
    """One weight and one bias, which should come to 1 and 0."""
    model, xs = op.Model((1, 1), optimiser="sgd", rate=0.5, seed=seed), np.linspace(-1, 1, 21)
    model.fit(xs, xs, epochs=100)
    return model


def fit_sine(seed: int = 0) -> op.Model:
    model, xs = op.Model((1, 16, 16, 1), "tanh", seed=seed), np.linspace(-np.pi, np.pi, 128)
    for model.rate in 0.01, 0.001:  # Long steps to get near, then short ones to settle.
        model.fit(xs, np.sin(xs), epochs=200, batch=16)
    return model


def fit_one_case(seed: int = 0) -> op.Model:
    """A 2-2-2 network of sigmoids learns to turn (0.05, 0.1) into (0.01, 0.99), one step at a time."""
    model = op.Model((2, 2, 2), "sigmoid", output="sigmoid", rate=0.1, seed=seed)
    while model.descend((0.05, 0.1), (0.01, 0.99)) > 1e-6:
        pass
    return model


def main() -> None:
    np.set_printoptions(precision=3, suppress=True, floatmode="fixed")
    xs = np.arange(-3.0, 4.0)
    print("XOR of 00, 01, 10 and 11:", fit_xor().compute(CORNERS).ravel())
    print("x:", xs)
    print("x, as learned:", fit_identity().compute(xs).ravel())
    print("sin x:", np.sin(xs))
    print("sin x, as learned:", fit_sine().compute(xs).ravel())
    print("(0.05, 0.1) gives:", fit_one_case().compute((0.05, 0.1)))


if __name__ == "__main__":
    main()
