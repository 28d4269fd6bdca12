"""Short scripted players: the yardsticks for what default settings learn."""

import itertools

import numpy as np

from outplay.engine.copying import copy_game
from outplay.rng import Rng


class Script:
    """`rule` takes the observation, or with `sees_position` the game, and gives an action."""

    def __init__(self, rule, sees_position=False):
        self.rule, self.sees_position = rule, sees_position

    def choose(self, match):
        return int(self.rule(match.position() if self.sees_position else match.observation))


def pig(seen):
    """Hold at 20."""
    return seen[3] * 50 >= 19.5


def blackjack(seen):
    """Basic strategy, without doubling."""
    upcard, total, soft = seen[:10].argmax() + 1, round(seen[10] * 21), seen[11]
    return total >= (18 if soft else 12 if 4 <= upcard <= 6 else 13 if 2 <= upcard <= 3 else 17)


def blocks(game):
    """Try every few turns and shifts followed by a drop, and start on the one that the game's heuristic likes best."""
    left, right, turn, _, drop = range(5)

    def worth(moves):
        trial = copy_game(game)
        for action in moves:
            if not trial.legal(action) or not np.array_equal(trial.well, game.well):
                return -np.inf
            trial.step(action, Rng())
        return trial.heuristic() - 100 * trial.over - 0.01 * len(moves)

    plans = itertools.product(range(4), (left, right), range(4))
    return max(([turn] * turns + [way] * shifts + [drop] for turns, way, shifts in plans), key=worth)[0]


def placing(seen):
    """The usual weights for rows cleared, total height, holes and bumps. An illegal move's row is zeros."""
    return np.where(seen.any(1), seen @ [0.76, -0.51, 0, -0.36, -0.18], -np.inf).argmax()


def mountain_car(seen):
    """Push the way that the car is moving."""
    return 2 * (seen[1] >= 0)


def acrobot(seen):
    """Pump in time with the swing."""
    return 2 * (seen[5] - 2 * seen[4] >= 0)


def cartpole(seen):
    return seen[2] + 0.3 * seen[3] + 0.02 * seen[1] > 0


def pendulum(seen):
    """Pump energy in until it could reach the top, and balance there."""
    cosine, sine, spin = seen
    if cosine > 0.85:
        return 2 * (3 * sine + 0.5 * spin < 0)
    return 2 * (spin * (15 - spin**2 / 2 - 15 * cosine) >= 0)


def table_script(name):
    """For Gymnasium's toy-text games, which publish their transitions: value iteration."""
    import gymnasium

    transitions = gymnasium.make(name).unwrapped.P
    values = np.zeros((len(transitions), len(transitions[0])))
    for _ in range(300):
        best = values.max(1)
        for state, by_action in transitions.items():
            for action, outcomes in by_action.items():
                values[state, action] = sum(p * (r + 0.995 * best[to] * (not end)) for p, to, r, end in outcomes)
    return Script(lambda seen: values[seen.argmax()].argmax())


def gym_blackjack(seen):
    total, upcard, soft = seen[:32].argmax(), seen[32:43].argmax(), seen[44]
    return total < (18 if soft else 12 if 4 <= upcard <= 6 else 13 if 2 <= upcard <= 3 else 17)
