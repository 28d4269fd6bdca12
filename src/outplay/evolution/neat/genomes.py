"""The encoding (section 3.1 of the paper), and the networks that genomes describe.

A genome is a row of genes in order of innovation number, which ends at the first whose number is END. Nodes are
numbered as in `Graph`, within each genome. Every node has a gene for its bias, and is known across genomes by that
gene's innovation number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.networks.graph import BIAS, Graph, Link

GENE = np.dtype(
    [("innovation", "i8"), ("source", "i4"), ("target", "i4"), ("weight", "f4"), ("delayed", "i2"), ("enabled", "i2")]
)
END = 2**62
Genomes = NDArray[Any]  # A row of GENE for each.
Genome = Any


def blank(count: int, genes: int) -> Genomes:
    """Empty genomes, with space for this many genes."""
    genomes = np.zeros((count, genes + 1), GENE)
    genomes["innovation"] = END
    return genomes


def copies_of(links: list[Link], count: int) -> Genomes:
    genomes = blank(count, len(links))
    genes = [(number, *link, True) for number, link in enumerate(links)]
    genomes[:, :-1] = np.array(genes, GENE)
    return genomes


def lengths(genomes: Genomes) -> Ints:
    return (genomes["innovation"] == END).argmax(1)


def length_of(genome: Genome) -> int:
    length = 0
    while genome[length].innovation != END:
        length += 1
    return length


def hidden_in(genome: Genome, first_output: int) -> int:
    hidden = 0
    for i in range(length_of(genome)):
        hidden += genome[i].source == BIAS and genome[i].target < first_output
    return hidden


def averaged(genomes: Genomes) -> Genomes:
    """The first genome, with each weight the mean over all that have its gene."""
    mean, genes = genomes[:1].copy(), genomes.ravel()
    own = mean["innovation"][0]
    places = np.searchsorted(own, genes["innovation"])
    shared = own[places] == genes["innovation"]
    totals, counts = (np.bincount(places, values * shared, len(own)) for values in (genes["weight"], 1))
    mean["weight"] = totals / np.maximum(counts, 1)
    return mean


def to_numbers(genomes: Genomes) -> Ints:
    """As a plain array, for a file."""
    return genomes.view(np.int64)


def from_numbers(numbers: Ints, layout: Graph) -> Genomes:
    """The inverse of `to_numbers`. It refuses genomes that kernels, which check nothing, could not safely take."""
    genomes = np.ascontiguousarray(numbers, np.int64).view(GENE)
    for genome in genomes:
        genes = genome[genome["innovation"] != END]
        links = genes[["source", "target", "weight", "delayed"]].tolist()
        nodes = [link.target for link in layout.unflatten(layout.flatten(links)) if link.source == BIAS]
        is_ordered = (np.diff(genome["innovation"]) >= 0).all() and genome["innovation"][-1] == END
        if not is_ordered or sorted(genes["target"][genes["source"] == BIAS]) != nodes:
            raise ValueError("a genome is malformed")
    return genomes


def networks_of(genomes: Genomes, layout: Graph) -> Floats:
    """A vector of `layout` for each."""
    vectors = np.zeros((len(genomes), 1 + 2 * lengths(genomes).max()), np.float32)
    places = np.zeros(layout.first_output + layout.sizes[1], np.int64)
    _EXPRESS(genomes, vectors, places, layout.first_hidden, layout.first_output, layout.first_hidden_unit)
    return vectors


def _express(
    genomes: Genomes, vectors: Floats, places: Ints, first_hidden: int, first_output: int, first_hidden_unit: int
) -> int:
    """A counting sort of the enabled genes by their targets. `places` is scratch, with an entry for each node."""
    for index in range(len(genomes)):
        genome, vector = genomes[index], vectors[index]
        vector[0], length = hidden_in(genome, first_output), length_of(genome)
        for node in range(first_hidden, len(places)):
            places[node] = 0
        for i in range(length):
            places[genome[i].target] += 2 if genome[i].enabled or genome[i].source == BIAS else 0
        at = 1
        for node in range(first_hidden, len(places)):
            places[node], at = at, at + places[node]
        for i in range(length):
            gene = genome[i]
            node = places[gene.target]
            if gene.source == BIAS:
                vector[node] = gene.weight
            elif gene.enabled:
                link = node + 2 + 2 * int(vector[node + 1])
                is_direct = gene.delayed != 0 or gene.source < first_hidden
                vector[link] = gene.source + (0 if is_direct else first_hidden_unit - first_hidden)
                vector[link + 1] = gene.weight
                vector[node + 1] += 1
    return 0


_EXPRESS = Kernel(_express)
