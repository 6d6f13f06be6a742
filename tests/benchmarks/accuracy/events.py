"""A hub's events against a simulation's, at each value of confidence."""

from collections import defaultdict

import numpy as np

from trackgen.simulate.scoring.bases import Comparison
from trackgen.simulate.scoring.calibration import TOP, Calibration
from trackgen.simulate.scoring.events import Indel, match_indels
from trackgen.simulate.scoring.truth import read_fasta, read_truth


def score_events(hub, simulation):
    """The calibration of indels and of substitutions, and the indels' matches by type."""
    tree, truth = hub.tree, read_truth(simulation, hub.tree)
    genomes = read_fasta(simulation / "ancestors.fa.gz")
    for leaf in tree.names[: tree.n_leaves]:
        (genomes[leaf],) = read_fasta(simulation / "genomes" / f"{leaf}.fa.gz").values()
    genomes = {name: np.frombuffer(bases.upper().encode(), "S1") for name, bases in genomes.items()}
    true, inferred, phreds, wrongs = [], defaultdict(list), [], []
    for parent in tree.names[tree.n_leaves : -1]:
        events, places = _placed_events(hub, parent, truth.ancestors[parent])
        places = places.clip(0, len(genomes[parent]) - 1)
        substituted = events.type == "substitution"
        for event, place in zip(events[~substituted].tolist(), places[~substituted], strict=True):
            kind, branch, length, phred = event[3:7]
            inferred[phred].append(Indel(branch, kind, length, int(place)))
        for child in (tree.names[node] for node in tree.children[tree.number[parent]]):
            true += truth.indels[child]
            descendants = _descendants(genomes[parent], genomes[child], truth.indels[child])
            own = substituted & (events.branch == child)
            wrong = genomes[parent][places[own]] != events["from"][own].astype("S1")
            wrongs.append(wrong | (descendants[places[own]] != events["to"][own].astype("S1")))
            phreds.append(events.confidence[own])
    counts = np.zeros((2, TOP + 1), int)
    for phred, some in inferred.items():
        kinds = {indel[:3] for indel in some}
        matches = match_indels((indel for indel in true if indel[:3] in kinds), some)
        counts[:, phred] = len(some), len(some) - sum(each.right for each in matches.values())
    by_type = defaultdict(int)
    everything = (indel for some in inferred.values() for indel in some)
    for (_, kind), matches in match_indels(true, everything).items():
        by_type[kind] += np.array(matches)
    substitutions = Calibration.of(np.concatenate(phreds), np.concatenate(wrongs))
    return {"indels": Calibration(*counts), "substitutions": substitutions}, by_type


def events_below(ancestor, kinds="all"):
    whole = [(contig, 0, size) for contig, size in ancestor.contigs.items()]
    return ancestor.events(whole, coordinates="ancestor", kinds=kinds).view(np.recarray)


def _placed_events(hub, name, true):
    """Those on the branches below an ancestor, and where each starts in the true ancestor."""
    genome, events = hub.genome(name), events_below(hub.ancestor(name))
    starts = events.start + np.array([genome.starts[contig] for contig in events.chrom], int)
    return events, np.append(Comparison(genome, true).true_positions(), len(true.bases))[starts]


def _descendants(parent, child, indels):
    """What each of the parent's bases is in the child; empty if it was deleted."""
    kept, gained = np.ones(len(parent), bool), np.zeros(len(parent) + 1, int)
    for indel in indels:
        if indel.type == "deletion":
            kept[indel.start : indel.start + indel.length] = False
        else:
            gained[indel.start] += indel.length
    places = kept.cumsum() - 1 + gained[:-1].cumsum()
    letters = np.zeros_like(parent)
    letters[kept] = child[places[kept]]
    return letters
