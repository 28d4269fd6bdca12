"""Monte Carlo tree search as a player, with a network in place of the playouts."""

import functools
from dataclasses import dataclass
from typing import Any, Self

from outplay.engine.machine import Machine
from outplay.engine.slots import ACTIONS, INPUTS, restart
from outplay.native.linker import constant
from outplay.native.primitives import Floats, Ints, peek
from outplay.networks.guide import Guide
from outplay.networks.layout import OUTPUTS
from outplay.search import puct, tree
from outplay.search.guidance import ASKING, Mind, answer, ask, tree_toolkit_for
from outplay.search.keys import key_bindings
from outplay.search.mcts import MCTS, MOST_SIMULATIONS, Tree, nodes_in
from outplay.search.puct import find_leaf, take_answer
from outplay.search.searcher import DONE, STOP
from outplay.search.symmetries import symmetries_of
from outplay.search.tree import BUDGET, LENGTH, ROOT, SEED, SIMULATIONS, UNPROVEN, back_up
from outplay.settings import setting

VIEWS: int = constant("the symmetric views of a position that the network is shown")
USUAL_SIMULATIONS = 100


@dataclass(frozen=True)
class GuidedSettings:
    simulations: int | None = setting(
        None, f"Simulations for a move: {USUAL_SIMULATIONS} by default, and 0 for the network alone.", 0, 1_000_000_000
    )
    seconds: float | None = setting(None, "Time for a move.", 1e-4, 1e6)
    exploration: float = setting(0.4, "The weight of the network's prior, for values scaled from 0 to 1.", 0, 1000)
    views: int = setting(2, "How many of a position's symmetric views the network's answer is the mean of.", 1, 64)
    memory: float = setting(256, "Megabytes for its tree. A full tree stops growing.", 0.01, 60_000)


class Guided(MCTS):
    """Searches the moves that its network favours, and takes the network's word for the value of where they lead."""

    Settings, deterministic = GuidedSettings, True
    _toolkit_for = staticmethod(tree_toolkit_for)

    def __init__(self, guide: Guide, weights: Floats, threads: int | None = None, **settings: Any) -> None:
        if settings.get("simulations") is None and settings.get("seconds") is None:
            settings["simulations"] = USUAL_SIMULATIONS
        super().__init__(threads, **settings)
        self.guide, self.weights = guide, weights
        self._keeps_tree = guide.discount == 1  # Discounted values are those of the root that they were found from.

    def twin(self, threads: int) -> Self:
        return type(self)(self.guide, self.weights, threads, **self._given)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), self.guide, self.weights, self.threads, **self._given), ()

    def _set_up(self, machine: Machine) -> None:
        settings, spec = self.settings, machine.spec
        budget, symmetries = settings.simulations or MOST_SIMULATIONS, symmetries_of(machine.game)
        room = max(min(nodes_in(settings.memory, puct.NODE), 4 * puct.room_for(budget, spec)), puct.room_for(1, spec))
        views = min(settings.views, len(symmetries.inputs))
        mind = Mind(self.guide, views)
        mind.load(self.weights)
        bindings = {puct.choose: puct.most_promising, puct.TRIES_MOVES: True, VIEWS: views}
        kernel = machine.kernel(search, {**key_bindings(machine, whole_state=True), **mind.bindings, **bindings})
        own = Tree(machine, kernel, room, self.control, puct.NODE, puct.work_fields(spec), mind.memory, *symmetries)
        own.call = functools.partial(mind.serve, own.call)
        own.work.job[BUDGET], own.work.scale[tree.EXPLORATION] = budget, settings.exploration
        self._trees, self._history = [own], None


def search(
    games: Any,
    rngs: Any,
    scratch: Any,
    work: Any,
    nodes: Any,
    outcomes: Any,
    control: Ints,
    mind: Any,
    inputs: Ints,
    actions: Ints,
) -> int:
    """Grow the tree under `games[0]`. The last two are the game's `Symmetries`. Valuing the root is not counted."""
    root = nodes[work.job[ROOT]]
    if mind.asked[0] == 0:
        restart(rngs[0], work.job[SEED], scratch)
        work.job[SIMULATIONS] = -1 if root.count == 0 else 0
    while True:
        if mind.asked[0] == 0:
            is_enough = work.job[SIMULATIONS] >= work.job[BUDGET] or (work.job[SIMULATIONS] > 0 and peek(control, STOP))
            if is_enough or (root.proof != UNPROVEN and root.count > 0):
                return DONE
            if find_leaf(games, 0, rngs[0], scratch, work, nodes, outcomes, mind.stake[0]):
                ask(games[1], scratch, mind, 0)
                _add_views(mind, inputs)
                if answer(mind) == ASKING:
                    return ASKING
        if mind.asked[0] > 0:
            _average_views(mind, actions)
            take_answer(games[1], scratch, work, nodes, mind, 0)
        mind.asked[0] = 0
        back_up(work, nodes, work.job[LENGTH])


def _add_views(mind: Any, inputs: Ints) -> None:
    for view in range(1, VIEWS):
        mind.asking[view] = view
        for i in range(INPUTS):
            mind.inputs[view * INPUTS + i] = mind.inputs[inputs[view, i]]
    mind.asked[0] = VIEWS


def _average_views(mind: Any, actions: Ints) -> None:
    """Into the first row."""
    for view in range(1, VIEWS):
        for j in range(OUTPUTS):
            own = actions[view, j] if j < ACTIONS else j
            mind.answers[own] += (1.0 * mind.answers[view * OUTPUTS + j] - mind.answers[own]) / (view + 1)
