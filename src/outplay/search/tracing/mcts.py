"""The story of Monte Carlo tree search, with playouts or with a network, a simulation at a time."""

from collections.abc import Callable
from typing import Any

from outplay.engine.copying import copy_game
from outplay.search import guided, puct, tree, uct
from outplay.search.tracing.trace import ROOT, counted, number
from outplay.search.tracing.watcher import Real, Watcher

_BY_PLAYOUTS = "moves that have done well or been little tried", "From there it plays at random to the end"
_BY_NETWORK = "moves that have done well or that the network likes", "The network values the position there"


class TreeWatcher(Watcher):
    def hooks(self) -> dict[Real, Callable[..., Any]]:
        by_playouts = {uct.simulate: self._simulate, uct._descend: self._descend}
        return {
            **by_playouts,
            guided.search: self._simulate,
            puct.find_leaf: self._find_leaf,
            tree.back_up: self._back_up,
        }

    def _simulate(self, real: Real, games: Any, *others: Any) -> int:
        if not self.trace.nodes:  # The kernel is called again after each answer from PyTorch.
            self._known: dict[int, int] = {}  # Our node for each of the kernel's.
            self.trace.begin(games[0])
            self.trace.change(ROOT, state="done")
            self.trace.tell(ROOT, "Each move will show its mean result so far, for the player who makes it.")
        return real(games, *others)

    def _descend(self, real: Real, game: Any, *others: Any) -> int:
        length = real(game, *others)
        self._reached, self._how = copy_game(game), _BY_PLAYOUTS
        return length

    def _find_leaf(self, real: Real, games: Any, at: int, *others: Any) -> bool:
        needs_network = real(games, at, *others)
        self._reached, self._how = copy_game(games[at + 1]), _BY_NETWORK
        return needs_network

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
        if length > 1 and is_new and (node.proof == tree.UNPROVEN or self._reached.over):
            trace.nodes[index].position = self._reached
        line = ", ".join(trace.names[nodes[place].action] for place in work.path[1:length] if nodes[place].action >= 0)
        favoured, valued = self._how
        if self._reached.over or nodes[work.path[length - 1]].proof != tree.UNPROVEN:
            valued = "The result there is known"
        went = f"It follows “{line}”, favouring {favoured}." if line else "It starts at the root."
        trace.tell(index, f"{went} {valued}: {number(work.margins[work.seats[0]])} for the player at the root.")

    def _mean(self, node: Any, seat: int, work: Any) -> float:
        rivals = max(len(work.margins) - 1, 1)
        return node.mean if node.proof in (tree.UNPROVEN, seat) else -node.mean / rivals
