"""AlphaZero's settings."""

from dataclasses import dataclass

from outplay.settings import setting


@dataclass(frozen=True)
class AlphaZeroSettings:
    simulations: int = setting(24, "Simulations for a move of self-play.", 1, 100_000)
    exploration: float = setting(0.4, "Below the root, the weight of the prior, for values from 0 to 1.", 0, 1000)
    sharpness: float = setting(15.0, "The log odds by which a search prefers a sure win to a sure loss.", 0, 1000)
    temperature: float = setting(0.5, "How freely self-play draws from the search's policy. 0 takes its best.", 0, 100)
    opening: float = setting(1.0, "The most of a game, as a share of the usual length, that is played at random.", 0, 1)
    trace: float = setting(0.7, "Lambda: 0 learns values from the search alone, and 1 from how the game went.", 0, 1)
    discount: float = setting(1.0, "What a reward is worth for each move that it is delayed.", 0, 1)
    longest: int = setting(5000, "A game of self-play is cut short after this many moves.", 1, 1_000_000)
    lanes: int = setting(64, "Games at once on a thread, whose positions make one batch for the network.", 1, 4096)
    symmetries: bool = setting(True, "Learn each position in the symmetric views that the game declares.")
    replay: float = setting(96, "Megabytes of recent positions to learn from.", 0.01, 60_000)
    reuse: float = setting(3.0, "How many times each position is learned from.", 0.01, 10_000)
    batch: int = setting(256, "Positions in one step of descent.", 1, 65_536)
    value_weight: float = setting(3.0, "How much the values count in the loss, beside the policy.", 0, 1000)
    rate: float = setting(0.002, "Adam's first step size.", 0, 10)
    annealing: int = setting(500_000, "The moves after which the step size has halved.", 1)
