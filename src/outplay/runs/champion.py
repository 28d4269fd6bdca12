"""Keeping the best network so far, judged on games that had no part in choosing it."""

import abc
import math
from collections.abc import Callable

import numpy as np

from outplay.engine.league import League
from outplay.engine.opposition import Margins, Opposition
from outplay.native.primitives import Floats, Ints
from outplay.runs.archive import Arrays
from outplay.runs.folder import Champion
from outplay.runs.loop import Verdict
from outplay.seeds import Purpose, game_seeds

_SCREENING_SHARE = 128  # Each challenger gets this fraction of an iteration's games to earn a duel.
_LEAST_SCREENING = 2
_DUEL_SHARE, _LEAST_DUEL, _LEAST_FOR_A_SEAT = 32, 6, 3


class Referee(abc.ABC):
    """`effort()` is the number of games that cost as much as an iteration. A target is confirmed on `games`.

    The weights that a run starts from, if any, are among its first challengers.
    """

    def __init__(
        self, opposition: Opposition, effort: Callable[[], int], games: int, seed: int, start: Floats | None
    ) -> None:
        self._opposition, self._effort, self._games, self._seed = opposition, effort, games, seed
        self._start = start
        self.lineage = League()  # Some of this sitting's champions, to show how they came on.

    def challenge(self, champion: Champion, challengers: Floats, iteration: int) -> Verdict:
        start = [self._start] if iteration == 1 and self._start is not None else []
        verdict = self._contest(champion, [*challengers, *start], iteration)
        if verdict.champion.iteration == iteration:
            self.lineage.admit(verdict.champion.weights, iteration)
        return verdict

    def confirms(self, champion: Champion, target: float) -> bool:
        """Whether it passes on new games, by enough that it is likely to pass on others."""
        seeds = game_seeds(self._games, self._seed, Purpose.TARGET, champion.iteration)
        margins, _ = self._opposition.margins(champion.weights[None], seeds)
        return bool(margins.mean() - 2 * np.std(margins) / math.sqrt(self._games) >= target)

    def state(self) -> Arrays:
        return self._opposition.league.state()

    def restore(self, state: Arrays) -> None:
        for member in state.values():
            self._opposition.layout.check(member)
        self._opposition.league.restore(state)

    @abc.abstractmethod
    def _contest(self, champion: Champion, challengers: list[Floats], iteration: int) -> Verdict: ...

    def _seeds(self, share: int, least: int, purpose: Purpose, iteration: int) -> Ints:
        return game_seeds(max(self._effort() // share, least), self._seed, purpose, iteration)


class Knockout(Referee):
    """Screen the challengers on a few games. If the best looks good enough, it meets the champion on more.

    Every game is new, and a champion that seems to have won plays the duel too, so a lucky score wears off.
    """

    def _contest(self, champion: Champion, challengers: list[Floats], iteration: int) -> Verdict:
        play, screening = (
            self._opposition.margins,
            self._seeds(_SCREENING_SHARE, _LEAST_SCREENING, Purpose.SCREENING, iteration),
        )
        margins, steps = play(challengers, screening)
        best, screened = challengers[margins.mean(1).argmax()], float(margins.mean(1).max())
        if screened < champion.score:
            return Verdict(champion, screened, steps)
        if not champion.games:
            return Verdict(Champion(best, screened, len(screening), iteration), screened, steps)
        duel = self._seeds(_DUEL_SHARE, _LEAST_DUEL, Purpose.DUEL, iteration)
        margins, more = play([best], duel)
        score, steps = float(margins.mean()), steps + more
        if score < champion.score:
            margins, more = play([champion.weights], duel)
            champion, steps = _after(champion, margins), steps + more
        winner = Champion(best, score, len(duel), iteration) if score >= champion.score else champion
        return Verdict(winner, screened, steps)


class Succession(Referee):
    """The first challenger takes over, unless another or the champion does clearly better in the same games.

    This suits a learner that improves in small steps, which a few games could never confirm. It suits self-play too,
    where the games are against the league: beating random play would reward traps that a good opponent punishes.
    """

    _least_gain = 0.0  # As a share of the spread of one game's gain.

    def _contest(self, champion: Champion, challengers: list[Floats], iteration: int) -> Verdict:
        opposition = self._opposition
        least = _LEAST_FOR_A_SEAT * opposition.runner.spec.players
        duel = self._seeds(_DUEL_SHARE, least, Purpose.DUEL, iteration)
        margins, steps = opposition.rivalry(challengers, duel)
        best = 0
        for other in range(1, len(challengers)):
            best = other if self._is_clearly_better(margins[other], margins[best]) else best
        scores = margins[best]
        if opposition.self_play:
            scores, more = opposition.margins([challengers[best]], ~duel)
            steps += more
        score = float(scores.mean())
        # A mixed strategy that beats the league does so by being exploitable in turn, so it earns no second term.
        if champion.games and (not opposition.mixed if opposition.self_play else score < champion.score):
            (own,), more = opposition.rivalry([champion.weights], duel)
            steps += more
            if self._is_clearly_better(own, margins[best]):
                return Verdict(champion if opposition.self_play else _after(champion, own), score, steps)
        if opposition.self_play:
            opposition.league.admit(challengers[best], iteration)
        return Verdict(Champion(challengers[best], score, len(duel), iteration), score, steps)

    def _is_clearly_better(self, first: Margins, second: Margins) -> bool:
        """By more than a standard error."""
        gains = first - second
        return bool(gains.mean() > gains.std() * max(1 / math.sqrt(len(gains)), self._least_gain))


class ReadySuccession(Succession):
    """For reinforcement in self-play. Only a collapse keeps the champion, whose small edge may be just a few traps."""

    _least_gain = 0.25


def _after(champion: Champion, margins: Margins) -> Champion:
    """The champion, with more games in its score."""
    games = champion.games + margins.size
    return champion._replace(score=champion.score + float((margins - champion.score).sum()) / games, games=games)
