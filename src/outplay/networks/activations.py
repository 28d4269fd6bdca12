"""Activations on vectors. Each has a partner that carries a slope back through it, given the value that it gave."""

import numpy as np

from outplay.native.linker import Bindings, slot
from outplay.native.primitives import Vector, multiply_add, splat, vector_max, vector_min, where_positive


def _lambert(terms: int) -> list[tuple[float, ...]]:
    """Lambert's continued fraction for tanh(x) / x, as two polynomials in x squared, highest power first."""
    top, bottom = np.ones(1), np.array([2.0 * terms + 1])
    for odd in range(2 * terms - 1, 0, -2):
        top, bottom = bottom, np.polyadd(odd * bottom, np.append(top, 0))
    return [tuple((part / bottom[-1]).tolist()) for part in (top, bottom)]


TANH_TOP, TANH_BOTTOM = _lambert(11)


@slot
def activate(x: Vector) -> Vector: ...


@slot
def carry_back(y: Vector, slope: Vector) -> Vector: ...


def relu(x: Vector) -> Vector:
    return vector_max(x, splat(0.0))


def through_relu(y: Vector, slope: Vector) -> Vector:
    return where_positive(y, slope)


def tanh(x: Vector) -> Vector:
    """A ratio of two polynomials. It is within 1e-6, and needs no maths library."""
    x = vector_min(vector_max(x, splat(-8.0)), splat(8.0))
    square, top, bottom = x * x, splat(0.0), splat(TANH_BOTTOM[0])
    for term in range(len(TANH_TOP)):
        top, bottom = (
            multiply_add(top, square, splat(TANH_TOP[term])),
            multiply_add(bottom, square, splat(TANH_BOTTOM[term + 1])),
        )
    return x * top / bottom


def through_tanh(y: Vector, slope: Vector) -> Vector:
    return slope * (splat(1.0) - y * y)


def sigmoid(x: Vector) -> Vector:
    return splat(0.5) + splat(0.5) * tanh(splat(0.5) * x)


def through_sigmoid(y: Vector, slope: Vector) -> Vector:
    return slope * y * (splat(1.0) - y)


BY_NAME = {"relu": (relu, through_relu), "tanh": (tanh, through_tanh), "sigmoid": (sigmoid, through_sigmoid)}


def bindings(name: str) -> Bindings:
    return dict(zip((activate, carry_back), BY_NAME[name], strict=True))
