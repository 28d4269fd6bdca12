"""Solving a game by listing all its positions, and then iterating their values until none changes.

This is for what `proving` cannot do: chance, three or more players, and play that can go on for ever, which is a draw.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.bits import shift_right
from outplay.engine.machine import Machine
from outplay.engine.operations import STUCK
from outplay.engine.slots import ACTIONS, PLAYERS, copy, mover, step
from outplay.errors import OutplayError
from outplay.game import Game
from outplay.native.primitives import Ints, peek, require
from outplay.native.structs import Struct
from outplay.search.keys import digest
from outplay.search.searcher import DONE, MET_CHANCE, STOP, STOPPED, TOO_DEEP, search_kernel
from outplay.search.slots import (
    all_actions,
    begin_outcomes,
    final_value,
    first_key,
    margin,
    next_outcome,
    outcome_weight,
    second_key,
    was_sampled,
)

MOST_OUTCOMES = 1_000_000  # Of one move.
TOLERANCE = 1e-9  # Actions whose values are this close are equally good.
NODE = np.dtype([("key", "i8"), ("check", "i8"), ("seat", "i4"), ("choices", "i4")])
CHOICE = np.dtype([("action", "i4"), ("outcomes", "i4")])
OUTCOME = np.dtype([("probability", "f8"), ("node", "i8")])
NODES, CHOICES, OUTCOMES, EXPANDED = range(4)  # Places in `work.counts`.
_EDGES_PER_NODE, _SWEEP_BYTES_PER_EDGE, _OBJECT_BYTES = 6, 40, 4096
_MOST_UNSETTLED_SWEEPS = 100_000
_NEAR_THE_ROOT = 200  # Positions.


class Graph:
    """The positions that can follow some roots. `nodes["choices"]` and `choices["outcomes"]` are where each starts."""

    def __init__(self, machine: Machine, megabytes: float, control: Ints) -> None:
        players = machine.spec.players
        node_bytes = (machine.start.itemsize if machine.compiled else _OBJECT_BYTES) + NODE.itemsize + 16 + 24 * players
        edge_bytes = CHOICE.itemsize + OUTCOME.itemsize + _SWEEP_BYTES_PER_EDGE * players
        room = int(min(megabytes * 2**20 // (node_bytes + _EDGES_PER_NODE * edge_bytes), 2**27)) + 2
        self._machine, self._games = machine, machine.games(room)
        self._work = Struct(counts=(np.int64, 4), moves=(np.int32, machine.spec.actions))
        self._nodes, self._values = np.zeros(room, NODE), np.zeros((room, players))
        self._choices, self._outcomes = (
            np.zeros(room * _EDGES_PER_NODE, CHOICE),
            np.zeros(room * _EDGES_PER_NODE, OUTCOME),
        )
        arrays = self._nodes, self._values, self._choices, self._outcomes, np.zeros(2 * room, np.int32)
        self._root = np.zeros(1, np.int64)
        memory = self._games, machine.streams(1), machine.scratch(), self._work
        self.explore = search_kernel(machine, _explore)(*memory, *arrays, self._root, control)
        self._settled_nodes = 0

    @property
    def size(self) -> int:
        return int(self._work.counts[NODES])

    def start_from(self, position: Game) -> None:
        self._machine.put(self._games, self.size, position)

    def returns_with_another_score(self) -> bool:
        """Whether a position soon after the root differs from it in nothing else."""
        near = range(int(self._root[0]), self.size)[:_NEAR_THE_ROOT]
        root, *others = (digest(self._machine.as_object(self._games, node), "score") for node in near)
        return root in others

    def settle(self, keep_going: Callable[[], bool]) -> bool:
        """Find every value, once `explore` is done. After n sweeps, each is that of play cut off at n moves."""
        if self._settled_nodes == self.size:
            return True
        nodes, counts = self._nodes[: self.size], self._work.counts
        choices, outcomes = self._choices[: counts[CHOICES]], self._outcomes[: counts[OUTCOMES]]
        live = np.flatnonzero(nodes["seat"] >= 0)
        starts = nodes["choices"][live]
        widths, every = np.diff(starts, append=len(choices)), np.arange(len(choices))
        seats = np.repeat(nodes["seat"][live], widths)
        self.values, self._last_change = self._values[: self.size].copy(), np.zeros(self.size, np.int64)
        for sweep in range(1, self.size + _MOST_UNSETTLED_SWEEPS):
            if not keep_going():
                return False
            means = np.add.reduceat(
                self.values[outcomes["node"]] * outcomes["probability"][:, None], choices["outcomes"]
            )
            own = means[every, seats]
            is_best = own == np.repeat(np.maximum.reduceat(own, starts), widths)
            best = means[np.minimum.reduceat(np.where(is_best, every, len(every)), starts)]
            change = (np.abs(best - self.values[live]) / (1 + np.abs(best))).max(1)
            self.values[live], self._last_change[live[change > TOLERANCE]] = best, sweep
            if change.max() < 1e-14:
                self._means, self._settled_nodes = own, self.size
                return True
        raise OutplayError("This game's values do not settle, since its players can keep undoing each other's plans.")

    def options(self) -> list[tuple[int, float, int]]:
        """For each action at the root: its value, and how many moves it takes for that to be certain."""
        root, counts = int(self._root[0]), self._work.counts
        choice_ends = np.append(self._nodes["choices"][root + 1 : min(root + 2, self.size)], counts[CHOICES])
        found = []
        for choice in range(self._nodes["choices"][root], choice_ends[0]):
            end = self._choices["outcomes"][choice + 1] if choice + 1 < counts[CHOICES] else counts[OUTCOMES]
            delay = self._last_change[self._outcomes["node"][self._choices["outcomes"][choice] : end]].max()
            found.append((int(self._choices["action"][choice]), float(self._means[choice]), int(delay)))
        return found


def _explore(
    games: Any,
    rngs: Any,
    scratch: Any,
    work: Any,
    nodes: Any,
    values: Any,
    choices: Any,
    outcomes: Any,
    index: Any,
    root: Ints,
    control: Ints,
) -> int:
    """Add the position that was put after the last node, and all that can follow it, breadth first."""
    counts, rng = work.counts, rngs[0]
    root[0] = _node_for(games, scratch, counts, nodes, values, index)
    while counts[EXPANDED] < counts[NODES]:
        parent, count = counts[EXPANDED], 0
        if peek(control, STOP):
            return STOPPED
        nodes[parent].choices = counts[CHOICES]
        if nodes[parent].seat >= 0:
            count = all_actions(games[parent], work.moves, 0, scratch)
            require(count > 0, STUCK)
        if counts[CHOICES] + ACTIONS > len(choices):
            return TOO_DEEP
        for move in range(count):
            choices[counts[CHOICES]].action, choices[counts[CHOICES]].outcomes = work.moves[move], counts[OUTCOMES]
            counts[CHOICES] += 1
            begin_outcomes(rng, MOST_OUTCOMES, 1, scratch)
            while True:
                if counts[NODES] + 1 >= len(nodes) or counts[OUTCOMES] == len(outcomes):
                    return TOO_DEEP
                copy(games, counts[NODES], games, parent)
                step(games[counts[NODES]], work.moves[move], rng, scratch)
                if was_sampled(rng, scratch):
                    return MET_CHANCE
                outcome = outcomes[counts[OUTCOMES]]
                outcome.probability = outcome_weight(rng, scratch)
                outcome.node = _node_for(games, scratch, counts, nodes, values, index)
                counts[OUTCOMES] += 1
                if not next_outcome(rng, scratch):
                    break
        counts[EXPANDED] += 1
    return DONE


def _node_for(games: Any, scratch: Any, counts: Ints, nodes: Any, values: Any, index: Any) -> int:
    """The node of the position that lies after the last one, which is kept if it is new. `index` counts from 1."""
    new = counts[NODES]
    game = games[new]
    key, check = first_key(game, scratch), second_key(game, scratch)
    place = shift_right(shift_right(key, 32) * len(index), 32)
    while index[place]:
        node = index[place] - 1
        if nodes[node].key == key and nodes[node].check == check:
            return node
        place = place + 1 if place + 1 < len(index) else 0
    index[place] = counts[NODES] = new + 1
    nodes[new].key, nodes[new].check, nodes[new].seat = key, check, mover(game, scratch)
    for seat in range(PLAYERS):
        endless = margin(game, seat, scratch) if PLAYERS == 1 else 0.0
        values[new, seat] = final_value(game, seat, scratch) if nodes[new].seat < 0 else endless
    return new
