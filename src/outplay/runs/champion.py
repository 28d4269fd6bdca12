"""Keeping the best network so far, judged on games that had no part in choosing it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.native.primitives import Floats, Ints
from outplay.runs.archive import Arrays
from outplay.runs.folder import Champion
from outplay.runs.loop import Verdict
from outplay.seeds import Purpose, game_seeds

_SCREENING_SHARE = 128  # Each challenger gets this fraction of an iteration's games to earn a duel.
_LEAST_SCREENING = 2
_DUEL_SHARE, _LEAST_DUEL = 32, 6


class Referee:
    """`effort()` is the number of games that cost as much as an iteration. A target is confirmed on `games`.

    The weights that a run starts from, if any, are among its first challengers.
    """

    def __init__(
        self, opposition: Opposition, effort: Callable[[], int], games: int, seed: int, start: Floats | None
    ) -> None:
        self._opposition, self._effort, self._games, self._seed = opposition, effort, games, seed
        self._start = start

    def challenge(self, champion: Champion, challengers: Floats, iteration: int) -> Verdict:
        screening = max(self._effort() // _SCREENING_SHARE, _LEAST_SCREENING)
        duel = max(self._effort() // _DUEL_SHARE, _LEAST_DUEL)
        contest = self._in_the_league if self._opposition.self_play else self._against_the_yardstick
        seeds = (
            game_seeds(n, self._seed, why, iteration)
            for n, why in ((screening, Purpose.SCREENING), (duel, Purpose.DUEL))
        )
        return contest(
            champion, [*challengers, *[self._start] * (iteration == 1 and self._start is not None)], iteration, *seeds
        )

    def confirms(self, champion: Champion, target: float) -> bool:
        """Whether it passes on new games, by enough that it is likely to pass on others."""
        seeds = game_seeds(self._games, self._seed, Purpose.TARGET, champion.iteration)
        margins, _ = self._opposition.margins(champion.weights[None], seeds)
        return bool(margins.mean() - 2 * np.std(margins) / math.sqrt(self._games) >= target)

    def state(self) -> Arrays:
        return self._opposition.league.state()

    def restore(self, state: Arrays) -> None:
        self._opposition.league.restore(state)

    def _against_the_yardstick(
        self, champion: Champion, challengers: list[Any], iteration: int, screening: Ints, duel: Ints
    ) -> Verdict:
        """Screen the challengers on a few games. If the best looks good enough, it meets the champion on more.

        Every game is new, and a champion that seems to have won plays the duel too, so a lucky score wears off.
        """
        play = self._opposition.margins
        margins, steps = play(challengers, screening)
        best, screened = challengers[margins.mean(1).argmax()], float(margins.mean(1).max())
        if screened < champion.score:
            return Verdict(champion, screened, steps)
        if not champion.games:
            return Verdict(Champion(best, screened, len(screening), iteration), screened, steps)
        margins, more = play(best[None], duel)
        score, steps = float(margins.mean()), steps + more
        if score < champion.score:
            margins, more = play(champion.weights[None], duel)
            games, steps = champion.games + len(duel), steps + more
            champion = champion._replace(
                score=champion.score + float((margins - champion.score).sum()) / games, games=games
            )
        winner = Champion(best, score, len(duel), iteration) if score >= champion.score else champion
        return Verdict(winner, screened, steps)

    def _in_the_league(
        self, champion: Champion, challengers: list[Any], iteration: int, screening: Ints, duel: Ints
    ) -> Verdict:
        """The best challenger takes over, unless it does clearly worse than the champion against the same rivals.

        Beating random play better would be no test, since that rewards traps that a good opponent punishes.
        """
        margins, steps = self._opposition.rivalry([*challengers, *[champion.weights] * bool(champion.games)], duel)
        best = margins[: len(challengers)].mean(1).argmax()
        gains = margins[best] - margins[-1]
        scores, more = self._opposition.margins(challengers[best][None], np.concatenate([screening, ~duel]))
        if gains.mean() >= -gains.std() / math.sqrt(len(duel)):
            champion = Champion(challengers[best], float(scores.mean()), scores.size, iteration)
            self._opposition.league.admit(champion.weights, iteration)
        return Verdict(champion, float(scores.mean()), steps + more)
