"""Plain recursive search on Python objects, and small games that each trip a careless search."""

import itertools

import numpy as np

import outplay as op
from outplay.engine.copying import copy_game
from outplay.engine.runner import Runner


class Unknown(Exception):
    pass


class Scripted:
    """Follows a script of outcomes, and raises with the odds of the first draw that is not in it."""

    def __init__(self, script):
        self.script = iter(script)

    def draw(self, odds):
        if (outcome := next(self.script, None)) is None:
            raise Unknown(odds)
        return outcome

    def integers(self, count):
        return self.draw([1 / count] * count)

    def chance(self, p):
        return self.draw([1 - p, p]) == 1

    def choice(self, items, p):
        return items[self.draw(p)]


def outcomes(game, action, script=(), probability=1.0):
    try:
        (child := copy_game(game)).step(action, Scripted(script))
        yield probability, child
    except Unknown as draw:
        for outcome, p in enumerate(draw.args[0]):
            yield from outcomes(game, action, (*script, outcome), probability * p) if p else ()


def margins(game):
    return game.score - (game.score.sum() - game.score) / max(game.players - 1, 1)


def action_values(game, depth=99):
    """Each legal action's value for every seat, when each mover does what is best for itself."""
    legal = filter(game.legal, range(len(game._outplay_spec.names)))
    return {action: sum(p * value(child, depth - 1) for p, child in outcomes(game, action)) for action in legal}


def value(game, depth=99):
    if game.over or depth == 0:
        return margins(game)
    return max(action_values(game, depth).values(), key=lambda values: values[game.player])


class Maze(op.Game):
    """Random rules on a random graph: extra turns, points, and one position reached at many depths."""

    def __init__(self, seed=0, players=2, dice=False, rooms=11):
        super().__init__(players=players, actions=3, observation=1)
        rng, self.room, self.dice, self.rooms = np.random.default_rng(seed), 0, dice, rooms
        self.doors = np.arange(rooms)[:, None] + rng.integers(1, 4, (rooms, 3))
        self.open = rng.random((rooms, 3)) < [1, 0.8, 0.8]
        self.points = rng.choice([0, 0, 0, 1, -1, 2.5], (rooms, 3))
        self.passes = rng.integers(0, max(players, 2), (rooms, 3)) | rng.integers(2, size=(rooms, 3))

    def legal(self, action):
        return self.open[self.room, action]

    def step(self, action, rng):
        room = self.room
        self.score[self.player] += self.points[room, action]
        self.player = int(self.player + self.passes[room, action]) % self.players
        self.room = int(self.doors[room, action])
        if self.dice and action and rng.chance(0.3):
            self.room += rng.integers(2) + rng.choice((0, 1, 2), p=(0.25, 0, 0.75))
        self.over = self.room >= self.rooms

    def observe(self, out):
        pass


def positions(game, moves):
    """Every live position within some moves of the start, with the moves to it."""
    for count in range(moves + 1):
        for sequence in itertools.product(range(3), repeat=count):
            position = copy_game(game)
            for action in sequence:
                if position.over or not position.legal(action):
                    break
                position.step(action, None)
            else:
                if not position.over:
                    yield sequence, position


def lines_lost(agent, game):
    """By brute force, from both seats of a game without chance: the lines of play that beat the agent."""
    runner, known = Runner(game), {}

    def losses(position, seat):
        if position.over:
            return int(position.score[seat] < position.score.max())
        position.observe(seen := np.zeros(position.observation, np.float32))
        if (key := (seen.tobytes(), position.player, seat)) not in known:
            actions = [action for action in range(runner.spec.actions) if position.legal(action)]
            if position.player == seat:
                actions = [max(actions, key=agent.ratings_at(runner, position).__getitem__)]
            followers = [copy_game(position) for _ in actions]
            for follower, action in zip(followers, actions, strict=True):
                follower.step(action, None)
            known[key] = sum(losses(follower, seat) for follower in followers)
        return known[key]

    return losses(game, 0) + losses(game, 1)
