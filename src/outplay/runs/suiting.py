"""Choosing a method from what a game is like."""

from typing import NamedTuple

from outplay.engine.runner import Runner


class Suggestion(NamedTuple):
    methods: tuple[str, ...]
    reason: str


def suggest(runner: Runner) -> Suggestion:
    return Suggestion(("ga",), "")
