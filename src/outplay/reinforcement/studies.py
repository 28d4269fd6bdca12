"""What the trainers of a `Guide` share: a replay, a student, and saving them."""

import abc
from typing import Any

from outplay.engine.opposition import Opposition
from outplay.engine.suited import Suited
from outplay.game import Game
from outplay.native.primitives import Floats
from outplay.networks.descent import State
from outplay.networks.guide import Guide
from outplay.reinforcement.replay import Replay
from outplay.reinforcement.student import Student
from outplay.search.symmetries import require_true, symmetries_of
from outplay.seeds import Purpose, generator


class Studies(Suited, abc.ABC):
    """A trainer. `weights` are what it has learned so far, as an agent takes them."""

    def __init__(self, opposition: Opposition, settings: Any, seed: int, start: Floats | None, guide: Guide) -> None:
        self.runner, self.brake = opposition.runner, opposition.brake
        self.settings, self.seed, self.guide, self.games_per_iteration = settings, seed, guide, 0
        self.symmetries = symmetries_of(self.runner.game, settings.symmetries)
        require_true(self.symmetries, self.runner)
        self.replay, rng = Replay(guide, settings.replay), generator(seed, Purpose.WEIGHTS)
        self.student = Student(
            guide,
            start,
            self.replay,
            self.symmetries,
            settings.batch,
            settings.value_weight,
            rng,
            opposition.hardware.device,
        )
        self.weights = self.student.averaged(0)

    @staticmethod
    def require_fit(game: Game) -> None:
        """Refuse a game that it cannot learn."""
        return

    @abc.abstractmethod
    def iterate(self, iteration: int) -> tuple[float, int]: ...

    def challengers(self) -> Floats:
        return self.weights[None]

    def measures(self) -> dict[str, float]:
        """How it is getting on."""
        return self.student.losses()

    def state(self) -> State:
        replay = {f"replay/{name}": array for name, array in self.replay.state().items()}
        return self.student.state() | replay | {"learned": self.weights}

    def restore(self, state: State) -> None:
        self.student.restore(state)
        self.replay.restore({name.removeprefix("replay/"): state[name] for name in state if name.startswith("replay/")})
        self.weights = state["learned"]
