"""What a search may ask of a game, beyond `engine.slots`. `toolkit` fills these from a game's hooks, or without."""

# mypy: disable-error-code="empty-body"

from typing import Any

from outplay.native.linker import constant, slot

HAS_HEURISTIC: bool = constant("whether the game has a heuristic")
KEY_WORDS: int = constant("words in a position's key: one from the game's own hook, or a hash of two")


@slot
def all_actions(game: Any, into: Any, first: int, scratch: Any) -> int:
    """Write the legal actions to `into[first:]`, and give their number."""


@slot
def good_actions(game: Any, into: Any, first: int, scratch: Any) -> int:
    """The same, but the game may leave out those that are no better than another."""


@slot
def margin(game: Any, seat: int, scratch: Any) -> float:
    """The seat's score, less the mean of the others'."""


@slot
def estimate(game: Any, seat: int, scratch: Any) -> float:
    """How good a live position is for the seat: by the heuristic, or else its margin."""


@slot
def final_value(game: Any, seat: int, scratch: Any) -> float:
    """The seat's margin in a finished game, unless the game has a finer value."""


@slot
def lowest(game: Any, scratch: Any) -> float:
    """A bound on the mover's final value under perfect play."""


@slot
def highest(game: Any, scratch: Any) -> float: ...


@slot
def promise(game: Any, scratch: Any) -> float:
    """How good the move that led here looks. Better ones are searched first."""


@slot
def own_key(game: Any, scratch: Any) -> int: ...


@slot
def first_key(game: Any, scratch: Any) -> int:
    """Its bits are well mixed."""


@slot
def second_key(game: Any, scratch: Any) -> int: ...


@slot
def begin_outcomes(rng: Any, limit: int, samples: int, scratch: Any) -> None:
    """See `Enumerator`. With a limit of 0, it is an ordinary stream."""


@slot
def next_outcome(rng: Any, scratch: Any) -> bool: ...


@slot
def outcome_weight(rng: Any, scratch: Any) -> float: ...


@slot
def was_sampled(rng: Any, scratch: Any) -> bool:
    """Whether anything was sampled since `begin_outcomes` or `next_outcome`."""
