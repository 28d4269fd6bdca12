"""2048."""

import numpy as np
from numpy.typing import NDArray

import outplay as op
from outplay.bits import count, shift_left, shift_right, subtract, trailing_zeros

# The board is a word with four bits a cell, in reading order. They hold a rank: 0 for empty, or n for the tile 2 ** n.
UP, RIGHT, DOWN, LEFT = range(4)
TOP_RANK = 15
CELLS = 0x1111111111111111  # A set of cells is the lowest bit of each.
HAS_RIGHT, HAS_BELOW = 0x0111011101110111, 0x0000111111111111
COLORS = (  # By rank.
    *("#2b3243", "#dfe6f0", "#c3d4ea", "#8fd0e8", "#5fc0d0", "#55c8a0", "#8ad46a", "#cfdc58"),
    *("#f5d647", "#f9b23c", "#fb8b3a", "#ff6250", "#f766a0", "#d57cf0", "#a58cff", "#ffffff"),
)


def row_tables() -> tuple[NDArray[np.uint16], NDArray[np.int32], NDArray[np.float32]]:
    """For each of the 65,536 rows: what it becomes by sliding left and right, the points gained, and its worth."""
    ranks = np.indices((16,) * 4, np.uint8).reshape(4, -1)[::-1]  # By cell, then by row.
    tiles = ranks.copy()
    for cell in 2, 1, 0:
        gap = tiles[cell] == 0
        tiles[cell:3] += (tiles[cell + 1 :] - tiles[cell:3]) * gap
        tiles[3] *= ~gap
    points, merges = np.zeros(1 << 16, np.int32), np.zeros(1 << 16, np.uint8)
    for cell in range(3):
        pair = (tiles[cell] == tiles[cell + 1]) & (tiles[cell] > 0) & (tiles[cell] < TOP_RANK)
        tiles[cell] += pair
        tiles[cell + 1 : 3] += (tiles[cell + 2 :] - tiles[cell + 1 : 3]) * pair
        tiles[3] *= ~pair
        points += pair.astype(np.int32) << tiles[cell]
        merges += pair
    places = np.array([[0], [4], [8], [12]], np.uint16)
    left, mirrored = (np.bitwise_or.reduce(cells << places) for cells in (tiles, ranks[::-1]))

    # A good row has room, has merges ready, runs one way, and holds few large tiles. Large tiles weigh the most.
    weights = ranks.astype(np.int16) ** 3
    slopes = weights[1:] - weights[:-1]
    disorder = np.minimum(slopes.clip(min=0).sum(0, np.int16), -slopes.clip(max=0).sum(0, np.int16))
    worth = 100 * ((ranks == 0).sum(0, np.int32) + 2 * merges) - 3 * disorder.astype(np.int32) - weights.sum(0)
    worth = 100 * (worth - worth.min() + 1)  # Any live position beats a lost one, and points count for little.
    return np.array([left, mirrored[left[mirrored]]]), points, worth.astype(np.float32)


SLID, POINTS, WORTH = row_tables()


class TwentyFortyEight(op.Game):
    """Slide the tiles. Equal tiles that meet merge, and score their sum. After each move a 2, or rarely a 4, appears.

    Play goes on past 2048, until no move changes the board. The largest tile is 32768: two of those do not merge.
    """

    def __init__(self) -> None:
        super().__init__(
            actions=("up", "right", "down", "left"),
            observation=(TOP_RANK + 1, 4, 4),
            max_steps=16 * 2**TOP_RANK // 2,  # Each move adds at least 2 to a board that holds only so much.
        )
        self.board = 0
        self.moves = 0  # A bit for each legal action.

    def reset(self, rng: op.Rng) -> None:
        self.spawn(rng)
        self.spawn(rng)

    def legal(self, action: int) -> bool:
        return bool(self.moves >> action & 1)

    def step(self, action: int, rng: op.Rng) -> None:
        vertical, backwards = action in (UP, DOWN), int(action in (RIGHT, DOWN))
        before = transposed(self.board) if vertical else self.board
        after = points = 0
        for place in 0, 16, 32, 48:
            row = before >> place & 0xFFFF
            after |= shift_left(int(SLID[backwards, row]), place)
            points += int(POINTS[row])
        self.board = transposed(after) if vertical else after
        self.score[0] += points
        self.spawn(rng)

    def observe(self, out: op.Observation) -> None:
        """A plane for the empty cells, and one for each tile from 2 up."""
        for cell in range(16):
            out[self.board >> 4 * cell & 15, cell >> 2, cell & 3] = 1

    def heuristic(self) -> float:
        total = 0.0
        for board in self.board, transposed(self.board):
            for place in 0, 16, 32, 48:
                total += float(WORTH[board >> place & 0xFFFF])
        return total

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(12, 12)  # Three units a tile leave room for its number in a terminal.
        for cell in range(16):
            rank, x, y = self.board >> 4 * cell & 15, 3 * (cell % 4), 3 * (cell // 4)
            shade = "#222836" if rank == 0 and (x + y) % 2 else COLORS[rank]
            canvas.rect(x + 0.1, y + 0.1, 2.8, 2.8, shade, 0.3)
            if rank:
                canvas.text(x + 1.5, y + 1.5, 2**rank, "#14171f", 1.3 if rank < 10 else 1 if rank < 14 else 0.8)

    def spawn(self, rng: op.Rng) -> None:
        empty = CELLS ^ occupied(self.board)
        for _ in range(rng.integers(count(empty))):
            empty &= subtract(empty, 1)
        self.board |= shift_left(2 if rng.chance(0.1) else 1, trailing_zeros(empty))
        self.moves = moves_of(self.board)
        self.over = self.moves == 0


def occupied(board: int) -> int:
    board |= board >> 2
    return (board | board >> 1) & CELLS


def moves_of(board: int) -> int:
    """A move changes the board if some tile has a gap, or its equal, on that side."""
    tiles = occupied(board)
    can_merge = tiles & occupied(~board)  # The top rank has every bit set.
    moves = 0
    for stride, has_next, forwards, backwards in (4, HAS_RIGHT, RIGHT, LEFT), (16, HAS_BELOW, DOWN, UP):
        pairs, next_tiles = can_merge & ~occupied(board ^ board >> stride), tiles >> stride
        moves |= ((pairs | tiles & ~next_tiles) & has_next != 0) << forwards
        moves |= ((pairs | next_tiles & ~tiles) & has_next != 0) << backwards
    return moves


def transposed(board: int) -> int:
    """Swap the cells across the diagonal of each quarter, then the two quarters that lie off the main diagonal."""
    for distance, lower in (12, 0x0000F0F00000F0F0), (24, 0x00000000FF00FF00):
        difference = (board ^ shift_right(board, distance)) & lower
        board ^= difference | shift_left(difference, distance)
    return board
