"""A game as a turn-based PettingZoo environment."""

import secrets
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from outplay.engine.margins import margin_among
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.runs.environments import conventions, rendering
from outplay.runs.environments.conventions import Illegal
from outplay.runs.environments.single import observation_space
from outplay.seeds import checked_seed


class TurnsEnv(AECEnv):  # type: ignore[misc]
    """An agent that is not to move gets what it saw on its last turn, and a mask of zeros."""

    def __init__(self, runner: Runner, illegal: Illegal, render_mode: str | None) -> None:
        super().__init__()
        spec = runner.spec
        self.metadata = {
            "name": type(runner.game).__name__,
            "is_parallelizable": False,
            "render_modes": rendering.MODES,
            "render_fps": rendering.FRAMES_PER_SECOND,
        }
        self._seats = {f"player_{seat}": seat for seat in range(spec.players)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.action_spaces: dict[str, Any] = {agent: spaces.Discrete(spec.actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(spec), action_mask=spaces.Box(0, 1, (spec.actions,), np.int8)
            )
            for agent in self._seats
        }
        self.render_mode, self._renderer = render_mode, rendering.Renderer(render_mode)
        self._illegal = conventions.checked_rule(illegal)
        self._match, self._started = Match(runner, secrets.randbelow(conventions.SEEDS)), False
        self._seen = np.zeros((spec.players, *spec.observation), np.float32)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        match = self._match
        match.reset(conventions.next_seed(match.seed) if seed is None else checked_seed(seed))
        for _ in range(conventions.MOST_DEALS):
            if not match.finished:
                break
            match.reset(conventions.next_seed(match.seed))
        else:
            raise OutplayError(conventions.NO_TURN)
        self.agents, self._started = list(self._seats), True
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.infos = {agent: {"illegal_action": False} for agent in self.agents}
        self._margins = dict.fromkeys(self.agents, 0.0)
        self._seen[...] = 0
        self._note_position()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise OutplayError(conventions.NOT_STARTED)
        if self._match.finished:
            self._was_dead_step(action)
            return
        mover = self.agent_selection
        self.infos[mover] = {"illegal_action": conventions.play(self._match, action, self._illegal)}
        scores, before = self._match.scores.tolist(), self._margins
        self._margins = {agent: margin_among(scores, seat) for agent, seat in self._seats.items()}
        self.rewards = {agent: self._margins[agent] - before[agent] for agent in self.agents}
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        self._note_position()

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self._seats[agent]
        mask = self._match.legal & (self._match.player == seat)
        return {"observation": self._seen[seat].copy(), "action_mask": mask.view(np.int8)}

    def render(self) -> Any:
        return self._renderer.render(self._match if self._started else None)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks this of an environment that renders."""

    def _note_position(self) -> None:
        match = self._match
        self.terminations, self.truncations = (dict.fromkeys(self.agents, flag) for flag in conventions.ending(match))
        if match.player >= 0:
            self.agent_selection: str = self.possible_agents[match.player]
            self._seen[match.player] = match.observation
