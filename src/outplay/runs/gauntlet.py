"""Following the strength of a network that guides a search, against opponents that never change."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from outplay.engine.match import Match
from outplay.engine.opposition import Opposition
from outplay.native.primitives import Floats
from outplay.networks.batches import batches_for
from outplay.networks.guide import Guide
from outplay.networks.layout import Layout
from outplay.runs import archive
from outplay.runs.champion import Referee
from outplay.runs.folder import Champion
from outplay.runs.loop import Verdict
from outplay.search.guidance import tree_toolkit_for
from outplay.search.mcts import MCTS
from outplay.seeds import Purpose

STRENGTH_PICTURE = "strength.png"
_RUNGS = (100, 1000)  # The simulations of each opponent.
_SHARE, _LEAST_GAMES = 32, 6
_EFFORT_FOR_A_ROUND = 10_000
_RECENT_GAMES = 20


class _Rival(MCTS):
    _toolkit_for = staticmethod(tree_toolkit_for)


class _Contender:
    """A network that plays by the kernel that trains it, so that there is no other to compile."""

    def __init__(self, layout: Layout) -> None:
        self.batches = batches_for(layout, np.zeros(layout.weights, np.float32), 1)
        self._seen = np.zeros((1, layout.inputs), np.float32)

    def choose(self, match: Match) -> int:
        self._seen[0] = match.observation.ravel()
        return int(np.where(match.legal, self.batches.predict(self._seen)[0], -np.inf).argmax())


class Gauntlet(Referee):
    """The latest network is always the champion, as in AlphaZero. It is scored alone, which is quick and hard."""

    def __init__(self, opposition: Opposition, guide: Guide, effort: Callable[[], int], games: int, seed: int) -> None:
        super().__init__(opposition, effort, games, seed, None)
        runner, self._guide = opposition.runner, guide
        has_rivals = runner.spec.players > 1 and not runner.spec.hidden and runner.expects_speed
        self._rivals = [_Rival(1, simulations=count) for count in _RUNGS] if has_rivals else []
        for rival in self._rivals:
            rival.prepare(runner)
        self._match, self._contender = Match(runner) if has_rivals else None, _Contender(guide.policy)
        self._credit = np.zeros(1, np.int64)
        self._results = np.zeros((0, 1 + len(_RUNGS)))  # An iteration, and the points in a game against each rival.

    def confirms(self, champion: Champion, target: float) -> bool:
        return super().confirms(champion._replace(weights=self._guide.policy_weights(champion.weights)), target)

    def measures(self) -> dict[str, float]:
        """The share of the points in recent games."""
        recent = self._results[-_RECENT_GAMES:, 1:]
        return dict(zip(_names(), recent.mean(0).tolist(), strict=True)) if len(recent) else {}

    def draw(self, home: Path) -> None:
        from outplay.pictures.chart import line_chart

        if count := len(self._results):
            means = [self._results[max(end - _RECENT_GAMES, 0) : end, 1:].mean(0) for end in range(1, count + 1)]
            lines = dict(zip(_names(), np.transpose(means).tolist(), strict=True))
            with archive.writing(path := home / STRENGTH_PICTURE):
                line_chart(path, "Points won by the network alone", "iteration", self._results[:, 0].tolist(), lines)

    def state(self) -> archive.Arrays:
        return {"credit": self._credit, "results": self._results}

    def restore(self, state: archive.Arrays) -> None:
        self._credit, self._results = state["credit"], state["results"]

    def _contest(self, champion: Champion, challengers: list[Floats], iteration: int) -> Verdict:
        policy = self._guide.policy_weights(challengers[0])
        seeds = self._seeds(_SHARE, _LEAST_GAMES, Purpose.DUEL, iteration)
        margins, steps = self._opposition.margins([policy], seeds)
        rounds, credit = divmod(self._credit + self._effort(), _EFFORT_FOR_A_ROUND)
        if self._rivals and rounds[0]:
            self._contender.batches.weights[:] = policy
            for seed in seeds[: rounds[0]]:
                self._results = np.vstack([self._results, [iteration, *self._points(~seed)]])
        self._credit, score = credit, float(margins.mean())
        return Verdict(Champion(challengers[0], score, len(seeds), iteration), score, steps)

    def _points(self, seed: int) -> list[float]:
        match, points = self._match, []
        assert match
        own = len(self._results) % match.spec.players
        for rival in self._rivals:
            match.reset(seed)
            for _ in match.play([self._contender if seat == own else rival for seat in range(match.spec.players)]):
                self._opposition.brake.check()
            leaders = match.scores == match.scores.max() if match.player < 0 else np.ones(match.spec.players)
            points.append(leaders[own] / leaders.sum())
        return points


def _names() -> list[str]:
    return [f"against mcts {count}" for count in _RUNGS]
