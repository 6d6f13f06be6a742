"""The history as text: events, estimates over all samples, conversions and gene trees."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from trackgen.clusters.conversion import Conversion
from trackgen.clusters.gene_trees import GeneNode
from trackgen.clusters.history import Event
from trackgen.formats.newick import format_newick
from trackgen.tracks.base import DataFile
from trackgen.tracks.clusters import KIND
from trackgen.tracks.clusters.regions import Cluster
from trackgen.tracks.clusters.species import share

EVENTS, SUMMARY = f"{KIND}/events.tsv", f"{KIND}/summary.tsv"
CONVERSIONS, GENE_TREES = f"{KIND}/conversions.tsv", f"{KIND}/gene_trees.nwk"

Rows = Iterator[Sequence[object]]


def write_tables(hub: Path, cluster: Cluster, conversions: list[Conversion]) -> Iterator[DataFile]:
    converted = {zone.event for zone in conversions}
    for path, rows in (
        (EVENTS, _events(cluster, converted)),
        (SUMMARY, _summary(cluster)),
        (CONVERSIONS, _conversions(cluster, conversions)),
    ):
        with (hub / path).open("w", encoding="utf-8", newline="") as handle:
            csv.writer(handle, delimiter="\t", lineterminator="\n").writerows(rows)
        yield DataFile(path, KIND, "tsv", "")


def _events(cluster: Cluster, converted: set[Event]) -> Rows:
    yield (
        *("type", "branch", "length", "order", "source", "target", "orientation", "identity"),
        *("support", "direction_support", "reused_breakpoints", "conversion", "name"),
    )
    for event in cluster.history.events:
        # In one species that kept both, if there is one.
        both = sorted(event.sources.keys() & event.targets.keys())
        places = (
            side[both[0]] if both else next(iter(side.values()), None)
            for side in (event.sources, event.targets)
        )
        yield (
            *(event.type, cluster.branch(event), event.length, event.order),
            *(cluster.on_genome(place) if place else "." for place in places),
            event.orientation,
            *map(share, (event.identity, event.support, event.direction_support)),
            *(event.reused, "likely" if event in converted else ".", cluster.name(event)),
        )


def _summary(cluster: Cluster) -> Rows:
    history, types = cluster.history, ("duplication", "deletion", "inversion", "speciation")
    best, expected = Counter(event.type for event in history.events), history.expected
    yield "quantity", "best_history", "weighted_estimate"
    yield "events", len(history.events), f"{sum(expected[name] for name in types):.2f}"
    for name in types:
        yield f"{name}s", best[name], f"{expected[name]:.2f}"
    yield "reused_breakpoints", sum(e.reused for e in history.events), f"{expected['reuse']:.2f}"
    yield "samples", ".", history.samples
    yield "effective_sample_size", ".", f"{history.effective_size:.1f}"


def _conversions(cluster: Cluster, conversions: list[Conversion]) -> Rows:
    yield "duplication", "in_source", "in_target", "identity", "identity_elsewhere"
    for zone in conversions:
        places = map(cluster.on_genome, (zone.source, zone.target))
        yield cluster.name(zone.event), *places, share(zone.identity), share(zone.background)


def write_gene_trees(hub: Path, cluster: Cluster, trees: Iterable[GeneNode]) -> DataFile:
    """One to a line. Inner nodes are named by their event and its branch."""
    (hub / GENE_TREES).write_text("".join(_newick(cluster, tree) + "\n" for tree in trees), "utf-8")
    return DataFile(GENE_TREES, KIND, "newick", "")


def _newick(cluster: Cluster, tree: GeneNode) -> str:
    evidence, nodes, children = cluster.history.evidence, [tree], []
    for node in nodes:  # counted from the end, as the list is reversed below
        children.append(range(-len(nodes) - 1, -len(nodes) - 1 - len(node.children), -1))
        nodes += node.children
    names = []
    for node in nodes:
        if node.children:
            names.append(f"{node.kind}_{evidence.phylogeny.names[node.branch]}")
        else:
            species = int(evidence.atoms.sequences.species_at(np.array(node.position)))
            region = cluster.regions[species]
            position = region.start + node.position - cluster.origin(species) + 1
            names.append(f"{region.species}.{node.gene.name if node.gene else f'at{position}'}")
    below = [[len(nodes) + child for child in some] for some in reversed(children)]
    return format_newick(names[::-1], below, [np.nan] * len(nodes))
