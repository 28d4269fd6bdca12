"""The story of an alpha-beta search: its windows, its tests with a null window, and the branches that it cuts."""

from collections.abc import Callable
from typing import Any

from outplay.search import alphabeta
from outplay.search.alphabeta import INFINITY, PROVEN
from outplay.search.tracing.trace import counted, number
from outplay.search.tracing.watcher import DepthFirstWatcher, Real


class AlphaBetaWatcher(DepthFirstWatcher):
    def hooks(self) -> dict[Real, Callable[..., Any]]:
        return {
            alphabeta.search: self.search,
            alphabeta._open: self._open,
            alphabeta._next_action: self._next_action,
            alphabeta._note: self._note,
            alphabeta._close: self._close,
        }

    def _open(
        self, real: Real, game: Any, scratch: Any, frame: Any, work: Any, table: Any, ply: int, *rest: int
    ) -> None:
        real(game, scratch, frame, work, table, ply, *rest)
        trace, index = self.trace, self.path[ply]
        again = trace.nodes[index].position is not None and ply > 0
        for lower in trace.below(index):
            trace.change(lower, state="waiting", value="", note="", best=None)
        text = self.enter(ply, self._moves(frame, work, ply))
        alpha, beta = (_shown(edge) for edge in sorted((frame.alpha * frame.side, frame.beta * frame.side)))
        if not frame.count:
            text = f"The position after {trace.name(index)} was searched before, and the table remembers it."
        elif _is_test(frame):
            trace.change(index, note=f"test against {alpha}")
            text += f" This is only a test of whether the value is above or below {alpha}."
        else:
            trace.change(index, note=f"α {alpha} · β {beta}")
            text += f" Only values between α = {alpha} and β = {beta} matter."
        trace.tell(index, "The test showed a better move, so it is searched again for its value. " * again + text)

    def _next_action(self, real: Real, frame: Any, work: Any, ply: int) -> int:
        action = real(frame, work, ply)
        self.path[ply + 1] = self.trace.child(self.path[ply], action)
        return action

    def _note(self, real: Real, frame: Any, work: Any, ply: int, score: int) -> None:
        child, value, best = self.path[ply + 1], _shown(score * frame.side), frame.best
        real(frame, work, ply, score)
        weighed = self.weigh(ply, child, frame.best != best, value)
        if self.trace.nodes[child].role:
            self.trace.tell(self.path[ply], f"The value of {self.trace.name(child)} comes back up. {weighed}")
        else:
            self.trace.tell(child, f"{self.leaf(ply + 1, value)} {weighed}")

    def _close(self, real: Real, frame: Any, work: Any, table: Any, ply: int) -> None:
        real(frame, work, table, ply)
        trace, index, value = self.trace, self.path[ply], _shown(frame.best * frame.side)
        bound = frame.side * ((frame.best >= frame.beta) - (frame.best <= frame.floor))
        trace.change(index, state="done", value=("", "≥ ", "≤ ")[bound] + value)
        text = f"This position is worth {('', 'at least ', 'at most ')[bound]}{value}."
        if cut := self._moves(frame, work, ply)[frame.tried :]:
            for action in cut:
                trace.change(trace.child(index, action), state="cut")
            rival, edge = ("Min", "β") if frame.side > 0 else ("Max", "α")
            known = f"That reaches {edge}: {rival} already has as good a choice, and would not come here"
            settled = f"That settles the test against {_shown(frame.floor * frame.side)}, whatever the other moves hold"
            why = settled if _is_test(frame) else known
            text += f" {why}. Cut off: {counted(len(cut), 'move')}."
        trace.tell(index, text)

    def _moves(self, frame: Any, work: Any, ply: int) -> list[int]:
        first = ply * len(self.trace.names)
        return list(work.moves[first : first + frame.count])


def _is_test(frame: Any) -> bool:
    return frame.beta - frame.floor == 1


def _shown(score: int) -> str:
    if abs(score) >= INFINITY:
        return "∞" if score > 0 else "−∞"
    if abs(score) > PROVEN:
        return "win" if score > 0 else "loss"
    return number(float(f"{alphabeta._value_of(score if abs(score) > 1 else 0):.6g}"))
