from enum import Enum

import outplay as op

MAP = """
###########
#@..#..b#.#
#.#.A.#.#*#
#.#.#.#.#.#
#a#.#.~.B.#
###########
""".split()
KEYS = "ab"
DOORS = {"A": "a", "B": "b"}


class Direction(Enum):
    NORTH = (0, -1)
    EAST = (1, 0)
    SOUTH = (0, 1)
    WEST = (-1, 0)


COMPASS = list(Direction)


def find(symbol):
    return next((line.index(symbol), y) for y, line in enumerate(MAP) if symbol in line)


class Maze(op.Game):
    """Collect keys to open doors and reach the treasure. On ice you may slide a square further than you meant to."""

    def __init__(self, slip=0.25):
        super().__init__(actions=[way.name.lower() for way in Direction], observation=(12,), max_steps=300)
        self.slip = slip
        self.x, self.y = find("@")
        self.facing = Direction.EAST
        self.keys = 0

    def has(self, key):
        return bool(self.keys & (1 << KEYS.index(key)))

    def can_go(self, direction):
        dx, dy = direction.value
        tile = MAP[self.y + dy][self.x + dx]
        if tile in DOORS:
            return self.has(DOORS[tile])
        return tile != "#"

    @property
    def tile(self):
        return MAP[self.y][self.x]

    def advance(self):
        self.x += self.facing.value[0]
        self.y += self.facing.value[1]

    def legal(self, action):
        return self.can_go(COMPASS[action])

    def step(self, action, rng):
        self.facing = COMPASS[action]
        self.advance()
        if self.tile == "~" and self.can_go(self.facing) and rng.chance(self.slip):
            self.advance()
        if self.tile in KEYS and not self.has(self.tile):
            self.keys |= 1 << KEYS.index(self.tile)
            self.score[0] += 0.25
        elif self.tile == "*":
            self.score[0] += 1
            self.win(0)

    def observe(self, out):
        out[0] = self.x / len(MAP[0])
        out[1] = self.y / len(MAP)
        out[2:4] = [self.has(key) for key in KEYS]
        for i, direction in enumerate(Direction):
            out[4 + i] = self.can_go(direction)
            out[8 + i] = direction is self.facing
