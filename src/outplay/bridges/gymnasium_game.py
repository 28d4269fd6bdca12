"""A Gymnasium environment as a game for one player."""

import dataclasses
import functools
from typing import Any, ClassVar

import gymnasium
from gymnasium.envs.registration import EnvSpec

from outplay.bridges.actions import DEFAULT_LEVELS
from outplay.bridges.bridge import DEFAULT_MAX_STEPS, Bridge
from outplay.bridges.episodes import Episode, Pool


class GymnasiumGame(Bridge):
    """The score is the sum of the rewards.

    Args:
        levels: For Box actions, how many evenly spaced values each dimension takes.
        max_steps: Play is cut short after this many moves. The default is the environment's own limit.
        **options: The environment's own arguments.
    """

    registration: ClassVar[EnvSpec]

    def __init__(self, levels: int = DEFAULT_LEVELS, max_steps: int | None = None, **options: Any) -> None:
        own_limit = options.pop("max_episode_steps", self.registration.max_episode_steps)
        # The engine counts the steps and calls in the right order, so those wrappers would only cost time.
        bare = dataclasses.replace(
            self.registration, max_episode_steps=None, order_enforce=False, disable_env_checker=True
        )
        pool = Pool(functools.partial(self._make, bare, **options))
        pool.idle.append(env := pool.make())
        limit = (own_limit or DEFAULT_MAX_STEPS) if max_steps is None else max_steps
        can_render = "rgb_array" in env.metadata.get("render_modes", ())
        super().__init__(pool, [(env.observation_space, env.action_space)], levels, limit, can_render)

    @staticmethod
    def _make(registration: EnvSpec, **options: Any) -> gymnasium.Env[Any, Any]:
        return gymnasium.make(registration, **options)

    def _begin(self, episode: Episode) -> None:
        episode.seen, info = episode.env.reset(seed=episode.seed)
        self._outplay_legal = self._outplay_actions[0].legal(episode.seen, info)

    def _play(self, episode: Episode, action: int) -> None:
        actions = self._outplay_actions[0]
        episode.seen, reward, terminated, truncated, info = episode.env.step(actions.value(action))
        self.score[0] += float(reward)
        if terminated or truncated:
            threshold = self.registration.reward_threshold
            reached = threshold is not None and self.score[0] >= threshold
            self._finish(cut_short=not terminated, won=bool(info.get("is_success", info.get("success", reached))))
        else:
            self._outplay_legal = actions.legal(episode.seen, info)
