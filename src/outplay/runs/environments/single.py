"""One seat of a game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from outplay.engine.margins import margin_among
from outplay.engine.match import Match, Player
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.game import Observation, Spec
from outplay.runs.environments import conventions, rendering
from outplay.runs.environments.conventions import LARGEST_INPUT, Illegal
from outplay.seeds import checked_seed


def observation_space(spec: Spec) -> gymnasium.Space[Any]:
    return gymnasium.spaces.Box(-LARGEST_INPUT, LARGEST_INPUT, spec.observation, np.float32)


class GameEnv(gymnasium.Env[Observation, Any]):
    """A step is the learner's move, then the others' until its next turn.

    A game has nothing to show a seat that is not to move, so an episode that ends so repeats its last observation.
    """

    metadata = {"render_modes": rendering.MODES, "render_fps": rendering.FRAMES_PER_SECOND}

    def __init__(
        self, runner: Runner, opponent: Player, seat: int | None, illegal: Illegal, render_mode: str | None
    ) -> None:
        self.metadata = dict(self.metadata)  # A vector environment adds to its first member's.
        self.observation_space = observation_space(runner.spec)
        self.action_space = gymnasium.spaces.Discrete(runner.spec.actions)
        self.render_mode, self._renderer = render_mode, rendering.Renderer(render_mode)
        self._opponent, self._fixed_seat, self._illegal = opponent, seat, conventions.checked_rule(illegal)
        self._match, self._started = Match(runner), False
        self._seen = np.zeros(runner.spec.observation, np.float32)
        self._seat, self._margin = 0, 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        match = self._match
        if seed is not None:
            super().reset(seed=(seed := checked_seed(seed)))
        elif self._started:
            seed = conventions.next_seed(match.seed)
        else:
            seed = int(self.np_random.integers(conventions.SEEDS))
        for _ in range(conventions.MOST_DEALS):
            match.reset(seed)
            self._seat = seed % match.spec.players if self._fixed_seat is None else self._fixed_seat
            self._let_others_play()
            if not match.finished:
                self._started, self._margin = True, 0.0
                return self._seen.copy(), self._info(illegal=False)
            seed = conventions.next_seed(seed)
        raise OutplayError(conventions.NO_TURN)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        match = self._match
        if not self._started or match.finished:
            raise OutplayError(conventions.NOT_STARTED)
        illegal = conventions.play(match, action, self._illegal)
        self._let_others_play()
        before, self._margin = self._margin, margin_among(match.scores.tolist(), self._seat)
        return self._seen.copy(), self._margin - before, *conventions.ending(match), self._info(illegal)

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal, under the name that maskable learners look for."""
        return self._match.legal & (self._match.player == self._seat)

    def render(self) -> Any:
        return self._renderer.render(self._match if self._started else None)

    def _let_others_play(self) -> None:
        match = self._match
        while match.player != self._seat and not match.finished:
            match.step(self._opponent.choose(match))
        if match.player == self._seat:
            self._seen[...] = match.observation

    def _info(self, illegal: bool) -> dict[str, Any]:
        return {"action_mask": self.action_masks().view(np.int8), "seat": self._seat, "illegal_action": illegal}
