"""Monte Carlo tree search as a player. Each thread grows a tree of its own, and their counts are added at the root."""

import collections
import math
import time
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from outplay.engine.machine import Binder, Machine
from outplay.engine.match import Match
from outplay.native.kernel import Kernel
from outplay.native.primitives import Ints
from outplay.native.structs import Struct, aligned_zeros
from outplay.resources import require_memory
from outplay.search import tree, uct
from outplay.search.deepening import DEFAULT_SECONDS
from outplay.search.searcher import Analysis, Searcher, search_kernel
from outplay.settings import setting

MOST_SIMULATIONS = 2**31 - 2**20
_LEAST_FOR_A_THREAD = 20_000  # A smaller budget is better spent on one tree.


@dataclass(frozen=True)
class MCTSSettings:
    simulations: int | None = setting(None, "Simulations for a move.", 1, 1_000_000_000)
    seconds: float | None = setting(
        None, f"Time for a move. With no simulations, {DEFAULT_SECONDS} by default.", 1e-4, 1e6
    )
    exploration: float = setting(0.5, "UCT's constant, for margins scaled from 0 to 1.", 0, 1000)
    memory: float = setting(
        256, "Megabytes for all its trees. A full tree stops growing, and goes on learning.", 0.01, 60_000
    )


class MCTS(Searcher):
    """Plays many random games, and more of them after the moves that do well. It needs no heuristic."""

    Settings: ClassVar[Any] = MCTSSettings
    deterministic, _keeps_tree = False, True

    def _set_up(self, machine: Machine) -> None:
        budget = self.settings.simulations or MOST_SIMULATIONS
        count = max(min(self.threads, budget // _LEAST_FOR_A_THREAD), 1) if machine.compiled else 1
        fits = nodes_in(self.settings.memory, tree.NODE) // count
        room = max(min(fits, 8 * budget * (machine.spec.actions + 1)), 2 * machine.spec.actions + 4)
        kernel = search_kernel(machine, uct.simulate)
        fields = tree.work_fields(machine.spec)
        self._trees = [Tree(machine, kernel, room, self.control, tree.NODE, fields) for _ in range(count)]
        self._history: tuple[int, list[int]] | None = None
        for index, each in enumerate(self._trees):
            each.work.job[tree.BUDGET] = (budget + index) // count
            each.work.scale[tree.EXPLORATION] = self.settings.exploration

    def _analyse(self, machine: Machine, match: Match, detailed: bool) -> Analysis:
        began, position, settings = time.perf_counter(), match.position(), self.settings
        seed, moves = self._history or (None, [])
        same_game = seed == match.seed and len(moves) < len(match.moves) and match.moves[: len(moves)] == moves
        for each in self._trees:
            each.follow(match.moves[len(moves) :] if same_game and self._keeps_tree else None)
            machine.put(each.games, 0, position)
            each.work.job[tree.SEED] = match.dice.integers(2**62)
            each.work.job[tree.MOVES_LEFT] = max(match.spec.max_steps - len(match.moves), 1)
        self._history = match.seed, list(match.moves)
        seconds = settings.seconds or (math.inf if settings.simulations else DEFAULT_SECONDS)
        self._run([each.call for each in self._trees], began + seconds)
        return self._verdict(match.player, match.spec.players, detailed)

    def _verdict(self, seat: int, players: int, detailed: bool) -> Analysis:
        """The most visited action, unless a proof says that another is better."""
        visits, totals, proven = collections.Counter[int](), collections.defaultdict[int, float](float), {}
        for each in self._trees:
            for mean, _, count, _, action, _, proof, plies, *_ in each.children(each.root).tolist():
                visits[action] += count
                totals[action] += mean * count
                if proof != tree.UNPROVEN:
                    proven[action] = mean if proof == seat else -mean / (players - 1), plies
        values = {action: totals[action] / visits[action] for action in visits if visits[action]}
        values |= {action: value + 0.0 for action, (value, _) in proven.items()}
        exact = any(each.nodes[each.root]["proof"] != tree.UNPROVEN for each in self._trees)
        contenders = [max(proven, key=lambda a: proven[a][0] * (1 - 1e-6 * proven[a][1]))] if proven else []
        if not exact and (doubtful := visits.keys() - proven.keys()):
            contenders.append(max(sorted(doubtful), key=lambda action: (visits[action], values.get(action, 0.0))))
        action = max(contenders, key=lambda action: values.get(action, 0.0))
        simulations = sum(int(each.work.job[tree.SIMULATIONS]) for each in self._trees)
        found = Analysis(action, values.get(action), exact, simulations)
        if detailed:
            found.values, found.line = dict(sorted(values.items())), self._trees[0].line(action)
        return found


def nodes_in(megabytes: float, node: np.dtype[Any]) -> int:
    """How many fit, each with its share of the table of outcomes."""
    require_memory(megabytes * 2**20, "The search's tree", "Lower its memory setting.")
    return int(megabytes * 2**20 / (node.itemsize + tree.OUTCOME.itemsize // tree.NODES_FOR_AN_OUTCOME))


class Tree:
    """`fields` are those of its `work`. The kernel is given `more` after the arguments of `uct.simulate`."""

    def __init__(
        self, machine: Machine, kernel: Binder, room: int, control: Ints, node: Any, fields: dict[str, Any], *more: Any
    ) -> None:
        self.work, self.games, self.nodes = Struct(**fields), machine.games(3), aligned_zeros(room, node)
        self.work.job[tree.END] = room
        arrays = self.nodes, aligned_zeros(room // tree.NODES_FOR_AN_OUTCOME, tree.OUTCOME), control, *more
        self._plant = Kernel(tree.plant).bind(self.work, self.nodes)
        self.call = kernel(self.games, machine.streams(2), machine.scratch(), self.work, *arrays)

    @property
    def root(self) -> int:
        return int(self.work.job[tree.ROOT])

    def children(self, index: int) -> Any:
        node = self.nodes[index]
        return self.nodes[node["first"] : node["first"] + node["count"]]

    def child(self, index: int, action: int) -> int | None:
        places = np.flatnonzero(self.children(index)["action"] == action)
        return int(self.nodes[index]["first"] + places[0]) if len(places) else None

    def follow(self, moves: list[int] | None) -> None:
        """Keep the subtree after these moves, if there is one and there is room to grow it."""
        job = self.work.job
        index = self.root if moves and job[tree.USED] < len(self.nodes) // 2 else None
        for action in moves or ():
            index = None if index is None else self.child(index, action)
        if index is None or not self.nodes[index]["count"] or self.nodes[index]["visits"] > MOST_SIMULATIONS // 2:
            self._plant()
        else:
            job[tree.ROOT] = index

    def line(self, action: int) -> list[int]:
        actions, index = [action], self.child(self.root, action)
        while index is not None and len(children := self.children(index)) and children["visits"].any():
            node = self.nodes[index]
            backs_the_proof = (children["proof"] == node["proof"]) & (children["plies"] + 1 == node["plies"])
            actions.append(int(children["action"][np.argmax(children["visits"] + 2.0**32 * backs_the_proof)]))
            index = self.child(index, actions[-1])
        return actions
