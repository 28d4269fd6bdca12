"""`arena`: a round robin, with Elo ratings."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.runs.catalog import GameSource
from outplay.runs.evaluation import score_player
from outplay.runs.players import PlayerSource, seat_players

_ELO = 400 / math.log(10)


@dataclass(frozen=True)
class Rating:
    """Ratings average 0, and `low` and `high` bound each at 95%. `points` is the share of them won."""

    name: str
    elo: float
    low: float
    high: float
    points: float


@dataclass(frozen=True)
class Pairing:
    """The results are the first's."""

    first: str
    second: str
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class Standings:
    ratings: list[Rating]
    pairings: list[Pairing]


def arena(
    agents: Sequence[PlayerSource],
    game: GameSource,
    *,
    games: int = 20,
    openings: int | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
    progress: bool = False,
) -> Standings:
    """Play `games` games between each pair of agents, from both seats, and rate them, best first."""
    if isinstance(agents, str) or len(agents) < 2:
        raise OutplayError("An arena needs at least two agents.")
    made, players = seat_players(game, rules, *agents)
    runner, names = Runner(made, compiled), list(map(str, agents))
    if runner.spec.players != 2:
        raise OutplayError(
            f"Ratings need a game for two, and {type(made).__name__} is for {runner.spec.players}. Use eval."
        )
    points, pairings = np.zeros((len(players), len(players))), []
    for a, b in itertools.combinations(range(len(players)), 2):
        result = score_player(runner, players[a], players[b], games, None, openings, seed, threads, progress)
        points[a, b], points[b, a] = result.wins + result.draws / 2, result.losses + result.draws / 2
        pairings.append(Pairing(names[a], names[b], result.wins, result.draws, result.losses))
    elos, spreads = elo_ratings(points)
    shares = points.sum(1) / (games * (len(players) - 1))
    rows = zip(names, elos.tolist(), (elos - spreads).tolist(), (elos + spreads).tolist(), shares.tolist(), strict=True)
    return Standings(sorted(itertools.starmap(Rating, rows), key=lambda rating: -rating.elo), pairings)


def elo_ratings(points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The likeliest ratings, by Newton's method, and their 95% margins. `points[a, b]` is what a took from b.

    Each pair is given one extra draw, so that a clean sweep has a finite rating.
    """
    points = points + 0.5 * (1 - np.eye(len(points)))
    games, strengths = points + points.T, np.zeros(len(points))
    for _ in range(100):
        expected = 1 / (1 + np.exp(strengths - strengths[:, None]))
        weights = games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-12, hermitian=True)
        strengths += np.clip(covariance @ (points - games * expected).sum(1), -1, 1)
    return _ELO * (strengths - strengths.mean()), 1.96 * _ELO * np.sqrt(np.diag(covariance))
