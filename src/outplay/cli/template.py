"""A game for Outplay. Make it yours, then: outplay check FILE, outplay train FILE --watch."""

import outplay as op


class Catch(op.Game):
    """Move the basket under the falling fruit. Three misses end the game."""

    # The keyword arguments are the game's rules: --rule width=15 changes one.
    def __init__(self, width: int = 9, height: int = 10) -> None:
        super().__init__(actions=("left", "stay", "right"), observation=(2,), max_steps=500)
        self.width, self.height = width, height
        # Every game starts from these. Use numbers, booleans and NumPy arrays for whatever changes.
        self.basket = width // 2
        self.fruit_x = self.fruit_y = 0
        self.lives = 3

    def reset(self, rng: op.Rng) -> None:
        """Optional: random set-up. Take all chance from `rng`."""
        self.drop_fruit(rng)

    def legal(self, action: int) -> bool:
        """Optional: which actions may be played now. They are numbered from 0."""
        return 0 <= self.basket + action - 1 < self.width

    def step(self, action: int, rng: op.Rng) -> None:
        """Play one move. A bot learns to make `self.score` high."""
        self.basket += action - 1
        self.fruit_y += 1
        if self.fruit_y == self.height - 1:
            if self.fruit_x == self.basket:
                self.score[0] += 1
            else:
                self.lives -= 1
            self.over = self.lives == 0
            self.drop_fruit(rng)

    def observe(self, out: op.Observation) -> None:
        """Write what the bot sees. Numbers from about -1 to 1 are the easiest to learn from."""
        out[0] = (self.fruit_x - self.basket) / self.width
        out[1] = self.fruit_y / self.height

    def draw(self, canvas: op.Canvas) -> None:
        """Optional: for watch and play."""
        canvas.size(self.width, self.height)
        canvas.cell(self.basket, self.height - 1, "gold")
        canvas.circle(self.fruit_x + 0.5, self.fruit_y + 0.5, 0.4, "tomato")
        canvas.caption(f"lives {self.lives}")

    def drop_fruit(self, rng: op.Rng) -> None:
        self.fruit_x, self.fruit_y = rng.integers(self.width), 0
