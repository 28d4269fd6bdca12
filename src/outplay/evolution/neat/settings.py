"""What a user may change."""

from dataclasses import dataclass

from outplay.settings import setting


@dataclass(frozen=True)
class NeatSettings:
    population: int = setting(150, "Genomes in each generation.", 2, 100_000)
    games: int = setting(10, "Games that each genome plays. All genomes play the same ones.", 1, 1_000_000)
    species: int = setting(8, "How many species to aim for. The distance that parts them adapts to suit.", 1, 1000)
    weight_distance: float = setting(
        0.4, "In that distance, what a mean difference of 1 in weights counts for. An unmatched gene is 1.", 0, 1000
    )
    patience: int = setting(15, "Generations without a new record, after which a species dies out.", 1, 10**9)
    parents: float = setting(0.2, "The best fraction of each species, which breeds.", 0, 1)
    crossover: float = setting(0.75, "The chance that a child has two parents.", 0, 1)
    interbreeding: float = setting(0.001, "The chance that the second may be of any species.", 0, 1)
    add_node: float = setting(0.05, "The chance that a child splits a link with a new node.", 0, 1)
    add_link: float = setting(0.3, "Failing that, the chance that it gains a link.", 0, 1)
    remove_link: float = setting(0.05, "Failing both, the chance that a link is disabled.", 0, 1)
    mutation_rate: float = setting(0.5, "The chance that each weight or bias mutates.", 0, 1)
    weight_mutation: float = setting(0.5, "The standard deviation of a mutation, and of a new weight.", 0, 1000)
    replacement: float = setting(0.02, "The chance that a mutation replaces the weight instead of adding to it.", 0, 1)
