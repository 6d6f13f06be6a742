"""The steps of ancestral order put together: from the spool to every ancestor's arrangement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool
from trackgen.ancestors.layout import Arrangement
from trackgen.ancestors.order.absences import mark_absences
from trackgen.ancestors.order.contigs import arrange, mates_of
from trackgen.ancestors.order.duplicates import single_copy_strips
from trackgen.ancestors.order.events import SITE, duplications, rearrangements
from trackgen.ancestors.order.joins import Chains, join_pieces
from trackgen.ancestors.order.pieces import (
    UNKNOWN,
    Genomes,
    cut_columns,
    finished_assemblies,
    spell_species,
)
from trackgen.ancestors.order.strips import without_noise
from trackgen.ancestors.order.witnesses import change_chances, find_witnesses, outward
from trackgen.jit import Floats, Ints, Records
from trackgen.phylo.tree import Tree


@dataclass(frozen=True, eq=False)
class Pieces:
    """Where the working order is cut, and how each ancestor puts the pieces together."""

    starts: Ints  # columns; every scaffold's first is among them
    arrangements: Mapping[int, Arrangement]
    supports: Mapping[int, Floats] = field(default_factory=dict)  # of the join ahead of each piece
    rearrangements: Records = field(default_factory=lambda: np.empty(0, SITE))


def pieces_as_reference(order: Order, tree: Tree) -> Pieces:
    same = _as_reference(np.arange(len(order.contigs)))
    return Pieces(order.scaffold_columns, dict.fromkeys(tree.ancestors, same))


def infer_order(
    spool: Spool, order: Order, contig_sizes: Sequence[Ints], leaves: Ints, tree: Tree
) -> Pieces:
    """`leaves` gives the spool's number, by which `contig_sizes` go, for each leaf of the tree.

    Changes the alignment where order shows that a species lacks something: the further copies
    of a duplication, and insertions at breakpoints.
    """
    finished = finished_assemblies(contig_sizes, spool.reference)
    strips, copies = single_copy_strips(spool, order, len(finished))
    strips = without_noise(strips, spool, order, len(finished))
    starts = cut_columns(strips, copies, finished, order)
    mark_absences(strips, spool, order)
    if len(starts) == 1:
        return pieces_as_reference(order, tree)
    mates, has, _ = spell_species(strips, finished, starts, spool, order)
    species = Genomes(mates[leaves], has[leaves], finished[leaves])
    scaffolds = np.searchsorted(order.scaffold_columns, starts, "right") - 1
    if (np.diff(order.contigs) == 0).any():
        # Regions were asked for, and what lies between them is not to be closed up.
        home = scaffolds.repeat(2)
        species.mates[(species.mates >= 0) & (home[species.mates] != home)] = UNKNOWN
    numbers = np.zeros(len(finished), np.int64)
    numbers[leaves] = tree.leaves
    reference, copies["leaf"] = int(numbers[spool.reference]), numbers[copies["leaf"]]
    edges = np.append(starts, order.columns[-1])
    arrangements, supports, sites = _arrange_all(
        tree, reference, species, scaffolds, np.diff(edges)
    )
    sites.append(duplications(tree, reference, copies, edges, scaffolds, species.has))
    return Pieces(starts, arrangements, supports, np.concatenate(sites, dtype=SITE))


def _as_reference(scaffolds: Ints) -> Arrangement:
    return Arrangement(np.arange(len(scaffolds)), np.zeros(len(scaffolds), np.bool_), scaffolds)


def _arrange_all(
    tree: Tree, reference: int, species: Genomes, scaffolds: Ints, widths: Ints
) -> tuple[dict[int, Arrangement], dict[int, Floats], list[Records]]:
    """Each ancestor is guided by its neighbour on the way to the reference, so that where species
    are silent it follows the reference, less what has already been undone."""
    chances, certain = change_chances(tree), np.ones(2 * len(widths))
    undisputed = np.zeros(len(widths), np.bool_)
    genomes = {
        leaf: Chains(species.mates[leaf], species.has[leaf], certain, undisputed)
        for leaf in tree.leaves
    }
    arrangements, supports, sites = {reference: _as_reference(scaffolds)}, {}, []
    for node, behind in outward(tree, reference):
        if node >= tree.n_leaves:
            guide, contig_widths = arrangements[behind], np.empty_like(widths)
            totals = np.bincount(guide.contig, widths[guide.pieces])
            contig_widths[guide.pieces] = totals[guide.contig]
            witnesses = find_witnesses(tree, chances, node)
            genomes[node] = join_pieces(species, witnesses, mates_of(guide), widths, contig_widths)
            arrangements[node], supports[node] = arrange(genomes[node], guide, widths)
        child, parent = sorted((node, behind))
        sites.append(
            rearrangements(child, genomes[parent], genomes[child], arrangements[parent], widths)
        )
    del arrangements[reference]
    return arrangements, supports, sites
