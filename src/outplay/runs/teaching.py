"""What `imitate` learns from: the games of a teacher, or those in a file."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from outplay.engine.margins import margin_among
from outplay.engine.match import Match, Player, RandomPlayer
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.reinforcement.lessons import ILLEGAL, Moves
from outplay.reinforcement.replay import ABSENT, Replay, keys_of
from outplay.runs.agent import Agent
from outplay.runs.recordings import read_games
from outplay.search.mcts import MCTS
from outplay.search.perfect import Perfect
from outplay.search.searcher import Searcher
from outplay.search.toolkit import has_hook
from outplay.supervised.imitate import ImitationSettings

_RATE_BY_VALUE = ("q", "dqn", "td")  # Methods whose ratings are the margin yet to be gained.
_TIE = 1e-6  # Ratings this close are equal.
_MOST_GAMES_WITHOUT_A_MOVE = 1000


class Teaching:
    """The teacher plays every seat, and slips now and then, so that it is also asked about positions after mistakes.

    In each game, each seat slips at a rate of its own, since the copy will have to play well against anyone.
    """

    def __init__(self, runner: Runner, teacher: Player, settings: ImitationSettings, brake: Brake) -> None:
        self._match, self._teacher, self._settings, self._brake = Match(runner), teacher, settings, brake
        if isinstance(teacher, Searcher):
            teacher.prepare(runner)

    def demonstrate(self, count: int, rng: np.random.Generator, known: Replay) -> Moves:
        match, settings, notes, games = self._match, self._settings, _Notes(), 0
        while len(notes.rows) < count:
            if games == _MOST_GAMES_WITHOUT_A_MOVE and not notes.rows:
                raise OutplayError("Every game ends before the teacher is asked for a move. Lower the setting opening.")
            match.reset(int(rng.integers(2**63 - 1)))
            slips = rng.random(match.spec.players) ** (1 / settings.exploration - 1 if settings.exploration else np.inf)
            while not match.finished and len(match.moves) < settings.opening:
                match.step(RandomPlayer().choose(match))
            while not match.finished and len(match.moves) < settings.opening + settings.longest:
                self._brake.check()
                policy, value = self._advice(known)
                choices = np.flatnonzero(match.legal if rng.random() < slips[match.player] else policy == policy.max())
                notes.play(match, games, int(choices[rng.integers(len(choices))]), policy, value)
            games += 1
        return notes.moves()

    def _advice(self, known: Replay) -> tuple[Floats, float]:
        """A policy, and the mover's margin at the end if the teacher gives that. A search is asked only once."""
        match, teacher = self._match, self._teacher
        if isinstance(teacher, Searcher):
            row = known.row_of(keys_of(match.observation.reshape(1, -1), _policy(match, [])[None])[0])
            if row != ABSENT:
                return known.rows.policies[row].copy(), margin_among(match.scores, match.player) + known.rows.values[
                    row, 0
                ]
            best, value = _searched(teacher, match)
        elif isinstance(teacher, Agent) and teacher.method in _RATE_BY_VALUE:
            ratings = np.where(match.legal, teacher.ratings(match), -np.inf)
            best = np.flatnonzero(ratings >= ratings.max() - _TIE).tolist()
            value = margin_among(match.scores, match.player) + float(ratings.max())
        else:
            best, value = [teacher.choose(match)], math.nan
        return _policy(match, best), value


class Recorded:
    """Each game in a file, once. `resumed` puts off reading it, since a checkpoint already holds its positions."""

    def __init__(self, runner: Runner, path: str, resumed: bool) -> None:
        self._runner, self._path = runner, path
        self._moves = None if resumed else self._read()

    def demonstrate(self, count: int, rng: np.random.Generator, known: Replay) -> Moves | None:
        moves, self._moves = None if known.added else self._moves or self._read(), None
        return moves

    def _read(self) -> Moves:
        match, notes = Match(self._runner), _Notes()
        for number, game in enumerate(read_games(self._path, match)):
            match.reset(0)
            for action in game.actions:
                notes.play(match, number, action, _policy(match, [action]), math.nan)
            if game.result is not None and match.player >= 0:
                notes.rows[-1] |= {"after": np.array([game.result, -game.result]), "ends": 1}
        return notes.moves()


class _Notes:
    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []

    def play(self, match: Match, game: int, action: int, policy: Floats, value: float) -> None:
        row = {"game": game, "seats": match.player, "observations": match.observation.flatten(), "policies": policy}
        row |= {"before": _margins(match.scores), "values": value, "typical": policy[action] / policy.max()}
        match.step(action)
        self.rows.append(row | {"after": _margins(match.scores), "is_proven": 0, "ends": match.player < 0})

    def moves(self) -> Moves:
        moves = Moves(*(np.array([row[name] for row in self.rows]) for name in Moves._fields))
        return moves._replace(ends=moves.ends.astype(np.uint8))


def _searched(teacher: Searcher, match: Match) -> tuple[list[int], float]:
    """A heuristic's value is on a scale of its own, so there the game's result is learned instead."""
    game = match.runner.game
    if isinstance(teacher, Perfect):
        best, value = teacher.best_actions(match)
        return best, float(np.sign(value)) if has_hook(game, "search_value") else value
    found = teacher.analyse(match)
    is_margin = isinstance(teacher, MCTS) or getattr(teacher, "value", None) or not has_hook(game, "heuristic")
    return [found.action], found.value if is_margin and found.value is not None else math.nan


def _policy(match: Match, best: Sequence[int]) -> Floats:
    policy = np.where(match.legal, np.float32(0), np.float32(ILLEGAL))
    policy[list(best)] = 1 / max(len(best), 1)
    return policy


def _margins(scores: Any) -> Any:
    return np.array([margin_among(scores, seat) for seat in range(len(scores))])
