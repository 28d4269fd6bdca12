"""The story of minimax or expectimax: every move is tried, and the outcomes of chance are averaged."""

from collections.abc import Callable
from typing import Any

from outplay.search import expectimax
from outplay.search.expectimax import WIN
from outplay.search.tracing.trace import number
from outplay.search.tracing.watcher import DepthFirstWatcher, Real


class ExpectimaxWatcher(DepthFirstWatcher):
    def hooks(self) -> dict[Real, Callable[..., Any]]:
        return {
            expectimax.search: self._search,
            expectimax._open: self._open,
            expectimax._add_outcome: self._add_outcome,
            expectimax._begin_action: self._begin_action,
        }

    def _search(self, real: Real, games: Any, rngs: Any, scratch: Any, frames: Any, *others: Any) -> int:
        self._frames, self._seat = frames, games[0].player
        return self.search(real, games, rngs, scratch, frames, *others)

    def _open(
        self, real: Real, game: Any, rng: Any, scratch: Any, frame: Any, work: Any, ply: int, reach: float
    ) -> None:
        real(game, rng, scratch, frame, work, ply, reach)
        if ply:
            self._arrive(work, ply - 1)
        first = ply * len(self.trace.names)
        self.trace.tell(self.path[ply], self.enter(ply, work.moves[first : first + frame.count], len(game.score) <= 2))

    def _begin_action(self, real: Real, rng: Any, scratch: Any, work: Any, ply: int) -> None:
        self._mean = work.mean[ply, self._seat]  # That of the action which has just ended.
        real(rng, scratch, work, ply)

    def _add_outcome(self, real: Real, frame: Any, rng: Any, scratch: Any, work: Any, ply: int) -> None:
        trace, value, tried = self.trace, _shown(work.best[ply + 1, self._seat]), frame.tried
        was_opened = ply + 1 in self.path and trace.nodes[self.path[ply + 1]].position is self.games[ply + 1]
        if was_opened:
            trace.change(self.path[ply + 1], state="done", value=value)
            text = f"All the moves after {trace.name(self.path[ply + 1])} are tried, and it is worth {value}."
        else:
            self._arrive(work, ply)
            text = self.leaf(ply + 1, value)
        move = self._move(work, ply)
        real(frame, rng, scratch, work, ply)
        if frame.tried > tried:
            if trace.nodes[move].role == "chance":
                trace.change(move, state="done", value=_shown(self._mean))
                text += f" Weighted by their chances, the outcomes of {trace.name(move)} average {_shown(self._mean)}."
            is_best = frame.action == trace.nodes[move].action
            text += " " + self.weigh(ply, move, is_best, _shown(work.best[ply, self._seat]))
        trace.tell(self.path[ply] if was_opened else self.path[ply + 1], text)

    def _move(self, work: Any, ply: int) -> int:
        return self.trace.child(self.path[ply], work.moves[ply * len(self.trace.names) + self._frames[ply].tried])

    def _arrive(self, work: Any, ply: int) -> None:
        """Find the node for the move that was just played at `ply`. With chance, each outcome has its own."""
        index, weight = self._move(work, ply), self._frames[ply].weight
        if weight < 1:
            self.trace.nodes[index].role = "chance"
            self.trace.change(index, state="open")
            index = self.trace.add(index, None)
            self.trace.change(index, note=f"{100 * weight:.3g}%")
        self.path[ply + 1] = index


def _shown(value: float) -> str:
    """Beside a heuristic an ending is worth about WIN, so a chance of one outweighs any estimate."""
    if abs(value) < WIN / 1e4:
        return number(value)
    ending = "win" if value > 0 else "loss"
    return ending if abs(value) > 0.995 * WIN else f"{100 * abs(value) / WIN:.2g}% {ending}"
