"""Checkers."""

from collections.abc import Iterator

import numpy as np

import outplay as op
from outplay.bits import count, shift_left, shift_right, subtract, trailing_zeros, wrap

# A set of squares is a word, in which a square's bit is 8 * rank + file, from a1 at the bottom left. A diagonal step
# off the side lands on a light square, where no piece stands, so shifts need no masks.
FILES = "abcdefgh"
DARK = wrap(0xAA55AA55AA55AA55)
FIRST_RANK, LAST_RANK, CENTRE = 0xFF, wrap(0xFF << 56), 0x00003C3C3C3C0000
RANK_BITS = (wrap(0xFF00FF00FF00FF00), wrap(0xFFFF0000FFFF0000), wrap(0xFFFFFFFF00000000))  # Ranks that hold 1, 2, 4.
STRIDES = (7, 9, -7, -9)
QUIET_LIMIT = 40

# An action is a step or a hop from one square to another. Only those that fit on the board exist.
PATHS = [
    (start, end)
    for start in range(64)
    for end in range(64)
    if DARK >> start & 1 and abs(start % 8 - end % 8) == abs(start // 8 - end // 8) in (1, 2)
]
STARTS, ENDS = np.array(PATHS, np.uint8).T.copy()
ACTIONS = np.zeros((64, 64), np.uint8)  # By start and end.
ACTIONS[STARTS, ENDS] = range(len(PATHS))


class Checkers(op.Game):
    """Jump over the opponent's pieces to take them. A player who cannot move loses.

    Player 0 is red and starts at the bottom. Men go forwards, and become kings, which go both ways, on the far rank.
    A jump must be taken, and a piece that has jumped jumps on while it can, unless it has just been crowned. Each hop
    is an action of its own, such as `c3e5`. After 40 actions without a capture, the game is a draw.
    """

    def __init__(self) -> None:
        names = ["".join(f"{FILES[square % 8]}{square // 8 + 1}" for square in path) for path in PATHS]
        super().__init__(players=2, actions=names, observation=(7, 8, 8))
        self.mine, self.theirs = DARK & 0xFFFFFF, DARK & wrap(0xFFFFFF << 40)  # As the player to move sees them.
        self.kings = self.quiet_moves = 0
        self.moves = np.zeros(3, np.int64)  # A bit for each legal action.
        self.allow(self.mine, 1)

    def legal(self, action: int) -> bool:
        return bool(shift_right(self.moves[action >> 6], action) & 1)

    def step(self, action: int, rng: op.Rng) -> None:
        start, end = int(STARTS[action]), int(ENDS[action])
        source, target = shift_left(1, start), shift_left(1, end)
        self.mine ^= source | target
        was_king = self.kings & source != 0
        crowned = 0 if was_king else target & (FIRST_RANK | LAST_RANK)
        self.kings ^= source | target if was_king else crowned
        self.quiet_moves += 1
        self.moves[:] = 0
        if abs(end - start) > 9:
            taken = shift_left(1, (start + end) // 2)
            self.theirs ^= taken
            self.kings &= ~taken
            self.quiet_moves = 0
            if not crowned and self.allow(target, 2):
                return
        self.mine, self.theirs, self.player = self.theirs, self.mine, 1 - self.player
        if self.quiet_moves == QUIET_LIMIT:
            self.over = True
        elif not (self.allow(self.mine, 2) or self.allow(self.mine, 1)):
            self.win(1 - self.player)

    def observe(self, out: op.Observation) -> None:
        """The mover's men and kings, the opponent's, the pieces that may move, who moves, and how near a draw is.

        The board is never turned round, because actions name its squares.
        """
        men, kings = ~self.kings, self.kings
        for plane, pieces in enumerate((self.mine & men, self.mine & kings, self.theirs & men, self.theirs & kings)):
            while pieces:
                square = trailing_zeros(pieces) & 63
                out[plane, square >> 3, square & 7] = 1
                pieces &= subtract(pieces, 1)
        for action in self.search_actions():
            out[4, int(STARTS[action]) >> 3, int(STARTS[action]) & 7] = 1
        out[5] = self.player
        out[6] = self.quiet_moves / QUIET_LIMIT

    def search_actions(self) -> Iterator[int]:
        for word in range(len(self.moves)):
            moves = int(self.moves[word])
            while moves:
                yield 64 * word + trailing_zeros(moves)
                moves &= subtract(moves, 1)

    def heuristic(self) -> float:
        lead = self.material(self.mine) - self.material(self.theirs)
        lead += 80 * self.must_jump()  # A search may stop in the middle of an exchange.
        total = lead + 6 * lead / (count(self.mine | self.theirs) + 2)  # Whoever leads gains by trading down.
        total += self.standing(self.mine, self.player) - self.standing(self.theirs, 1 - self.player)
        if lead > 0:
            total += pursuit(self.mine & self.kings, self.theirs)
        elif lead < 0:
            total -= pursuit(self.theirs & self.kings, self.mine)
        return total * (1 - self.quiet_moves / (2 * QUIET_LIMIT))  # A lead fades as the draw nears.

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(9, 9)
        red = self.theirs if self.player else self.mine
        for i, file in enumerate(FILES):
            canvas.text(i + 1.5, 8.5, file, "#8f98ad", 0.42)
            canvas.text(0.5, 7.5 - i, i + 1, "#8f98ad", 0.42)
        for square in range(64):
            x, y = square % 8 + 1, 7 - square // 8
            canvas.cell(x, y, "#3d2c24" if DARK >> square & 1 else "#b8976c")
            if (self.mine | self.theirs) >> square & 1:
                rim, face = ("#a82a24", "#f0524a") if red >> square & 1 else ("#b5b0a2", "#f6f4ec")
                is_king = self.kings >> square & 1
                canvas.circle(x + 0.5, y + 0.5, 0.41, face if is_king else rim)
                canvas.circle(x + 0.5, y + 0.5, 0.33, "#3d2c24" if is_king else face)
                if is_king:
                    canvas.text(x + 0.5, y + 0.5, "K", face, 0.5)
        for action, path in enumerate(PATHS):
            if self.legal(action):
                start, end = ((square % 8 + 1, 7 - square // 8, 1, 1) for square in path)
                canvas.region(action, *end, source=start)
        canvas.inputs(("my men", "my kings", "their men", "their kings", "may move", "mover", "near a draw"))
        if self.quiet_moves >= QUIET_LIMIT // 2:
            canvas.caption(f"{self.quiet_moves} of {QUIET_LIMIT} moves without a capture")
        else:
            canvas.caption(f"red {count(red)}   white {count((self.mine | self.theirs) ^ red)}")

    def able(self, pieces: int, stride: int, reach: int) -> int:
        """Those of the mover's `pieces` that can step (a `reach` of 1) or hop (2) along `stride`."""
        pieces &= -1 if (stride > 0) == (self.player == 0) else self.kings
        if reach == 2:
            pieces &= shifted(self.theirs, -stride)
        return pieces & shifted(DARK & ~(self.mine | self.theirs), -stride * reach)

    def allow(self, pieces: int, reach: int) -> bool:
        """Make legal each step or hop that `pieces` have, and say whether there was one."""
        found = 0
        for stride in STRIDES:
            starts = self.able(pieces, stride, reach)
            found |= starts
            while starts:
                start = trailing_zeros(starts) & 63
                action = int(ACTIONS[start, (start + stride * reach) & 63])
                self.moves[action >> 6] |= shift_left(1, action)
                starts &= subtract(starts, 1)
        return found != 0

    def must_jump(self) -> bool:
        jumpers = 0
        for stride in STRIDES:
            jumpers |= self.able(self.mine, stride, 2)
        return jumpers != 0

    def material(self, pieces: int) -> int:
        return 100 * count(pieces) + 40 * count(pieces & self.kings)

    def standing(self, pieces: int, player: int) -> int:
        """Men guard the back rank while the board is full, and run for a crown once it has emptied."""
        men = pieces & ~self.kings
        ranks = count(men & RANK_BITS[0]) + 2 * count(men & RANK_BITS[1]) + 4 * count(men & RANK_BITS[2])
        advance = 7 * count(men) - ranks if player else ranks
        guards = count(men & (LAST_RANK if player else FIRST_RANK))
        early = count(self.mine | self.theirs) > 12
        return 4 * count(pieces & CENTRE) + (advance + 12 * guards if early else 3 * advance + 4 * guards)


def shifted(squares: int, stride: int) -> int:
    return shift_left(squares, stride) if stride > 0 else shift_right(squares, -stride)


def pursuit(kings: int, prey: int) -> int:
    """Credit for each king, the more the nearer it is to `prey`. Without it, a side that leads would wander."""
    total = 0
    if kings:
        for _ in range(5):
            prey |= DARK & (shifted(prey, 7) | shifted(prey, 9) | shifted(prey, -7) | shifted(prey, -9))
            total += 3 * count(kings & prey)
    return total
