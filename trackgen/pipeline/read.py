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
from trackgen.alignment.spool import Spool
from trackgen.errors import InputError
from trackgen.formats.maf_stream import header_tree
from trackgen.hub.index import Input
from trackgen.jit import Ints
from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree
from trackgen.pipeline.ingest import Alignments, ingest
from trackgen.pipeline.options import Inputs, Progress, Report
from trackgen.pipeline.species import find_node, read_model, read_renames, with_lengths_of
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
    alignments = Alignments(inputs.alignments)
    full, ancestors = _settle_tree(given, measured, alignments, inputs, report)
    renames = read_renames(inputs.rename, full) if inputs.rename else {}
    sources = Sources(full, renames, ancestors)
    spool = Spool.create(scratch / "spool", _find_reference(full, inputs, alignments, sources))
    found = ingest(alignments, sources, spool, regions, inputs.strict, threads, progress)
    report.files += [Input("alignment", s.path.name, s.size, s.sha256) for s in alignments.streams]
    for role in ("tree", "model", "rename"):
        if (path := getattr(inputs, role)) and path.is_file():
            report.files.append(Input.of(role, path))

    names = listing([stream.name for stream in alignments.streams], 3)
    if not (found.table["source"] >= 0).any():
        raise InputError(f"{names}: {_why_empty(sources, spool.reference, inputs.region)}")
    species = {full.names[leaf] for leaf in np.flatnonzero(found.bases)}
    if len(species) < 2:
        raise InputError(
            f"{names}: only {species.pop()} has sequence, and ancestors need two species"
        )
    if silent := [name for name in full.names[: full.n_leaves] if name not in species]:
        found.counts["species_without_data"] = len(silent)
        report.notes.append(f"Left out of the tree, having no data: {listing(silent, 10)}.")
    tree = full.pruned(species)
    if measured and inputs.model:
        tree = with_lengths_of(tree, measured, inputs.model)

    genomes = {}
    if inputs.genomes:
        from trackgen.pipeline.genomes import open_genomes

        genomes = open_genomes(inputs.genomes, sources, spool, found.table, scratch, report)
    contigs = Contigs.of(sources, {leaf: genome.sizes for leaf, genome in genomes.items()})
    order = put_in_order(spool, found.table, contigs, regions, found.counts)
    report.skipped.update(found.counts)
    return Alignment(full, tree, model, spool, order, sources, contigs, genomes)


def _settle_tree(
    given: Tree | None,
    measured: Tree | None,
    alignments: Alignments,
    inputs: Inputs,
    report: Report,
) -> tuple[Tree, list[str]]:
    """The full tree, and the names that the MAF's own header gives to ancestors."""
    name, written = alignments.streams[0].name, None
    if found := header_tree(alignments.head):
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
    return tree, [written.names[node] for node in written.ancestors] if written else []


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
        rows = re.finditer(rb"(?m)^[ \t]*s[ \t]+(\S+)", alignments.head)
        return next((leaf for row in rows if (leaf := sources.leaf_of(bytes(row[1]))) >= 0), 0)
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
