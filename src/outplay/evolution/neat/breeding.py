"""Mutation, historical markings and crossover (sections 3.1 and 3.2 of the paper), as a kernel."""

import dataclasses
import math
from typing import Any

import numpy as np

from outplay.bits import add, shift_right
from outplay.evolution.neat.genomes import END, Genome, Genomes, blank, hidden_in, length_of, lengths
from outplay.evolution.neat.settings import NeatSettings
from outplay.native.kernel import Kernel
from outplay.native.primitives import Ints
from outplay.networks.graph import BIAS, Graph
from outplay.rng import mix

UNCHANGED = -1  # In place of a father: the child is an exact copy of its mother.
_GENES_FOR_A_NODE = 3
_TRIES = 20  # At finding a place for a new link or node.
_LINK, _DELAYED_LINK, _NODE = range(3)  # Kinds of innovation.
_WORKING = ("chance", "next_innovation", "noted")

Breeder = Any  # A record: the settings, the graph's numbering, and the _WORKING numbers, which the kernel changes.


class Nursery:
    """`next_innovation` is the first number that no gene has had."""

    def __init__(self, layout: Graph, settings: NeatSettings, next_innovation: int) -> None:
        numbering = {"inputs": layout.first_hidden, "first_output": layout.first_output, "outputs": layout.sizes[1]}
        whole = numbering | {"recurrent": layout.recurrent} | dict.fromkeys(_WORKING, 0)
        rates = dataclasses.asdict(settings)
        fields = [(name, "i8") for name in whole] + [(name, "f8") for name in rates]
        self._breeder = np.array([(*whole.values(), *rates.values())], fields)
        self.next_innovation = next_innovation

    def breed(self, parents: Genomes, couples: Ints, rng: np.random.Generator) -> Genomes:
        """A child for each row of `couples`, which is its mother and its father. The mother is the fitter."""
        children, breeder = blank(len(couples), int(lengths(parents).max()) + _GENES_FOR_A_NODE), self._breeder
        breeder["chance"], breeder["next_innovation"], breeder["noted"] = rng.integers(2**63), self.next_innovation, 0
        _BREED(parents, couples, children, breeder, np.zeros((len(couples), 4), np.int64))
        self.next_innovation = int(breeder["next_innovation"][0])
        return children


def _breed(parents: Genomes, couples: Ints, children: Genomes, breeders: Any, ledger: Ints) -> int:
    """A child changes its structure at most once, so its new genes are its latest, and go at the end."""
    breeder = breeders[0]
    for index in range(len(children)):
        child, mother, father = children[index], couples[index, 0], couples[index, 1]
        for i in range(length_of(parents[mother])):
            child[i] = parents[mother, i]
        if father == UNCHANGED:
            continue
        if father != mother:
            _cross(child, parents[father], breeder)
        _mutate_weights(child, breeder)
        if _happens(breeder, breeder.add_node):
            _add_node(child, breeder, ledger)
        elif _happens(breeder, breeder.add_link):
            _add_link(child, breeder, ledger)
        elif _happens(breeder, breeder.remove_link):
            gene = child[_below(breeder, length_of(child))]
            gene.enabled = gene.source == BIAS
    return 0


def _cross(child: Genome, father: Genome, breeder: Breeder) -> None:
    """Matching genes take their weights from either parent. Disjoint and excess genes are the mother's alone."""
    j = 0
    for i in range(length_of(child)):
        while father[j].innovation < child[i].innovation:
            j += 1
        if father[j].innovation == child[i].innovation and _happens(breeder, 0.5):
            child[i].weight = father[j].weight


def _mutate_weights(child: Genome, breeder: Breeder) -> None:
    for i in range(length_of(child)):
        if _happens(breeder, breeder.mutation_rate):
            kept = 0.0 if _happens(breeder, breeder.replacement) else child[i].weight
            child[i].weight = kept + breeder.weight_mutation * _bell(breeder)


def _add_link(child: Genome, breeder: Breeder, ledger: Ints) -> None:
    """Join two nodes that were not joined. A link that is not delayed leads to a later node, so it makes no loop."""
    hidden, length = hidden_in(child, breeder.first_output), length_of(child)
    for _ in range(_TRIES):
        target, delayed = _any_node(breeder, hidden), breeder.recurrent != 0 and _happens(breeder, 0.5)
        source = _any_node(breeder, hidden) if delayed else _below(breeder, min(target, breeder.inputs + hidden))
        place = _find(child, source, target, delayed)
        if place == length:
            kind = _DELAYED_LINK if delayed else _LINK
            number = _innovation(breeder, ledger, kind, _name(child, source, breeder), _name(child, target, breeder))
            _write(child[place], number, source, target, breeder.weight_mutation * _bell(breeder), delayed)
            return
        if not child[place].enabled:
            child[place].enabled = True
            return


def _add_node(child: Genome, breeder: Breeder, ledger: Ints) -> None:
    """Split a link. The link in has a weight of 1 and the link out has the old weight, so little changes at first."""
    free, length = breeder.inputs + hidden_in(child, breeder.first_output), length_of(child)
    for _ in range(_TRIES if free < breeder.first_output else 0):
        old = child[_below(breeder, length)]
        if old.enabled and old.source != BIAS:
            earliest = breeder.inputs if old.delayed else max(old.source + 1, breeder.inputs)
            node = earliest + _below(breeder, min(old.target, free) - earliest + 1)
            for i in range(length):
                child[i].source += node <= child[i].source < free
                child[i].target += node <= child[i].target < free
            number, old.enabled = _innovation(breeder, ledger, _NODE, old.innovation, 0), False
            _write(child[length], number, BIAS, node, 0.0, False)
            _write(child[length + 1], number + 1, old.source, node, 1.0, old.delayed != 0)
            _write(child[length + 2], number + 2, node, old.target, old.weight, False)
            return


def _innovation(breeder: Breeder, ledger: Ints, kind: int, first: int, second: int) -> int:
    """The number for a change of structure. Children of one generation that make the same change share a number."""
    for row in range(breeder.noted):
        if ledger[row, 0] == kind and ledger[row, 1] == first and ledger[row, 2] == second:
            return ledger[row, 3]
    entry = ledger[breeder.noted]
    entry[0], entry[1], entry[2], entry[3] = kind, first, second, breeder.next_innovation
    breeder.noted += 1
    breeder.next_innovation += _GENES_FOR_A_NODE if kind == _NODE else 1
    return entry[3]


def _name(genome: Genome, node: int, breeder: Breeder) -> int:
    """What a node is known by in every genome."""
    return -1 - node if node < breeder.inputs else genome[_find(genome, BIAS, node, False)].innovation


def _find(genome: Genome, source: int, target: int, delayed: bool) -> int:
    """The place of a link's gene, or the genome's length if it has none."""
    place = 0
    while genome[place].innovation != END:
        if genome[place].source == source and genome[place].target == target and genome[place].delayed == delayed:
            break
        place += 1
    return place


def _write(gene: Any, innovation: int, source: int, target: int, weight: float, delayed: bool) -> None:
    gene.innovation, gene.source, gene.target = innovation, source, target
    gene.weight, gene.delayed, gene.enabled = weight, delayed, True


def _any_node(breeder: Breeder, hidden: int) -> int:
    """A hidden node or an output."""
    pick = _below(breeder, hidden + breeder.outputs)
    return breeder.inputs + pick if pick < hidden else breeder.first_output + pick - hidden


def _fraction(breeder: Breeder) -> float:
    breeder.chance = add(breeder.chance, 1)
    return shift_right(mix(breeder.chance), 11) * 2.0**-53


def _happens(breeder: Breeder, chance: float) -> bool:
    return _fraction(breeder) < chance


def _below(breeder: Breeder, count: int) -> int:
    return int(_fraction(breeder) * count)


def _bell(breeder: Breeder) -> float:
    """Triangular, with a standard deviation of 1. It needs no logarithm or cosine, as a normal draw would."""
    return (_fraction(breeder) - _fraction(breeder)) * math.sqrt(6.0)


_BREED = Kernel(_breed)
