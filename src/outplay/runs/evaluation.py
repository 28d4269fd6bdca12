"""Scoring a player on fresh games."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine import lanes
from outplay.engine.match import Match, Player, RandomPlayer
from outplay.engine.rollouts import Outcomes, Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import thread_count
from outplay.errors import OutplayError
from outplay.native.primitives import Ints
from outplay.resources import require_memory
from outplay.runs.agent import Agent
from outplay.runs.catalog import GameSource
from outplay.runs.players import PlayerSource, seat_players
from outplay.seeds import Purpose, checked_seed, game_seeds
from outplay.settings import whole_number

MOST_GAMES = 100_000_000
_OPENING_BETWEEN_AGENTS = 2


@dataclass(frozen=True)
class Evaluation:
    """`mean` is the player's margin: its score, less the mean of the others'. `low` and `high` bound it, at 95%.

    Alone, a player wins if the game calls `win`, and loses if it ends otherwise. A truncated game is a draw.
    """

    games: int
    mean: float
    low: float
    high: float
    wins: int
    draws: int
    losses: int
    truncated: int
    steps: int

    def __str__(self) -> str:
        return f"{self.mean:.4g} (95%: {self.low:.4g} to {self.high:.4g}) over {self.games:,} fresh games"

    @classmethod
    def of(cls, outcomes: Outcomes, seats: Ints) -> "Evaluation":
        margins, scores, cut = outcomes.margins(seats), outcomes.scores, outcomes.endings == lanes.CUT_SHORT
        if scores.shape[1] == 1:
            won, lost = outcomes.endings == lanes.WON, outcomes.endings == lanes.ENDED
        else:
            own = scores[np.arange(len(seats)), seats]
            lost = ~cut & (own < scores.max(1))
            won = ~cut & ((scores >= own[:, None]).sum(1) == 1)
        mean, spread = float(margins.mean()), _half_interval(margins)
        counts = (int(count.sum()) for count in (won, ~won & ~lost, lost, cut, outcomes.steps))
        return cls(len(seats), mean, mean - spread, mean + spread, *counts)


def evaluate(
    agent: PlayerSource,
    game: GameSource,
    *,
    vs: PlayerSource | None = None,
    games: int = 1000,
    seat: int | None = None,
    openings: int | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
) -> Evaluation:
    """Score `agent` on fresh games.

    Args:
        vs: Who fills the other seats. The default is random play.
        seat: The agent's seat, from 0. By default it takes each in turn.
        openings: How many first moves are random, each opening being played from every seat. The default is 2
            between trained agents, which would otherwise repeat one game, and 0 for the rest.
        rules: For a game that is given by name. They override those that the agent remembers.
    """
    made, (player, opponent) = seat_players(game, rules, agent, "random" if vs is None else vs)
    runner = Runner(made, compiled)
    players = runner.spec.players
    if vs is not None and players == 1:
        raise OutplayError(f"{type(made).__name__} has one player, so there is nobody to play against. Leave out vs.")
    games = whole_number("games", games, 1, MOST_GAMES)
    require_memory(games * 64 * (1 + players), "Scoring this many games", "Ask for fewer.")
    if openings is None:
        openings = _OPENING_BETWEEN_AGENTS * (isinstance(player, Agent) and isinstance(opponent, Agent))
    openings = whole_number("openings", openings, 0, runner.spec.max_steps)
    seats = np.arange(games) % players if seat is None else np.full(games, whole_number("seat", seat, 0, players - 1))
    seeds = game_seeds(games, checked_seed(seed), Purpose.EVALUATION)
    if openings and seat is None:
        seeds = seeds[np.arange(games) // players]
    return Evaluation.of(play_games(runner, player, opponent, seats, seeds, openings, thread_count(threads)), seats)


def play_games(
    runner: Runner, player: Player, opponent: Player, seats: Ints, seeds: Ints, opening: int, threads: int
) -> Outcomes:
    """`player` takes `seats[game]`, and `opponent` the rest."""
    sides = [player, opponent]
    is_player = np.arange(runner.spec.players) == seats[:, None]
    agents = [side for side in sides if isinstance(side, Agent)]
    if len({agent.layout for agent in agents}) > 1 or not all(isinstance(side, Agent | RandomPlayer) for side in sides):
        return _play_one_by_one(
            runner, [[sides[not mine] for mine in row] for row in is_player.tolist()], seeds, opening
        )
    rows = [agents.index(side) if isinstance(side, Agent) else lanes.RANDOM for side in sides]
    rollouts = Rollouts(runner, agents[0].layout if agents else None, threads)
    return rollouts.play(np.array([agent.weights for agent in agents]), np.where(is_player, *rows), seeds, opening)


def _play_one_by_one(runner: Runner, tables: Sequence[Sequence[Player]], seeds: Ints, opening: int) -> Outcomes:
    match, rows = Match(runner), []
    for table, seed in zip(tables, seeds, strict=True):
        match.reset(seed)
        rows.append((len(list(match.play(table, opening))), match.ending, match.scores.copy()))
    return Outcomes(*map(np.array, zip(*rows, strict=True)))


def _half_interval(values: Any) -> float:
    """Half the width of Student's 95% interval for the mean."""
    freedom = len(values) - 1
    if not freedom:
        return 0.0
    z = 1.959964
    series = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)  # Within 1% from 4.
    return {1: 12.706, 2: 4.303, 3: 3.182}.get(freedom, series) * float(values.std(ddof=1)) / math.sqrt(len(values))
