"""A network that tries moves in the game to rate them, where any other needs only an observation."""

import abc
from collections.abc import Callable

from outplay.engine.machine import Toolkit
from outplay.engine.runner import Runner
from outplay.game import Game
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout


class Planner(Layout):
    """Its bindings fill `lanes.sense` with a function that also writes the outputs."""

    @staticmethod
    @abc.abstractmethod
    def toolkit_for(game: Game) -> Toolkit:
        """The operations that it needs. This refuses a game that it cannot play."""

    @abc.abstractmethod
    def adviser(self, weights: Floats) -> Callable[[Runner, Game], Floats]:
        """A function that rates each action in a position of a runner's game."""


def runner_for(layout: Layout | None, runner: Runner) -> Runner:
    return runner.companion(layout.toolkit_for) if isinstance(layout, Planner) else runner
