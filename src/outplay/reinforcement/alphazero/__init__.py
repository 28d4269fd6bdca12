"""A network learns the moves and values of a search that it guides, in self-play (Silver et al., 2018)."""

import functools
import math
from typing import Any

import numpy as np

from outplay.engine.match import Match
from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.game import Game, spec_of
from outplay.native.primitives import Floats, Ints
from outplay.networks.descent import State
from outplay.networks.guide import SMALL_GAME, Guide, policy_of
from outplay.networks.layout import Layout
from outplay.networks.modules import TorchLayout
from outplay.reinforcement.alphazero.farmed import FarmedSelfPlay
from outplay.reinforcement.alphazero.self_play import SelfPlay
from outplay.reinforcement.alphazero.settings import AlphaZeroSettings
from outplay.reinforcement.lessons import lessons_from
from outplay.reinforcement.pupil import annealed
from outplay.reinforcement.studies import Studies
from outplay.search.chance import meets_chance
from outplay.seeds import Purpose, generator

_GROWTH, _LONGEST = 0.035, 100_000  # An iteration adds this share to the moves so far, and at most this many.
_ROUND_SHARE, _SHORTEST_ROUND, _LONGEST_ROUND = 24, 512, 32_768  # Likewise for a round.
_WINDOW_SHARE, _LEAST_WINDOW = 3, 8192  # It learns from this fraction of all its lessons: the latest.
_CARRIED = 0.5
_FOR_EXACT_VALUES = dict(exploration=0.15, sharpness=30, trace=0.4, reuse=16, batch=128, rate=0.004, value_weight=30)
_FOR_ONE_PLAYER = dict(discount=0.99, opening=0.0)  # Its game may go on for ever, and random moves would only end it.
_MOVES, _LENGTH, _UNSTUDIED = range(3)  # Places in `tally`. The length of a game is a running mean.


class AlphaZero(Studies):
    """In each round, one thread learns from the rounds before while the others play, and then joins them."""

    Settings = AlphaZeroSettings

    def __init__(
        self, opposition: Opposition, settings: AlphaZeroSettings, seed: int, start: Floats | None, guide: Guide
    ) -> None:
        (device, _, farm), given = opposition.hardware, (opposition.runner, guide, settings)
        self._self_play = (
            FarmedSelfPlay(*given, farm, opposition.brake)
            if farm and not farm.optional
            else SelfPlay(*given, opposition.threads, opposition.brake, device)
        )
        super().__init__(opposition, settings, seed, start, guide)
        self.tally = np.zeros(3)
        nothing = np.zeros(0, np.int64)
        self.replay.add(lessons_from(self._self_play.play(self.weights, nothing, nothing), guide, 0), 0)  # Compiles.

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        assert isinstance(layout, Guide)
        by_torch = {"lanes": 64, "batch": 128, "reuse": 8} if isinstance(layout.policy, TorchLayout) else {}
        return by_torch | ({"simulations": 16, "reuse": 32, "batch": 64, "longest": 200} if frugal else {})

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        return (
            {"lanes": 256, "batch": 512} if isinstance(layout, Guide) and isinstance(layout.policy, TorchLayout) else {}
        )

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        """A small game's values can be learned almost exactly. With chance, trying so hard would learn the noise."""
        is_small = runner.spec.inputs <= SMALL_GAME and policy_of(layout).kind == "dense" and runner.expects_speed
        exact = _FOR_EXACT_VALUES if is_small and not meets_chance(Match(runner)) else {}
        return exact | (_FOR_ONE_PLAYER if runner.spec.players == 1 else {})

    @staticmethod
    def require_fit(game: Game) -> None:
        name = type(game).__name__
        if spec_of(game).hidden:
            raise OutplayError(
                f"alphazero learns from a search, and {name} is declared with hidden=True: the search would see what"
                " the players may not, and teach moves that depend on it. Use --method ppo."
            )
        if game._outplay_bridge:
            raise OutplayError(
                f"alphazero has to copy positions, and those of {name} cannot be. Use --method ppo or dqn."
            )

    def iterate(self, iteration: int) -> tuple[float, int]:
        rng, began, margins = generator(self.seed, Purpose.BATCHES, iteration), self.tally[_MOVES], list[Floats]()
        while not margins or self.tally[_MOVES] - began < min(_GROWTH * began, _LONGEST):
            margins.append(self._round(rng))
        self.games_per_iteration = sum(map(len, margins)) * self.settings.simulations
        return float(np.concatenate(margins).mean() if self.games_per_iteration else 0), int(self.tally[_MOVES] - began)

    def _round(self, rng: np.random.Generator) -> Floats:
        """Gives the first player's margin in each game."""
        settings, tally, replay = self.settings, self.tally, self.replay
        seeds, openings = self._jobs(rng)
        window = max(replay.added // _WINDOW_SHARE, _LEAST_WINDOW)
        steps, rate = math.ceil(tally[_UNSTUDIED] * settings.reuse / settings.batch), annealed(settings, tally[_MOVES])
        study = functools.partial(self.student.study, replay.latest(window), steps, rate, rng, self.brake.check)
        moves = self._self_play.play(self.weights, seeds, openings, [study])
        self.weights = self.student.averaged(_CARRIED)
        replay.add(lessons_from(moves, self.guide, settings.trace), window)
        length = (len(moves.game) + openings.sum()) / len(seeds)
        tally[_LENGTH] = (tally[_LENGTH] + length) / 2 if tally[_MOVES] else length
        tally[_MOVES], tally[_UNSTUDIED] = tally[_MOVES] + max(len(moves.game), 1), len(moves.game)
        return moves.after[moves.last_rows, 0].astype(np.float32)

    def _jobs(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Most openings are short, so that the positions of real play are still the best known."""
        played, length = self.tally[_MOVES], max(self.tally[_LENGTH], 1)
        wanted = min(max(played / _ROUND_SHARE, _SHORTEST_ROUND), _LONGEST_ROUND)
        count = max(round(wanted / length), 4) if played else 4
        openings = rng.random(count) ** 2 * self.settings.opening * self.tally[_LENGTH]
        return rng.integers(2**63 - 1, size=count), openings.astype(np.int64)

    def state(self) -> State:
        return super().state() | {"tally": self.tally.copy()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.tally[:] = state["tally"]
