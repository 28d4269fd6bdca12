"""Playing by a value network: try each legal move, and add what it scores to the value of where it leads."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine import lanes, operations
from outplay.engine.lanes import think_by_row
from outplay.engine.machine import Machine, Toolkit
from outplay.engine.planner import Planner
from outplay.engine.rollouts import lane_bindings, lane_fields
from outplay.engine.runner import Runner
from outplay.engine.slots import ACTIONS, INPUTS, PLAYERS, copy, legal, mover, observe, restart, step
from outplay.errors import OutplayError
from outplay.game import Game, spec_of
from outplay.native.linker import Bindings, constant
from outplay.native.primitives import Floats, clear
from outplay.native.structs import Struct
from outplay.networks.dense import Dense
from outplay.networks.layout import BLOCK, FIRST_OUTPUT
from outplay.search import toolkit
from outplay.search.slots import begin_outcomes, margin, next_outcome, outcome_weight

DISCOUNT: float = constant("what a value is worth one move later")
MOST_PLAYERS = 32
_MOST_OUTCOMES, _SAMPLES = 36, 4  # A move's outcomes are listed up to the first number, and sampled beyond it.
_NEEDED = "begin_outcomes", "next_outcome", "outcome_weight", "margin"


@dataclass(frozen=True)
class Lookahead(Planner):
    """`sizes` ends with a value for each seat, counting from the mover: the margin that it has yet to gain."""

    sizes: tuple[int, ...]
    activation: str
    actions: int
    discount: float
    kind = "lookahead"

    def __post_init__(self) -> None:
        vars(self)["sizes"] = self.value.sizes
        if self.sizes[-1] > MOST_PLAYERS:
            raise OutplayError(f"Looking ahead is for at most {MOST_PLAYERS} players. Use --method ppo.")

    def __str__(self) -> str:
        return f"{self.value} value"

    @property
    def value(self) -> Dense:
        return Dense(self.sizes, self.activation)

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.value.hidden

    @property
    def inputs(self) -> int:
        return self.sizes[0]

    @property
    def outputs(self) -> int:
        return self.actions

    @property
    def weights(self) -> int:
        return self.value.weights

    @property
    def units(self) -> int:
        """The ratings take the place of the values, once those have all been read."""
        return self.value.units - self.sizes[-1] + self.actions

    def bindings(self) -> Bindings:
        return {**self.value.bindings(), **super().bindings(), DISCOUNT: self.discount, lanes.sense: _look_ahead}

    @staticmethod
    def toolkit_for(game: Game) -> Toolkit:
        if spec_of(game).hidden or game._outplay_bridge:
            reason = "would see what is hidden" if spec_of(game).hidden else "needs positions that can be copied"
            raise OutplayError(f"td tries each move, which in {type(game).__name__} {reason}. Use --method ppo or dqn.")
        search = toolkit.toolkit_for(game)
        return search._replace(operations={name: search.operations[name] for name in _NEEDED} | operations.PLAYING)

    def adviser(self, weights: Floats) -> Callable[[Runner, Game], Floats]:
        room, ready = np.concatenate([weights, np.zeros(BLOCK, np.float32)]), dict[Machine, Any]()

        def advise(position: Game, machine: Machine) -> Floats:
            if machine not in ready:
                games, mind = machine.games(2), Struct(**lane_fields(self, machine.spec, 1, False))
                bind = machine.kernel(_advise, lane_bindings(self, 1, False))
                ready.clear()
                ready[machine] = games, mind, bind(games, machine.streams(1), machine.scratch(), mind, room)
            games, mind, call = ready[machine]
            machine.put(games, 0, position)
            call()
            return mind.units[self.units - self.actions : self.units].copy()

        return lambda runner, position: runner.companion(self.toolkit_for).run(functools.partial(advise, position))


def _advise(games: Any, rngs: Any, scratch: Any, mind: Any, weights: Floats) -> int:
    _look_ahead(games, 0, rngs, scratch, mind, weights)
    return 0


def _look_ahead(games: Any, lane: int, rngs: Any, scratch: Any, mind: Any, weights: Floats) -> None:
    """`mind.plans` gets what the best move promises each seat, then the same for the move in hand, then the ratings."""
    seat, is_first = mover(games[lane], scratch), True
    for action in range(ACTIONS):
        mind.plans[2 * PLAYERS + action] = 0
        if legal(games[lane], action, scratch):
            _expect(games, lane, action, seat, rngs[len(rngs) - 1], scratch, mind, weights)
            mind.plans[2 * PLAYERS + action] = mind.plans[PLAYERS]
            if is_first or mind.plans[PLAYERS] > mind.plans[0]:
                for k in range(PLAYERS):
                    mind.plans[k] = mind.plans[PLAYERS + k]
            is_first = False
    for action in range(ACTIONS):
        mind.units[FIRST_OUTPUT + action] = mind.plans[2 * PLAYERS + action]


def _expect(games: Any, lane: int, action: int, seat: int, rng: Any, scratch: Any, mind: Any, weights: Floats) -> None:
    """The mean over a move's outcomes. They come from a stream of their own, so the game's next draw stays unknown."""
    spare, more = len(games) - 1, True
    for k in range(PLAYERS):
        mind.plans[PLAYERS + k] = -margin(games[lane], (seat + k) % PLAYERS, scratch)
    restart(rng, 0, scratch)
    begin_outcomes(rng, _MOST_OUTCOMES, _SAMPLES, scratch)
    while more:
        copy(games, spare, games, lane)
        step(games[spare], action, rng, scratch)
        follower, share = mover(games[spare], scratch), outcome_weight(rng, scratch)
        if follower >= 0:
            clear(mind.units, INPUTS)
            observe(games[spare], mind.units, 0, 1, scratch)
            think_by_row(mind, weights)
        for k in range(PLAYERS):
            total = margin(games[spare], (seat + k) % PLAYERS, scratch)
            if follower >= 0:
                total += DISCOUNT * mind.units[FIRST_OUTPUT + (seat + k + PLAYERS - follower) % PLAYERS]
            mind.plans[PLAYERS + k] += share * total
        more = next_outcome(rng, scratch)
