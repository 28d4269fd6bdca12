"""A gridworld's exact values, worked out from its map's text with none of the game's code.

A cell is numbered row * width + column, as in `Gridworld.cell`, and input `i` of the observation stands for the cell
`floor_cells(text)[i]`. The actions are up, right, down and left.
"""

import numpy as np

COMPASS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def floor_cells(text):
    """The cells where a move can be made."""
    return [cell for cell, symbol in enumerate("".join(text.split())) if symbol in ".S"]


def transitions(text, slip):
    """`[cell, action, next]` is a probability. The rows of walls, pits and goals are zeros."""
    rows = text.split()
    height, width = len(rows), len(rows[0])
    table = np.zeros((height * width, 4, height * width))
    for cell in floor_cells(text):
        row, column = divmod(cell, width)
        for action, (down, across) in enumerate(COMPASS):
            for dy, dx, chance in (down, across, 1 - slip), (across, down, slip / 2), (-across, -down, slip / 2):
                y, x = row + dy, column + dx
                blocked = y not in range(height) or x not in range(width) or rows[y][x] == "#"
                table[cell, action, cell if blocked else y * width + x] += chance
    return table


def action_values(text, slip=0.2, step_cost=0.02, discount=1.0):
    """`[cell, action]` is the expected return of that action followed by the best play."""
    table, symbols = transitions(text, slip), np.array(list("".join(text.split())))
    rewards, values = 1.0 * (symbols == "G") - (symbols == "X") - step_cost, np.zeros(len(symbols))
    for _ in range(100_000):
        by_action = table @ (rewards + discount * values)
        if np.abs(by_action.max(1) - values).max() < 1e-12:
            return by_action
        values = by_action.max(1)
    raise ArithmeticError("The values do not converge.")


def start_value(text, **rules):
    """The best expected return of a whole game."""
    starts = [cell for cell, symbol in enumerate("".join(text.split())) if symbol == "S"]
    return action_values(text, **rules)[starts].max(1).mean()
