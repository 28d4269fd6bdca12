"""What the games that wrap an environment have in common."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled

from outplay.bridges.actions import Actions
from outplay.bridges.episodes import Episode, Pool
from outplay.bridges.frames import draw_frame
from outplay.bridges.observations import encoding_of, marked, padded
from outplay.canvas import Canvas
from outplay.engine.copying import copy_game
from outplay.game import CUT_SHORT_BY_GAME, NOBODY, Game, Observation
from outplay.rng import Rng
from outplay.settings import whole_number

DEFAULT_MAX_STEPS = 10_000
_SEEDS = 2**31  # Some environments hand their seed to libraries that take no more.


class Bridge(Game):
    """Copies of a game share its episode. One that another has left behind replays its moves in an episode of its own.

    Attributes are named `_outplay_...` so that `copy_game` shares them.
    """

    _outplay_bridge = True
    _outplay_episode: Episode

    def __init__(
        self,
        pool: Pool,
        seats: Sequence[tuple[Any, Any]],
        levels: int,
        max_steps: int,
        can_render: bool,
        team: bool = False,
    ) -> None:
        """`seats` has an observation space and an action space for each agent. Smaller ones are padded.

        A `team` is one player, who moves for each agent in turn.
        """
        encodings = [encoding_of(space) for space, _ in seats]
        if len({encoding.shape for encoding in encodings}) > 1:
            encodings = [padded(encoding, max(other.size for other in encodings)) for encoding in encodings]
        if team and len(encodings[0].shape) == 1:
            encodings = [marked(encoding, seat, len(seats)) for seat, encoding in enumerate(encodings)]
        actions = [Actions(space, levels) for _, space in seats]
        names = {own.names for own in actions}
        super().__init__(
            actions=names.pop() if len(names) == 1 else max(map(len, names)),
            observation=encodings[0].shape,
            players=1 if team else len(seats),
            max_steps=whole_number("max_steps", max_steps, 1, 2**62),
        )
        self._outplay_pool, self._outplay_actions = pool, actions
        self._outplay_writers = [encoding.write for encoding in encodings]
        self._outplay_viewer = _Viewer(pool.make) if can_render else None
        self._outplay_legal: list[Any] | None = None
        self._outplay_played = self._outplay_seat = 0

    def env_action(self, action: int, seat: int = 0) -> Any:
        """What to give the environment's own `step` for an action that an agent chose."""
        return self._outplay_actions[seat].value(action)

    def reset(self, rng: Rng) -> None:
        self._start(self._outplay_pool, rng.integers(_SEEDS))

    def step(self, action: int, rng: Rng | None = None) -> None:
        episode = self._outplay_episode
        if len(episode.moves) != self._outplay_played:
            episode = self._catch_up()
        episode.moves.append(action)
        self._outplay_played += 1
        self._play(episode, action)

    def legal(self, action: int) -> bool:
        flags = self._outplay_legal
        return flags is None or (action < len(flags) and bool(flags[action]))

    def observe(self, out: Observation) -> None:
        episode = self._outplay_episode
        if len(episode.moves) != self._outplay_played:
            episode = self._catch_up()
        self._outplay_writers[self._outplay_seat](out, episode.seen)

    def draw(self, canvas: Canvas) -> None:
        """The environment's own picture, or else the numbers that the player sees."""
        frame = self._outplay_viewer and self._outplay_viewer.frame(self)
        if frame is not None:
            draw_frame(canvas, frame)
            return
        canvas.size(100, 1)
        if not self.over:
            self.observe(seen := np.zeros(self.observation, np.float32))
            canvas.caption(np.array2string(seen.ravel(), 50, precision=2, suppress_small=True, threshold=100))

    def _begin(self, episode: Episode) -> None:
        """Reset the environment with the episode's seed, and note its first position."""
        raise NotImplementedError

    def _play(self, episode: Episode, action: int) -> None:
        """Step the environment, and note its rewards and its new position."""
        raise NotImplementedError

    def _finish(self, cut_short: bool, won: bool = False) -> None:
        self.over = True
        self._outplay_winner = CUT_SHORT_BY_GAME if cut_short else 0 if won else NOBODY

    def _start(self, pool: Pool, seed: int) -> None:
        self._outplay_episode, self._outplay_played = Episode(pool, pool.take(), seed), 0
        self.over, self.score[:], self._outplay_winner = False, 0, NOBODY
        self._begin(self._outplay_episode)

    def _catch_up(self) -> Episode:
        shared = self._outplay_episode
        moves = shared.moves[: self._outplay_played]
        self._start(self._outplay_pool, shared.seed)
        for move in moves:
            self.step(move)
        return self._outplay_episode


class _Viewer:
    """Follows a game in an environment that renders, so that those which train do not pay for pictures."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self._pool = Pool(lambda: make(render_mode="rgb_array"))
        self._follower: Bridge | None = None

    def frame(self, game: Bridge) -> Any:
        """None where the library that draws is not installed."""
        try:
            return self._follow(game)._outplay_episode.env.render()
        except DependencyNotInstalled, ImportError:
            return None

    def _follow(self, game: Bridge) -> Bridge:
        seed, moves = game._outplay_episode.seed, game._outplay_episode.moves[: game._outplay_played]
        shown = self._follower and self._follower._outplay_episode
        if not self._follower or not shown or shown.seed != seed or shown.moves != moves[: len(shown.moves)]:
            self._follower = shown = None  # Frees its environment for the new one.
            follower = copy_game(game)
            follower._start(self._pool, seed)
            self._follower = follower
        for move in moves[self._follower._outplay_played :]:
            self._follower.step(move)
        return self._follower
