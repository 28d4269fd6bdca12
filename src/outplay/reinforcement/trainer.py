"""What the reinforcement methods share: rounds of acting and learning, and the scaling of inputs and rewards."""

import abc
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.suited import Suited
from outplay.native.primitives import Floats
from outplay.networks.modules import TorchLayout
from outplay.reinforcement import acting
from outplay.reinforcement.actors import Actors, State
from outplay.reinforcement.record import Record
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_GROWTH, _LONGEST = 0.06, 2_000_000  # An iteration adds this share to the moves so far, and at most this many.
_FIRST_TICKS, _ROUND_SHARE = 16, 64  # Rounds start short, for quick progress, and lengthen, for less noise.
_LEAST_GAMES = 4  # It also lasts as long as this many games, so that judging it is not most of the work.
_MOST_GROWTH = 0.2  # But it waits no longer than this for them, since an iteration that time cuts short is lost.
_WEIGHTS_FOR_A_MOVE = 16  # Likewise for saving a large network or table.
_PLAY_FOR_ONE_LESSON = 8  # About this many moves can be played in the time that it takes to learn from one.


@dataclass(frozen=True)
class ReinforcementSettings:
    discount: float = setting(0.995, "What a reward is worth for each of the player's moves that it is delayed.", 0, 1)
    lanes: int = setting(32, "Games in progress at once.", 1, 65_536)
    ticks: int = setting(128, "The most moves in each of them between updates.", 1, 65_536)
    rivals: float = setting(0.2, "In self-play, the share of games against past champions.", 0, 1)


@dataclass(frozen=True)
class ExploringSettings(ReinforcementSettings):
    exploration: float = setting(0.5, "The boldest lane's chance of a random move, once it has annealed from 1.", 0, 1)
    exploration_steps: int = setting(30_000, "The moves after which that chance is half way there.", 1)


class Reinforcement(Suited, abc.ABC):
    """A trainer. Its schedules follow the number of moves played, and never the budget."""

    def __init__(self, opposition: Opposition, settings: Any, seed: int, ticks_kept: int | None = None) -> None:
        self.opposition, self.settings, self.seed, self.spec = opposition, settings, seed, opposition.runner.spec
        is_duel = opposition.self_play and self.spec.players == 2 and not self.spec.hidden and self.is_off_policy()
        ticks = (ticks_kept or settings.ticks) + 1
        self.record = Record(
            self.spec, opposition.layout, settings.lanes, ticks, is_duel, opposition.hardware.for_games
        )
        self.actors = Actors(opposition, self.record, seed, self.samples, settings.rivals, settings.discount)
        self.games_per_iteration = 0
        by_torch, is_slow = isinstance(opposition.layout, TorchLayout), not opposition.runner.expects_speed
        self._least_games = _LEAST_GAMES * (9 if by_torch else 3 if is_slow else 1)
        self._weights_for_a_move = _WEIGHTS_FOR_A_MOVE * (32 if by_torch or is_slow else 1)
        self.parts: dict[str, Any] = {"actors": self.actors}  # All that has a state to save.

    def is_off_policy(self) -> bool:
        """Whether it learns the value of best play, however it has played."""
        return not self.samples

    @abc.abstractmethod
    def learn(self, ticks: int, rng: np.random.Generator) -> None:
        """Learn from the ticks that have just been played, and give the actors the result."""

    @abc.abstractmethod
    def weights(self) -> Floats:
        """A copy of what has been learned, as an agent takes it."""

    @property
    def steps(self) -> int:
        return self.actors.tick * self.settings.lanes

    def iterate(self, iteration: int) -> tuple[float, int]:
        rng, began, tallies = generator(self.seed, Purpose.BATCHES, iteration), self.steps, self.actors.tallies
        before = tallies.sum(0)
        self.actors.seat(self.weights())
        while not self._is_long_enough(began, tallies[:, acting.GAMES].sum() - before[acting.GAMES]):
            self._anneal_exploration()
            ticks = min(max(self.actors.tick // _ROUND_SHARE, _FIRST_TICKS), self.settings.ticks)
            self.actors.play(ticks)
            self.learn(ticks, rng)
        games, margins = (tallies.sum(0) - before)[[acting.GAMES, acting.MARGINS]]
        self.games_per_iteration = int(games) * _PLAY_FOR_ONE_LESSON
        return float(margins / games if games else self.actors.margin_so_far()), self.steps - began

    def challengers(self) -> Floats:
        return self.weights()[None]

    def state(self) -> State:
        return {f"{part}/{name}": array for part, it in self.parts.items() for name, array in it.state().items()}

    def restore(self, state: State) -> None:
        for part, it in self.parts.items():
            it.restore({name.partition("/")[2]: array for name, array in state.items() if name.startswith(f"{part}/")})

    def reward_scale(self) -> float:
        """The usual size of a discounted sum of rewards. A rare reward is not blown up."""
        tallies = self.actors.tallies
        usual = math.sqrt(tallies[:, acting.SQUARES].sum() / max(tallies[:, acting.MOVES].sum(), 1))
        return max(usual, tallies[:, acting.LARGEST].max() / 4) or 1.0

    def _is_long_enough(self, began: int, games: float) -> bool:
        played = self.steps - began
        least = max(min(_GROWTH * began, _LONGEST), len(self.actors.weights) / self._weights_for_a_move)
        return played >= least and (games >= self._least_games or played >= began * _MOST_GROWTH)

    def _anneal_exploration(self) -> None:
        """The lanes range from bold to almost greedy (Horgan et al., 2018), so some suit a game of any length."""
        if isinstance(settings := self.settings, ExploringSettings):
            left = 0.5 ** (self.steps / settings.exploration_steps)
            boldest = settings.exploration + (1 - settings.exploration) * left
            self.actors.exploration[:] = boldest ** np.linspace(1, 7 if self.spec.players == 1 else 3, settings.lanes)
