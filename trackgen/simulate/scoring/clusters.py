"""Scores a reconstructed cluster history against the simulation that made its sequences."""

from collections import Counter
from collections.abc import Iterable

from trackgen.clusters.dotplot import Sequences
from trackgen.clusters.gene_trees import Gene, GeneNode, gene_trees
from trackgen.clusters.history import Event, History, Place
from trackgen.simulate.clusters import GENE_LENGTH, SimulatedCluster, TrueEvent

TOLERANCE = 50  # bases, at each end


def sequences_of(truth: SimulatedCluster) -> Sequences:
    return Sequences.of(truth.species, [truth.genomes[name]["base"] for name in truth.species])


def counts_below(truth: SimulatedCluster, history: History) -> list[tuple[int, int]]:
    """The true and reconstructed number of events: in all, then after each speciation."""
    counts = [(len(truth.events), len(history.events))]
    true = Counter(event.branch for event in truth.events)
    found = Counter(history.evidence.phylogeny.names[event.branch] for event in history.events)
    if tree := truth.tree:
        for node in reversed(tree.ancestors):
            below = [name for at, name in enumerate(tree.names) if node in tree.lineage(at)]
            counts.append((sum(true[name] for name in below), sum(found[name] for name in below)))
    return counts


def match_events(truth: SimulatedCluster, history: History) -> list[tuple[TrueEvent, Event | None]]:
    """Each true event but the speciations, with the reconstructed event that finds it.

    That one has the same type and branch. In some species, its target lies between the true flanks
    and has the true ends; and so has its source. Target and source may be exchanged.
    """
    judge, names = _Judge(truth, history), history.evidence.phylogeny.names
    unused, pairs = list(history.events), []
    for true in truth.events:
        if true.type != "speciation":
            alike = (e for e in unused if (e.type, names[e.branch]) == (true.type, true.branch))
            event = next((event for event in alike if judge.finds(event, true)), None)
            pairs.append((true, event))
            if event:
                unused.remove(event)
    return pairs


def score(truth: SimulatedCluster, history: History) -> Counter[str]:
    """Counts to add up over runs. "At the root" is before any speciation."""
    judge, tally = _Judge(truth, history), Counter[str]()
    root = history.evidence.phylogeny.names[-1]
    for true, event in match_events(truth, history):
        tally.update({"events": 1, "found": event is not None})
        # Which of two tandem copies is called the target is only a convention.
        if event and event.type == "duplication" and not true.tandem:
            kind = "root" if true.branch == root else "distant"
            tally.update({kind: 1, f"{kind} directed": judge.is_at(event.targets.values(), true)})
    half = GENE_LENGTH // 2
    genes = [
        Gene(str(number), judge.offsets[name] + middle - half, judge.offsets[name] + middle + half)
        for number, (name, middle) in truth.genes().items()
    ]
    found = [_clades(tree) for tree in gene_trees(history, genes)]
    for clades in truth.gene_clades():
        if len(max(clades, key=len)) > max(len(truth.species), 2):
            tally.update({"gene trees": 1, "right gene trees": clades in found})
    return tally


def _clades(tree: GeneNode) -> set[frozenset[int]]:
    """Copies that carry no whole gene are left out."""
    below = {clade for child in tree.children for clade in _clades(child)}
    whole = frozenset([int(tree.gene.name)] if tree.gene else []).union(*below)
    return below | {whole} if whole else below


class _Judge:
    def __init__(self, truth: SimulatedCluster, history: History) -> None:
        sequences = history.evidence.atoms.sequences
        self.offsets = dict(zip(sequences.names, sequences.offsets.tolist(), strict=False))
        self.origins = [
            (truth.genomes[name]["origin"], self.offsets[name]) for name in sequences.names
        ]

    def finds(self, event: Event, true: TrueEvent) -> bool:
        targets, sources = event.targets.values(), event.sources.values()
        if true.type == "deletion":
            return self.is_at(targets, true) and abs(event.length - true.length) <= 2 * TOLERANCE
        sides = [targets, sources] if true.type == "duplication" else [targets]
        return all(self._has(side, true.ends) for side in sides) and any(
            self.is_at(side, true) for side in sides
        )

    def is_at(self, places: Iterable[Place], true: TrueEvent) -> bool:
        return self._has(places, true.flanks)

    def _has(self, places: Iterable[Place], origins: tuple[int, ...]) -> bool:
        return any(
            self._is_near(species, start, first) and self._is_near(species, end, last)
            for species, start, end in places
            for first, last in (origins, origins[::-1])
        )

    def _is_near(self, species: int, position: int, origin: int) -> bool:
        origins, offset = self.origins[species]
        window = origins[max(position - offset - TOLERANCE, 0) : position - offset + TOLERANCE]
        # The very base may have been lost to a small deletion since.
        return bool((abs(window - origin) <= 10).any())
