"""Activations on vectors. Each has a partner that carries a slope back through it, given the value that it gave."""

from outplay.native.linker import Bindings, slot
from outplay.native.primitives import Vector, splat, vector_max, vector_min, where_positive


@slot
def activate(x: Vector) -> Vector: ...


@slot
def carry_back(y: Vector, slope: Vector) -> Vector: ...


def relu(x: Vector) -> Vector:
    return vector_max(x, splat(0.0))


def through_relu(y: Vector, slope: Vector) -> Vector:
    return where_positive(y, slope)


def tanh(x: Vector) -> Vector:
    """Lambert's continued fraction, to twelve terms. It is within 1e-6, and is the same on every processor."""
    x = vector_min(vector_max(x, splat(-8.0)), splat(8.0))
    square = x * x
    top, bottom = splat(25.0), splat(1.0)
    for odd in range(23, 0, -2):
        top, bottom = splat(odd) * top + square * bottom, top
    return x * bottom / top


def through_tanh(y: Vector, slope: Vector) -> Vector:
    return slope * (splat(1.0) - y * y)


def sigmoid(x: Vector) -> Vector:
    return splat(0.5) + splat(0.5) * tanh(splat(0.5) * x)


def through_sigmoid(y: Vector, slope: Vector) -> Vector:
    return slope * y * (splat(1.0) - y)


BY_NAME = {"relu": (relu, through_relu), "tanh": (tanh, through_tanh), "sigmoid": (sigmoid, through_sigmoid)}


def bindings(name: str) -> Bindings:
    return dict(zip((activate, carry_back), BY_NAME[name], strict=True))
