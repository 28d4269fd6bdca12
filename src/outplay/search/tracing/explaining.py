"""Running one of the searching players on a position, and giving the story of what it did."""

import copy
from typing import NamedTuple

from outplay.engine.copying import copy_game
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.game import Game
from outplay.rng import Rng
from outplay.search.chance import Enumerator
from outplay.search.searcher import Searcher
from outplay.search.tracing.alphabeta import AlphaBetaWatcher
from outplay.search.tracing.expectimax import ExpectimaxWatcher
from outplay.search.tracing.mcts import TreeWatcher
from outplay.search.tracing.trace import ROOT, Trace, counted
from outplay.search.tracing.watcher import WatchedMachine

TRACEABLE = {"minimax": "depth", "alphabeta": "depth", "expectimax": "depth", "mcts": "simulations"}  # And their size.


class Explanation(NamedTuple):
    action: int
    trace: Trace


def explain(searcher: Searcher, match: Match) -> Explanation:
    """A search that deepens pass by pass is shown on its last. The searcher should be new, and have no time limit."""
    trace, game = Trace(match.spec.names), match.runner.game
    watchers = [kind(trace) for kind in (AlphaBetaWatcher, ExpectimaxWatcher, TreeWatcher)]
    watched = copy.copy(match)
    watched.runner, watched.dice = Runner(game, compiled=False), Rng(match.seed)
    toolkit_for = searcher._toolkit_for(game)
    watched.runner.companion(toolkit_for).machine = WatchedMachine(game, toolkit_for(game), watchers)
    found = searcher.analyse(watched)
    _order_as_tried(trace)
    met = sum(node.position is not None for node in trace.nodes[1:])
    cut = sum(state.get("state") == "cut" for state in trace.final_states().values())
    trace.change(ROOT, state="done", best=(best := trace.child(ROOT, found.action)))
    work = f"It looked at {counted(met, 'position')}" + f", and cut off {cut:,} more with all that follows them" * (
        cut > 0
    )
    trace.tell(ROOT, f"The search plays {trace.name(best)}. {work}.")
    return Explanation(found.action, trace)


def position_at(trace: Trace, index: int) -> Game | None:
    """A node that the search never reached is played out here. None where that is a matter of chance."""
    node = trace.nodes[index]
    if node.role == "chance":
        return None
    if node.position or node.parent is None or node.action is None:
        return node.position
    if before := position_at(trace, node.parent):
        (position := copy_game(before)).step(node.action, rng := Enumerator())
        return None if rng.sampled else position
    return None


def _order_as_tried(trace: Trace) -> None:
    """So that a tree reads from left to right, with what was cut off last."""
    first: dict[int, int] = {}
    for count, step in enumerate(trace.steps):
        for node, changes in step.changes.items():
            if changes.get("state") in ("open", "done"):
                first.setdefault(node, count)
    for each in trace.nodes:
        each.children.sort(key=lambda child: first.get(child, len(trace.steps)))
