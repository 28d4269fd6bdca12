"""A turn-based PettingZoo environment as a game."""

import functools
from typing import Any, ClassVar

import numpy as np
import pettingzoo
from pettingzoo.env_registry.exceptions import FailedToImport
from pettingzoo.utils import wrappers

from outplay.bridges.actions import DEFAULT_LEVELS
from outplay.bridges.bridge import DEFAULT_MAX_STEPS, Bridge
from outplay.bridges.episodes import Episode, Pool
from outplay.engine.copying import copy_game
from outplay.errors import OutplayError
from outplay.rng import Rng

# These catch illegal actions and calls out of order, and the engine makes neither.
_GUARDS = (wrappers.OrderEnforcingWrapper, wrappers.AssertOutOfBoundsWrapper, wrappers.TerminateIllegalWrapper)
_TRIAL_MOVES = 400


class PettingZooGame(Bridge):
    """Seats are in the order of `possible_agents`, and each one's score is the sum of its rewards.

    Args:
        levels: For Box actions, how many evenly spaced values each dimension takes.
        max_steps: Play is cut short after this many moves, counting every player's.
        team: One player moves for all the agents, and scores the mean of their rewards. By default, where they all
            end with the same total in a little random play.
        **options: The environment's own arguments.
    """

    registration: ClassVar[Any]

    def __init__(
        self, levels: int = DEFAULT_LEVELS, max_steps: int = DEFAULT_MAX_STEPS, team: bool | None = None, **options: Any
    ) -> None:
        pool = Pool(functools.partial(_make_bare, self.registration, **options))
        pool.idle.append(env := pool.make())
        agents = getattr(env, "possible_agents", None)
        if not agents:
            raise OutplayError(f"{type(self).__name__} has no possible_agents, and a game needs a fixed set of seats.")
        seats = [(env.observation_space(agent), env.action_space(agent)) for agent in agents]
        can_render = "rgb_array" in getattr(env, "metadata", {}).get("render_modes", ())
        self._outplay_seats = {agent: seat for seat, agent in enumerate(agents)}
        super().__init__(pool, seats, levels, max_steps, can_render)
        if len(agents) > 1 and (self._shares_rewards() if team is None else team):
            super().__init__(pool, seats, levels, max_steps, can_render, team=True)

    def _shares_rewards(self) -> bool:
        """Equal margins would leave nothing to learn."""
        trial, rng, is_paid = copy_game(self), Rng(), False
        for move in range(_TRIAL_MOVES):
            if move == 0 or trial.over:
                trial.reset(rng)
            trial.step(rng.choice([action for action in range(self._outplay_spec.actions) if trial.legal(action)]))
            if trial.over and np.ptp(trial.score):
                return False
            is_paid |= trial.over and bool(trial.score.any())
        return is_paid

    def _begin(self, episode: Episode) -> None:
        episode.env.reset(seed=episode.seed)
        self._find_mover(episode)

    def _play(self, episode: Episode, action: int) -> None:
        self._step_and_pay(episode.env, self._outplay_actions[self._outplay_seat].value(action))
        self._find_mover(episode)

    def _step_and_pay(self, env: Any, action: Any) -> None:
        env.step(action)
        for agent, reward in env.rewards.items():
            if reward:
                share = self.players / len(self._outplay_seats)
                self.score[self._outplay_seats[agent] % self.players] += float(reward) * share

    def _find_mover(self, episode: Episode) -> None:
        """An agent that finishes before the others still gets a turn, in which it must play None."""
        env = episode.env
        while not env.agents or _has_finished(env, env.agent_selection):
            if all(_has_finished(env, agent) for agent in env.agents):
                self._finish(cut_short=not all(env.terminations[agent] for agent in env.agents))
                return
            self._step_and_pay(env, None)
        agent = env.agent_selection
        self._outplay_seat, episode.seen = self._outplay_seats[agent], env.observe(agent)
        self.player, actions = self._outplay_seat % self.players, self._outplay_actions[self._outplay_seat]
        self._outplay_legal = actions.legal(episode.seen, env.infos[agent]) or [True] * len(actions.values)


def _has_finished(env: Any, agent: Any) -> bool:
    return env.terminations[agent] or env.truncations[agent]


def _make_bare(registration: Any, /, **options: Any) -> Any:
    try:
        env = pettingzoo.make("aec", registration, **options)
    except FailedToImport as error:
        raise OutplayError(
            f"{registration.id} could not be loaded ({error.__cause__})."
            f' Run `pip install "pettingzoo[{registration.namespace}]"`.'
        ) from error
    while type(env) in _GUARDS:
        env = env.env
    return env
