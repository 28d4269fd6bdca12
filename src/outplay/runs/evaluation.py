"""Scoring a player on fresh games."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from outplay.engine import lanes
from outplay.engine.batch import Batch
from outplay.engine.hardware import THIS_CPU, Hardware, using
from outplay.engine.match import Match, Player, RandomPlayer
from outplay.engine.matches import Matches, gathered, play_out
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake, thread_count
from outplay.errors import OutplayError
from outplay.resources import require_memory
from outplay.runs.agent import Agent
from outplay.runs.catalog import GameSource
from outplay.runs.crews import counted, share_out
from outplay.runs.players import PlayerSource, seat_opponents
from outplay.runs.scores import Evaluation
from outplay.search.searcher import Searcher
from outplay.seeds import Purpose, checked_seed, game_seeds
from outplay.settings import whole_number

MOST_GAMES = 100_000_000
_GAMES, _GAMES_WITH_SEARCH = 1000, 100
_OPENING_BETWEEN_AGENTS = 2


def evaluate(
    agent: PlayerSource,
    game: GameSource,
    *,
    vs: PlayerSource | None = None,
    games: int | None = None,
    seat: int | None = None,
    openings: int | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
    progress: bool = False,
    device: str | None = None,
    ray: str | None = None,
) -> Evaluation:
    """Score `agent` on fresh games.

    Args:
        vs: Who fills the other seats. The default is random play.
        games: By default 1,000, or 100 if either side searches.
        seat: The agent's seat, from 0. By default it takes each in turn.
        openings: How many first moves are random, each opening being played from every seat. The default is 2
            between deterministic agents, which would otherwise repeat one game, and 0 for the rest.
        rules: For a game that is given by name. They override those that the agent remembers.
        device: `cuda` plays on a GPU.
        ray: `local` or a cluster's address, to play on Ray's workers.
    """
    made, (player, opponent) = seat_opponents(game, rules, vs, agent)
    with using(device, ray, threads) as hardware:
        runner = Runner(made, compiled, quiet=hardware.device.is_gpu)
        return score_player(runner, player, opponent, games, seat, openings, seed, threads, progress, hardware)


def score_player(
    runner: Runner,
    player: Player,
    opponent: Player,
    games: int | None,
    seat: int | None,
    openings: int | None,
    seed: int,
    threads: int | None,
    progress: bool,
    hardware: Hardware = THIS_CPU,
) -> Evaluation:
    players, sides = runner.spec.players, (player, opponent)
    if games is None:
        games = _GAMES_WITH_SEARCH if any(isinstance(side, Searcher) for side in sides) else _GAMES
    games = whole_number("games", games, 1, MOST_GAMES)
    require_memory(games * 64 * (1 + players), "Scoring this many games", "Ask for fewer.")
    if openings is None:
        openings = _OPENING_BETWEEN_AGENTS * all(getattr(side, "deterministic", False) for side in sides)
        openings = min(openings, runner.spec.max_steps)
    openings = whole_number("openings", openings, 0, runner.spec.max_steps)
    seats = np.arange(players) if seat is None else np.array([whole_number("seat", seat, 0, players - 1)])
    seeds = game_seeds(games, checked_seed(seed), Purpose.EVALUATION)
    if openings and seat is None:
        seeds = seeds[np.arange(games) // players]
    is_player, threads = np.arange(players) == seats[:, None], thread_count(threads)
    agents = [side for side in sides if isinstance(side, Agent)]
    kinds: set[tuple[Any, bool]] = {(agent.layout, agent.mixed) for agent in agents} or {(None, False)}
    if len(kinds) == 1 and all(isinstance(side, Agent | RandomPlayer) for side in sides):
        (layout, mixed), networks = kinds.pop(), [agent.weights for agent in agents]
        rows = [agents.index(side) if isinstance(side, Agent) else lanes.RANDOM for side in sides]
        batch = Batch(networks, np.where(is_player, *rows), seeds, openings)
        return Evaluation.of(Rollouts(runner, layout, threads, None, mixed, hardware).play_batch(batch), seats)
    if hardware.for_games.is_gpu:
        raise OutplayError(
            "A GPU plays random moves and networks of one layout, and cannot search or run a player of your own."
            " Leave out --device."
        )
    table, brake = np.where(is_player, 0, 1), Brake()
    if (farm := hardware.farm) and not (farm.optional and runner.expects_speed):
        return Evaluation.of(Matches(runner, sides, brake, farm).play_batch(Batch([], table, seeds, openings)), seats)

    def play(match: Match, crew: Sequence[Player], game: int) -> tuple[int, int, Any]:
        return play_out(match, [crew[side] for side in table[game % len(table)]], seeds[game], openings, brake)

    results = counted(share_out(runner, sides, play, range(games), threads), games, "Games", progress)
    return Evaluation.of(gathered(results), seats)
