"""Connect 4."""

from collections.abc import Iterator
from typing import Any

import outplay as op
from outplay.bits import add, count, shift_left, shift_right, subtract, trailing_zeros, wrap


class Connect4(op.Game):
    """Drop a stone into a column. Four in a line win.

    Args:
        width: The number of columns.
        height: The number of rows. `width * (height + 1)` may be at most 64.
    """

    def __init__(self, width: int = 7, height: int = 6) -> None:
        if width < 1 or not 1 <= height <= 20 or width * (height + 1) > 64:
            raise op.OutplayError(
                f"A board {width} wide and {height} high does not fit: width * (height + 1) must be from 2 to 64,"
                " and height at most 20."
            )
        super().__init__(players=2, actions=[str(n + 1) for n in range(width)], observation=(2, height, width))
        # A set of cells is a word. Each column takes height + 1 bits from the bottom up, and the spare bit keeps a
        # line from running on into the next column.
        self.width, self.height, self.cells = width, height, width * height
        self.strides = (1, height, height + 1, height + 2)
        self.columns = tuple(wrap((1 << height) - 1 << column * (height + 1)) for column in range(width))
        self.bottom = sum(1 << column * (height + 1) for column in range(width))
        self.board = wrap(self.bottom * ((1 << height) - 1))
        # The top row, and every other below it.
        self.paired_rows = wrap(sum(self.bottom << row for row in range(height - 1, 0, -2)))
        self.middles = tuple(sum(self.columns[edge : width - edge]) for edge in range(1, (width + 1) // 2))
        self.mine = self.theirs = 0  # As the player to move sees them.
        self.my_threats = self.their_threats = 0  # The cells, taken or not, that would make four.

    def legal(self, action: int) -> bool:
        return self.playable() & self.columns[action] != 0

    def step(self, action: int, rng: op.Rng) -> None:
        stone = self.playable() & self.columns[action]
        won, moved = stone & self.my_threats, self.mine | stone
        self.mine, self.theirs = self.theirs, moved
        self.my_threats, self.their_threats = self.their_threats, self.threats(moved)
        if won:
            self.win(self.player)
        elif self.mine | self.theirs == self.board:
            self.over = True
        self.player ^= 1

    def observe(self, out: op.Observation) -> None:
        """The mover's stones, then the opponent's, with the top row first."""
        for plane, stones in enumerate((self.mine, self.theirs)):
            while stones:
                column, row = divmod(trailing_zeros(stones), self.height + 1)
                out[plane, self.height - 1 - row, column] = 1
                stones &= subtract(stones, 1)

    def symmetries(self, observation: Any, actions: Any) -> Iterator[tuple[Any, Any]]:
        yield observation[:, :, ::-1], actions[::-1]

    def heuristic(self) -> float:
        empty = self.board ^ (self.mine | self.theirs)
        mine = self.standing(self.mine, self.my_threats, empty, self.player)
        return mine - self.standing(self.theirs, self.their_threats, empty, 1 - self.player)

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(self.width, self.height + 1)
        canvas.rect(0, 0, self.width, self.height, "#2456c4", 0.22)
        first, second = (self.theirs, self.mine) if self.player else (self.mine, self.theirs)
        for column in range(self.width):
            canvas.text(column + 0.5, self.height + 0.5, column + 1, "#8f98ad", 0.45)
            for row in range(self.height):
                cell = column * (self.height + 1) + row
                color = "#f0524a" if first >> cell & 1 else "#ffd43b" if second >> cell & 1 else "#14171f"
                canvas.circle(column + 0.5, self.height - row - 0.5, 0.4, color)
                if (first | second) >> cell & 1:
                    with canvas.details():
                        face = "#f97b72" if first >> cell & 1 else "#ffe580"
                        canvas.circle(column + 0.5, self.height - row - 0.5, 0.27, face)
            canvas.region(column, column, 0, 1, self.height + 1)
        canvas.inputs(("mine", "theirs"))

    def search_key(self) -> int:
        return add(self.mine, self.mine | self.theirs)

    def search_actions(self) -> Iterator[int]:
        """A win if there is one. Otherwise, the moves that do not lose at once."""
        playable = self.playable()
        moves = playable & self.my_threats or self.safe_moves() or playable & self.their_threats or playable
        while moves:
            yield trailing_zeros(moves) // (self.height + 1)
            moves &= subtract(moves, 1)

    def search_order(self) -> float:
        return 8 * count(self.their_threats & ~(self.mine | self.theirs)) + self.centrality(self.theirs)

    def search_value(self, player: int) -> float:
        """Pascal Pons's convention: a win is worth one more than the stones that the winner had left."""
        return (self.score[player] - self.score[1 - player]) * ((self.cells - count(self.mine | self.theirs) >> 1) + 1)

    def search_bounds(self) -> tuple[int, int]:
        taken = self.mine | self.theirs
        left = self.cells - count(taken)
        if self.playable() & self.my_threats:
            return (left + 1) >> 1, (left + 1) >> 1
        if not self.safe_moves():
            return -(left >> 1), -(left >> 1)
        low, high = -(max(left - 2, 0) >> 1), (left - 1) >> 1
        # If every column has an even number of empty cells, the opponent can always answer in the same column.
        if self.playable() & ~shift_right(self.paired_rows, 1) == 0:
            answers = self.paired_rows & ~taken
            if not self.has_four(self.board ^ (self.theirs | answers)):
                high = min(high, -1 if self.has_four(self.theirs | answers) else 0)
        return low, high

    def playable(self) -> int:
        return add(self.mine | self.theirs, self.bottom) & self.board

    def safe_moves(self) -> int:
        """Block the one threat that needs it, and never play just under another."""
        playable = self.playable()
        forced = playable & self.their_threats
        moves = playable if forced == 0 else forced if forced & subtract(forced, 1) == 0 else 0
        return moves & ~shift_right(self.their_threats, 1)

    def threats(self, stones: int) -> int:
        found = shift_left(stones, 1) & shift_left(stones, 2) & shift_left(stones, 3)
        for stride in self.strides[1:]:
            before, after = shift_left(stones, stride), shift_right(stones, stride)
            two_before, two_after = before & shift_left(before, stride), after & shift_right(after, stride)
            found |= two_before & (shift_left(two_before, stride) | after)
            found |= two_after & (shift_right(two_after, stride) | before)
        return found & self.board

    def has_four(self, stones: int) -> bool:
        found = 0
        for stride in self.strides:
            pairs = stones & shift_right(stones, stride)
            found |= pairs & shift_right(pairs, 2 * stride)
        return found != 0

    def centrality(self, stones: int) -> int:
        return sum(count(stones & middle) for middle in self.middles)

    def standing(self, stones: int, threats: int, empty: int, player: int) -> int:
        """Open threes, most of all on the rows that fall to this player when the board fills; open twos; the centre."""
        twos = 0
        for stride in self.strides[1:]:
            room = (stones | empty) & shift_right(stones | empty, stride)
            pairs = stones & shift_right(stones, stride)
            twos += count(
                room
                & shift_right(room, 2 * stride)
                & (pairs | shift_right(pairs, stride) | shift_right(pairs, 2 * stride))
            )
        good_rows = self.paired_rows if player else ~self.paired_rows
        return (
            8 * count(threats & empty)
            + 16 * count(threats & empty & good_rows)
            + 2 * twos
            + 2 * self.centrality(stones)
        )
