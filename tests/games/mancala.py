import numpy as np

import outplay as op


class Mancala(op.Game):
    """Sow seeds round the board. End in your store to go again, or in an empty pit of yours to capture across it."""

    def __init__(self, pits: int = 6, seeds: int = 4) -> None:
        super().__init__(players=2, actions=pits, observation=(2 * pits + 2,))
        self.pits = pits
        self.total = 2 * pits * seeds
        self.board = np.array(([seeds] * pits + [0]) * 2, dtype=np.int16)

    def store(self, player: int) -> int:
        return player * (self.pits + 1) + self.pits

    def side(self, player: int) -> np.ndarray:
        end = self.store(player)
        return self.board[end - self.pits : end]

    def legal(self, action: int) -> bool:
        return self.side(self.player)[action] > 0

    def step(self, action: int, rng: op.Rng) -> None:
        me, you = self.player, 1 - self.player
        board, home = self.board, self.store(me)
        pit = home - self.pits + action
        hand, board[pit] = board[pit], 0
        while hand:
            pit = (pit + 1) % len(board)
            if pit == self.store(you):
                continue
            board[pit] += 1
            hand -= 1

        opposite = 2 * self.pits - pit
        if home - self.pits <= pit < home and board[pit] == 1 and board[opposite]:
            board[home] += board[pit] + board[opposite]
            board[pit] = board[opposite] = 0

        if not (self.side(me).any() and self.side(you).any()):
            for player in (me, you):
                row = self.side(player)
                board[self.store(player)] += row.sum()
                row[:] = 0
            self.over = True
        self.score[:] = board[[self.store(0), self.store(1)]]
        if pit != home:
            self.player = you

    def heuristic(self) -> float:
        me, you = self.player, 1 - self.player
        return self.score[me] - self.score[you] + (self.side(me).sum() - self.side(you).sum()) / 4

    def observe(self, out: op.Observation) -> None:
        out[:] = np.roll(self.board, -self.player * (self.pits + 1)) / self.total
