"""The story of Monte Carlo tree search, a simulation at a time."""

from collections.abc import Callable
from typing import Any

from outplay.engine.copying import copy_game
from outplay.search import tree, uct
from outplay.search.tracing.trace import ROOT, counted, number
from outplay.search.tracing.watcher import Real, Watcher


class TreeWatcher(Watcher):
    def hooks(self) -> dict[Real, Callable[..., Any]]:
        return {uct.simulate: self._simulate, uct._descend: self._descend, tree.back_up: self._back_up}

    def _simulate(self, real: Real, games: Any, *others: Any) -> int:
        self._known: dict[int, int] = {}  # Our node for each of the kernel's.
        self.trace.begin(games[0])
        self.trace.change(ROOT, state="done")
        self.trace.tell(ROOT, "Each move will show its mean result so far, for the player who makes it.")
        return real(games, *others)

    def _descend(self, real: Real, game: Any, *others: Any) -> int:
        length = real(game, *others)
        self._reached = copy_game(game)
        return length

    def _back_up(self, real: Real, work: Any, nodes: Any, length: int) -> None:
        real(work, nodes, length)
        trace, index = self.trace, ROOT
        trace.change(ROOT, note=counted(nodes[work.path[0]].visits, "visit"))
        for place, seat in zip(work.path[1:length], work.seats[1:length], strict=True):
            node, parent = nodes[place], index
            if is_new := place not in self._known:
                self._known[place] = trace.add(parent, node.action if node.action >= 0 else None)
            index = self._known[place]
            note = counted(node.visits, "visit") + ", proved" * (node.proof != tree.UNPROVEN)
            trace.change(index, state="done", note=note, weight=node.visits)
            if node.action < 0:
                trace.nodes[parent].role = "chance"
            else:
                trace.change(index, value=number(self._mean(node, seat, work)))
        if length > 1 and is_new:
            trace.nodes[index].position = self._reached
        line = ", ".join(trace.names[nodes[place].action] for place in work.path[1:length] if nodes[place].action >= 0)
        ends = "The result there is known" if self._reached.over else "From there it plays at random to the end"
        result = number(work.margins[work.seats[0]])
        trace.tell(index, f"It follows “{line}”, favouring good and little-tried moves. {ends}: {result} for the root.")

    def _mean(self, node: Any, seat: int, work: Any) -> float:
        rivals = max(len(work.margins) - 1, 1)
        return node.mean if node.proof in (tree.UNPROVEN, seat) else -node.mean / rivals
