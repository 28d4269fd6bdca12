"""A paddle learns to keep a ball in the air, in a pygame program that has its own loop.

    pip install pygame-ce
    python examples/pygame_learner.py

Space switches fast-forward on and off. Escape or closing the window saves, and the next start goes on from there.
"""

import random
from pathlib import Path

import pygame

import outplay as op

WIDTH, HEIGHT, PADDLE, RADIUS = 480, 360, 80, 8
FLOOR = HEIGHT - 20
MOST_HITS = 5  # A game must end even when the paddle never misses.
NORMAL, FAST = 3, 300  # Moves in each frame.
SAVE = Path("paddle.safetensors")


class Rally:
    def __init__(self):
        self.paddle = WIDTH / 2
        self.x, self.y = WIDTH * random.choice((0.1, 0.9)), 0
        self.dx, self.dy = random.uniform(-8, 8), 12
        self.hits, self.gaps, self.over = 0, [], False

    def inputs(self):
        return [4 * (self.x - self.paddle) / WIDTH, self.dx / 8]

    def move(self, direction):
        self.paddle = min(max(self.paddle + 14 * direction, 0), WIDTH)
        self.x, self.y = self.x + self.dx, self.y + self.dy
        if not 0 <= self.x <= WIDTH:
            self.x, self.dx = min(max(self.x, 0), WIDTH), -self.dx
        self.gaps.append(abs(self.x - self.paddle) / WIDTH)
        if self.y <= 0:
            self.dy = -self.dy
        elif self.y >= FLOOR:
            caught = abs(self.x - self.paddle) <= PADDLE / 2
            self.hits += caught
            self.over = not caught or self.hits == MOST_HITS
            self.dx, self.dy = random.uniform(-8, 8), -self.dy

    def score(self):
        """Early hits are mostly luck, so staying near the ball counts too."""
        return self.hits + 10 * (1 - sum(self.gaps) / len(self.gaps))


def draw(screen, font, rally, bot):
    screen.fill("midnightblue")
    pygame.draw.rect(screen, "gold", (rally.paddle - PADDLE / 2, FLOOR + RADIUS, PADDLE, 8))
    pygame.draw.circle(screen, "white", (rally.x, rally.y), RADIUS)
    status = (
        f"generation {bot.generation}    hits {rally.hits}    best score {max(bot.best_score, 0):.1f}    space: faster"
    )
    screen.blit(font.render(status, True, "white"), (10, 10))
    pygame.display.flip()


def main():
    bot = op.Learner.load(SAVE) if SAVE.exists() else op.Learner((2, 3), population=16, parents=4)
    pygame.init()
    screen, font, clock = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.font.Font(None, 24), pygame.time.Clock()
    rally, speed, running = Rally(), NORMAL, True
    try:
        while running:
            for event in pygame.event.get():
                key = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                    running = False
                elif key == pygame.K_SPACE:
                    speed = FAST if speed == NORMAL else NORMAL
            for _ in range(speed):
                rally.move(bot.act(rally.inputs()) - 1)  # The outputs stand for left, stay and right.
                if rally.over:
                    bot.update(rally.score())
                    rally = Rally()
            draw(screen, font, rally, bot)
            clock.tick(60)
    finally:
        bot.save(SAVE)
        pygame.quit()


if __name__ == "__main__":
    main()
