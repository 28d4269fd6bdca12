"""Tic-tac-toe."""

from collections.abc import Iterator
from typing import Any

import outplay as op
from outplay.bits import count, shift_left, shift_right, wrap

WAYS = ((1, 0), (0, 1), (1, 1), (-1, 1))
LARGEST = 8  # The board is one 64-bit word, in which a cell's bit is its action.


class TicTacToe(op.Game):
    """Take turns to mark a cell. The first to make a line wins. Cells are numbered from 1, in reading order.

    Args:
        size: The board's width and height.
        line: How many marks in a row, column or diagonal win. The default is `size`.
        random_first: Toss a coin for who starts. Otherwise player 0, who plays X, does.
    """

    def __init__(self, size: int = 3, line: int | None = None, random_first: bool = False) -> None:
        line = size if line is None else line
        if not 2 <= size <= LARGEST:
            raise op.OutplayError(f"size must be from 2 to {LARGEST}, not {size}.")
        if not 2 <= line <= size:
            raise op.OutplayError(f"line must be from 2 to the board's size, {size}, not {line}.")
        super().__init__(players=2, actions=[str(cell + 1) for cell in range(size**2)], observation=(2, size, size))
        self.size, self.line, self.random_first = size, line, random_first

        strides = [dy * size + dx for dx, dy in WAYS]
        starts = [  # For each way, the cells from which a line fits on the board.
            [
                y * size + x
                for y in range(size - dy * (line - 1))
                for x in range(size)
                if 0 <= x + dx * (line - 1) < size
            ]
            for dx, dy in WAYS
        ]
        self.ways = tuple((stride, wrap(sum(1 << cell for cell in starts[way]))) for way, stride in enumerate(strides))
        self.lines = tuple(
            wrap(sum(1 << cell + i * stride for i in range(line)))
            for way, stride in enumerate(strides)
            for cell in starts[way]
        )
        self.mine = self.theirs = 0  # As the player to move sees them.

    def reset(self, rng: op.Rng) -> None:
        if self.random_first:
            self.player = rng.integers(2)

    def legal(self, action: int) -> bool:
        return not shift_right(self.mine | self.theirs, action) & 1

    def step(self, action: int, rng: op.Rng) -> None:
        self.mine |= shift_left(1, action)
        if self.has_line(self.mine):
            self.win(self.player)
        elif count(self.mine | self.theirs) == self.size**2:
            self.over = True
        self.mine, self.theirs, self.player = self.theirs, self.mine, 1 - self.player

    def observe(self, out: op.Observation) -> None:
        """A plane for the mover's marks, and one for the opponent's."""
        for cell in range(self.size**2):
            y, x = divmod(cell, self.size)
            out[0, y, x], out[1, y, x] = shift_right(self.mine, cell) & 1, shift_right(self.theirs, cell) & 1

    def symmetries(self, observation: Any, actions: Any) -> Iterator[tuple[Any, Any]]:
        cells = actions.reshape(self.size, self.size)
        yield observation[:, :, ::-1], cells[:, ::-1]
        yield observation.transpose(0, 2, 1), cells.T

    def heuristic(self) -> float:
        """A line that one side alone can still finish counts for them, four times as much for each mark in it."""
        total = 0
        for line in self.lines:
            mine, theirs = count(self.mine & line), count(self.theirs & line)
            total += shift_left(theirs == 0, 2 * mine) - shift_left(mine == 0, 2 * theirs)
        return total

    def draw(self, canvas: op.Canvas) -> None:
        unit = 3 if self.size <= 5 else 1  # A small board would be lost in a terminal.
        canvas.size(unit * self.size, unit * self.size)
        crosses, noughts = (self.theirs, self.mine) if self.player else (self.mine, self.theirs)
        finished = [line for line in self.lines if line in (line & crosses, line & noughts)]
        for cell in range(self.size**2):
            y, x = divmod(cell, self.size)
            shade = "#2f5a46" if any(line >> cell & 1 for line in finished) else ("#2b3243", "#222836")[(x + y) % 2]
            canvas.rect(unit * (x + 0.03), unit * (y + 0.03), unit * 0.94, unit * 0.94, shade, unit * 0.1)
            canvas.region(cell, unit * x, unit * y, unit, unit)
            centre = unit * (x + 0.5), unit * (y + 0.5)
            if crosses >> cell & 1:
                canvas.text(*centre, "X", "#ff7a6b", unit * 0.8)
            elif noughts >> cell & 1:
                canvas.text(*centre, "O", "#5cc8ff", unit * 0.8)
            else:
                canvas.text(*centre, cell + 1, "#6b7590", unit * 0.25)
        canvas.inputs(("mine", "theirs"))

    def has_line(self, marks: int) -> bool:
        found = 0
        for stride, starts in self.ways:
            for i in range(self.line):
                starts &= shift_right(marks, i * stride)
            found |= starts
        return found != 0
