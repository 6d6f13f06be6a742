"""From the files that a user names to one alignment in working order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trackgen.alignment.order import Order, put_in_order
from trackgen.alignment.regions import Regions, parse_intervals
from trackgen.alignment.shards import MARGIN, Shard, plan_shards
from trackgen.alignment.species import Contigs, Sources, listing, near_matches
from trackgen.alignment.spool import Spool, slabs
from trackgen.errors import InputError
from trackgen.formats.maf import row_name
from trackgen.formats.maf_stream import header_tree
from trackgen.hub.index import Input
from trackgen.jit import Ints
from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree
from trackgen.pipeline.ingest import Alignments, ingest
from trackgen.pipeline.model_file import read_model, with_lengths_of
from trackgen.pipeline.options import Inputs, Progress, Report
from trackgen.pipeline.species import find_node, read_renames
from trackgen.trees import parse_tree, read_tree

if TYPE_CHECKING:
    from trackgen.genomes import Genome


@dataclass(frozen=True, eq=False)
class Alignment:
    full_tree: Tree  # numbers the leaves of the spool, `contigs` and `genomes`
    tree: Tree  # without species that have no data; with a model's lengths if one was given
    model: Model | None
    spool: Spool
    order: Order
    sources: Sources
    contigs: Contigs
    genomes: dict[int, "Genome"]
    realigned: float = 0  # the share of columns that refinement made anew

    @property
    def reference(self) -> int:
        return self.tree.number[self.full_tree.names[self.spool.reference]]

    @property
    def width(self) -> int:
        return int(self.order.columns[-1])

    def shards(
        self, cores: Sequence[tuple[int, int]], piece_starts: Ints, margin: int = MARGIN
    ) -> list[Shard]:
        species = self.full_tree.names[: self.full_tree.n_leaves]
        numbers = np.array([self.tree.number.get(name, -1) for name in species])
        offsets = self.contigs.offset
        return plan_shards(self.spool, self.order, numbers, offsets, piece_starts, cores, margin)


def read_alignment(
    inputs: Inputs, scratch: Path, threads: int, progress: Progress, report: Report
) -> Alignment:
    measured, model = read_model(inputs.model) if inputs.model else (None, None)
    given = read_tree(inputs.tree) if inputs.tree else None
    report.intervals = parse_intervals(inputs.region) if inputs.region else []
    regions = Regions.of(report.intervals) if inputs.region else None
    with Alignments(inputs.alignments) as alignments:
        full, ancestors = _settle_tree(given, measured, alignments, inputs, report)
        renames = read_renames(inputs.rename, full) if inputs.rename else {}
        sources = Sources(full, renames, ancestors)
        spool = Spool.create(scratch / "spool", _find_reference(full, inputs, alignments, sources))
        if regions:
            alignments.use_indexes(report.notes)
        found = ingest(alignments, sources, spool, regions, inputs.strict, threads, progress)
    for path, stream in zip(inputs.alignments, alignments.streams, strict=True):
        report.files.append(Input("alignment", path.name, stream.size, stream.sha256))
    for role in ("tree", "model", "rename"):
        if (path := getattr(inputs, role)) and path.is_file():
            report.files.append(Input.of(role, path))

    names = listing([stream.name for stream in alignments.streams], 3)
    if not (found.table["source"] >= 0).any():
        raise InputError(f"{names}: {_why_empty(sources, spool.reference, inputs.region)}")
    spool.renumber(found.table, sources.sort())
    genomes = {}
    if inputs.genomes:
        from trackgen.pipeline.genomes import open_genomes

        genomes = open_genomes(inputs.genomes, sources, spool, found.table, scratch, report)
    contigs = Contigs.of(sources, {leaf: genome.sizes for leaf, genome in genomes.items()})
    order = put_in_order(spool, found.table, contigs, regions, found.counts)
    report.skipped.update(found.counts)
    if regions and str(inputs.region).strip() not in regions.contigs:  # a BED file
        met = {contigs.names[spool.reference][contig] for contig in order.contigs.tolist()}
        if absent := [name for name in regions.contigs if name not in met]:
            report.notes.append(f"The region has no alignment on {listing(absent, 10)}.")

    species = {full.names[leaf] for leaf in _leaves_with_bases(spool, order, sources)}
    if len(species) < 2:
        raise InputError(
            f"{names}: only {species.pop()} has sequence, and ancestors need two species"
        )
    if silent := [name for name in full.names[: full.n_leaves] if name not in species]:
        report.skipped["species_without_data"] = len(silent)
        report.notes.append(f"Left out of the tree, having no data: {listing(silent, 10)}.")
    tree = full.pruned(species)
    if measured and inputs.model:
        tree = with_lengths_of(tree, measured, inputs.model)
    return Alignment(full, tree, model, spool, order, sources, contigs, genomes)


def _leaves_with_bases(spool: Spool, order: Order, sources: Sources) -> set[int]:
    named, found = {leaf for leaf in sources.leaves if leaf >= 0}, set[int]()
    for slab in slabs(order.blocks, 1 << 15):
        rows = spool.load(order.blocks[slab]).rows
        found.update(np.flatnonzero(np.bincount(rows["leaf"], rows["size"])).tolist())
        if found == named:
            break
    return found


def _settle_tree(
    given: Tree | None,
    measured: Tree | None,
    alignments: Alignments,
    inputs: Inputs,
    report: Report,
) -> tuple[Tree, list[str]]:
    """The full tree, and the names that any of the trees gives to ancestors."""
    name, written = alignments.streams[0].name, None
    if found := header_tree(alignments.head[0]):
        try:
            written = parse_tree(found[0], name, found[1])
        except InputError:
            if not (given or measured):
                raise
    tree = given or measured or written
    if not tree:
        raise InputError(f"{name} has no tree in its header: give one with --tree")
    if inputs.outgroup:
        tree = tree.rooted_on(_find_outgroup(tree, inputs.outgroup))
    elif len(tree.children[tree.root]) == 3:
        report.notes.append(
            "The tree's root has three branches, so the tree may be unrooted. "
            "If it is, root it with --outgroup."
        )
    trees = [each for each in (given, measured, written) if each]
    return tree, [each.names[node] for each in trees for node in each.ancestors]


def _find_outgroup(tree: Tree, name: str) -> int:
    """An outgroup that straddles the written root is the branch above all the others."""
    node = find_node(tree, name, "--outgroup")
    if node == tree.root:
        named = [tree.spans[find_node(tree, part, "--outgroup")] for part in name.split("+")]
        rest = [leaf for leaf in tree.leaves if not any(a <= leaf < b for a, b in named)]
        return tree.common_ancestor(rest) if rest else node
    return node


def _find_reference(tree: Tree, inputs: Inputs, alignments: Alignments, sources: Sources) -> int:
    """When none is named, the first species that a row of the alignment has."""
    if inputs.reference is None:
        for row in re.finditer(rb"(?m)^[ \t]*s[ \t]+(\S+)", alignments.head[-1]):
            if (leaf := sources.leaf_of(row_name(bytes(row[1])))) >= 0:
                return leaf
        if len(inputs.alignments) > 1:
            first = alignments.streams[0].name
            raise InputError(f"{first} has no row of a species: name one with --reference")
        return 0  # reading will say what is wrong with the file
    leaf = sources.leaf_named(inputs.reference)
    if leaf < 0:
        species = tree.names[: tree.n_leaves]
        raise InputError(
            f"--reference: the tree has no species {inputs.reference}"
            f"{near_matches(inputs.reference, species)}. It has {listing(species)}"
        )
    return leaf


def _why_empty(sources: Sources, reference: int, region: str | None) -> str:
    name = sources.tree.names[reference]
    contigs = sorted(
        c for c, leaf in zip(sources.contigs, sources.leaves, strict=True) if leaf == reference
    )
    if not sources.leaves:
        return "no alignment blocks were found"
    if region and contigs:
        return f"no block has {name} in {region}. Its contigs are {listing(contigs)}"
    return f"no block has sequence of the reference, {name}" + (f", in {region}" if region else "")
