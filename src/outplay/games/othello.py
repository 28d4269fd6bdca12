"""Othello."""

from collections.abc import Iterator
from typing import Any

import outplay as op
from outplay.bits import count, shift_left, shift_right, subtract, trailing_zeros, wrap

# A set of squares is a word, in which a square's bit is its action: 8 * row + column, from a1 at the top left.
FILES = "abcdefgh"
PASS = 64
EVERYWHERE = -1
NOT_A, NOT_H = wrap(0xFEFEFEFEFEFEFEFE), 0x7F7F7F7F7F7F7F7F
CORNERS, EDGES = wrap(0x8100000000000081), wrap(0xFF818181818181FF)
# Each stride, with the squares that a line can pass through without wrapping round the board.
LINES = ((1, NOT_A & NOT_H), (7, NOT_A & NOT_H), (8, EVERYWHERE), (9, NOT_A & NOT_H))


class Othello(op.Game):
    """Trap lines of the opponent's discs to turn them over. When nobody can move, whoever has more discs wins.

    Player 0 is black. A player may `pass` only when they have no other move.
    """

    def __init__(self) -> None:
        squares = [f"{file}{row}" for row in range(1, 9) for file in FILES]
        super().__init__(players=2, actions=[*squares, "pass"], observation=(3, 8, 8))
        self.mine = 1 << squares.index("e4") | 1 << squares.index("d5")  # As the player to move sees them.
        self.theirs = 1 << squares.index("d4") | 1 << squares.index("e5")
        self.moves = moves_of(self.mine, self.theirs)

    def legal(self, action: int) -> bool:
        return self.moves == 0 if action == PASS else bool(shift_right(self.moves, action) & 1)

    def step(self, action: int, rng: op.Rng) -> None:
        if action != PASS:
            disc = shift_left(1, action)
            turned = turned_by(disc, self.mine, self.theirs)
            self.mine |= disc | turned
            self.theirs ^= turned
        self.mine, self.theirs, self.player = self.theirs, self.mine, 1 - self.player
        self.moves = moves_of(self.mine, self.theirs)
        if self.moves == 0 and moves_of(self.theirs, self.mine) == 0:
            self.over = True
            if lead := count(self.mine) - count(self.theirs):
                self.win(self.player if lead > 0 else 1 - self.player)

    def search_actions(self) -> Iterator[int]:
        moves = self.moves
        if not moves:
            yield PASS
        while moves:
            yield trailing_zeros(moves)
            moves &= subtract(moves, 1)

    def search_order(self) -> float:
        """Take corners, and leave few replies."""
        return 3 * count(self.theirs & CORNERS) - count(self.moves)

    def observe(self, out: op.Observation) -> None:
        """A plane each for the mover's discs, the opponent's discs and the legal moves."""
        for plane, squares in enumerate((self.mine, self.theirs, self.moves)):
            for square in range(64):
                out[plane, square >> 3, square & 7] = shift_right(squares, square) & 1

    def symmetries(self, observation: Any, actions: Any) -> Iterator[tuple[Any, Any]]:
        squares = actions[:PASS].reshape(8, 8)
        yield observation[:, :, ::-1], [*squares[:, ::-1].flat, actions[PASS]]
        yield observation.transpose(0, 2, 1), [*squares.T.flat, actions[PASS]]

    def heuristic(self) -> float:
        empty = ~(self.mine | self.theirs)
        my_moves, their_moves = count(self.moves), count(moves_of(self.theirs, self.mine))
        mobility = 300 * (my_moves - their_moves) / (my_moves + their_moves + 4)
        discs = (count(self.mine) - count(self.theirs)) * max(16 - count(empty), 0)  # They matter only near the end.
        return mobility + discs + standing(self.mine, empty) - standing(self.theirs, empty)

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(9, 9)
        black, white = (self.theirs, self.mine) if self.player else (self.mine, self.theirs)
        for i, file in enumerate(FILES):
            canvas.text(i + 1.5, 0.5, file, "#8f98ad", 0.42)
            canvas.text(0.5, i + 1.5, i + 1, "#8f98ad", 0.42)
        for square in range(64):
            y, x = square // 8 + 1, square % 8 + 1
            canvas.cell(x, y, ("#2f9160", "#2a8657")[(x + y) % 2])
            if (black | white) >> square & 1:
                canvas.circle(x + 0.5, y + 0.5, 0.41, "#0d0f14" if black >> square & 1 else "#f6f4ec")
            elif self.moves >> square & 1:
                canvas.text(x + 0.5, y + 0.5, "+", "#a5e0b8", 0.45)
                canvas.region(square, x, y)
        canvas.key("pass", "p")
        canvas.inputs(("mine", "theirs", "legal"))
        canvas.caption(f"black {count(black)}   white {count(white)}")


def shifted(squares: int, stride: int) -> int:
    return shift_left(squares, stride) if stride > 0 else shift_right(squares, -stride)


def run_from(starts: int, through: int, stride: int) -> int:
    """The unbroken runs of `through` that begin next to `starts`. One is at most six long, so it grows by pairs."""
    run = through & shifted(starts, stride)
    run |= through & shifted(run, stride)
    pairs = through & shifted(through, stride)
    run |= pairs & shifted(run, 2 * stride)
    return run | pairs & shifted(run, 2 * stride)


def moves_of(mine: int, theirs: int) -> int:
    ends = 0
    for stride, inside in LINES:
        for way in stride, -stride:
            ends |= shifted(run_from(mine, theirs & inside, way), way)
    return ends & ~(mine | theirs)


def turned_by(disc: int, mine: int, theirs: int) -> int:
    turned = 0
    for stride, inside in LINES:
        for way in stride, -stride:
            run = run_from(disc, theirs & inside, way)
            turned |= run if shifted(run, way) & mine else 0
    return turned


def beside(squares: int) -> int:
    return shift_left(squares, 1) & NOT_A | shift_right(squares, 1) & NOT_H


def above_or_below(squares: int) -> int:
    return shift_left(squares, 8) | shift_right(squares, 8)


def standing(discs: int, empty: int) -> int:
    """Corners and the edges that they anchor are for ever. Discs next to empty squares give the opponent moves."""
    corners, open_corners = discs & CORNERS, empty & CORNERS
    anchored = corners
    for _ in range(4):
        anchored |= (beside(anchored) | above_or_below(anchored)) & discs & EDGES
    frontier = discs & (beside(empty) | above_or_below(empty | beside(empty)))
    return (
        130 * count(corners)
        + 25 * count(anchored)
        - 80 * count(discs & above_or_below(beside(open_corners)))
        - 20 * count(discs & (beside(open_corners) | above_or_below(open_corners)))
        - 8 * count(frontier)
    )
