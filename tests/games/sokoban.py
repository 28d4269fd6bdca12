from gridtools import NAMES, manhattan, moved

import outplay as op

LEVEL = (
    "#######",
    "#.   .#",
    "# $ $ #",
    "#  #  #",
    "# $@ .#",
    "#     #",
    "#######",
)


def cells(level, symbol):
    return tuple((r, c) for r, line in enumerate(level) for c, char in enumerate(line) if char == symbol)


class Sokoban(op.Game):
    """Push every crate onto a goal. Crates cannot be pulled, so one wedged in the wrong corner ends the game."""

    def __init__(self, level=LEVEL):
        super().__init__(actions=NAMES, observation=(4, len(level), len(level[0])), max_steps=120)
        self.level = level
        self.walls = cells(level, "#")
        self.goals = cells(level, ".")
        self.crates = cells(level, "$")
        (self.keeper,) = cells(level, "@")

    def is_wall(self, cell):
        r, c = cell
        return self.level[r][c] == "#"

    def wedged(self, crate):
        up, right, down, left = (self.is_wall(moved(crate, way)) for way in range(4))
        return (up or down) and (left or right) and crate not in self.goals

    @property
    def placed(self):
        return len(set(self.crates) & set(self.goals))

    def legal(self, action):
        target = moved(self.keeper, action)
        if target in self.crates:
            beyond = moved(self.keeper, action, distance=2)
            return not self.is_wall(beyond) and beyond not in self.crates
        return not self.is_wall(target)

    def step(self, action, rng):
        before = self.placed
        self.keeper = moved(self.keeper, action)
        self.crates = tuple(sorted(moved(crate, action) if crate == self.keeper else crate for crate in self.crates))
        self.score[0] += self.placed - before
        if self.placed == len(self.goals):
            self.win(0)
        elif any(map(self.wedged, self.crates)):
            self.over = True

    def heuristic(self):
        return -sum(min(manhattan(crate, goal) for goal in self.goals) for crate in self.crates)

    def observe(self, out):
        for plane, group in enumerate((self.walls, self.goals, self.crates)):
            for r, c in group:
                out[plane, r, c] = 1
        out[(3, *self.keeper)] = 1
