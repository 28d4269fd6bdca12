"""Which of our functions stands for each of Python's and NumPy's."""

import functools
import importlib
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

_FOR_PYTHON = ("basics", "maths", "iterators", "sequences", "containers")
_FOR_NUMPY = ("creation", "shapes", "elementwise", "reductions")  # Loaded once a game is seen to use NumPy's.
HELPERS: dict[str, Any] = {}
_replacements: dict[Any, Replacement] = {}


class Replacement(NamedTuple):
    """`function` is inlined, unless it `emits`: then it is called with the trace and descriptions of its arguments.

    A `fused` function reads its arguments once and keeps none. One that is `unordered` gives the same result for
    items in any order, so it may be given a set, unless it is also given a key.
    """

    function: Callable[..., Any]
    emits: bool
    fused: bool
    unordered: bool

    def any_order(self, kwargs: dict[str, Any]) -> bool:
        return self.unordered and "key" not in kwargs


def replaces(*originals: Any, fused: bool = False, unordered: bool = False) -> Callable[[Any], Any]:
    return _registering(originals, False, fused, unordered)


def emits(*originals: Any, unordered: bool = False) -> Callable[[Any], Any]:
    """With no originals, this makes a function that the library's own Python can call."""
    return _registering(originals, True, True, unordered)


def helper(function: Any) -> Any:
    """Let the compiler call this by name, for an operator that has no function to replace."""
    HELPERS[function.__name__] = function
    return function


def find(function: Any) -> Replacement | None:
    owner = getattr(function, "__objclass__", function)
    if (getattr(owner, "__module__", None) or type(owner).__module__).startswith("numpy"):
        load(_FOR_NUMPY)
    return _replacements.get(function) if isinstance(function, Hashable) else None


@functools.cache
def load(modules: tuple[str, ...] = _FOR_PYTHON) -> None:
    for name in modules:
        importlib.import_module(f"{__package__}.{name}")


def _registering(originals: tuple[Any, ...], *options: bool) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        _replacements.update(dict.fromkeys((*originals, function), Replacement(function, *options)))
        return function

    return register
