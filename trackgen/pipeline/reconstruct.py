"""Shards through the executor, and their results joined into one Reconstruction."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.alignment.columns import load_columns
from trackgen.alignment.shards import Shard, shard_width
from trackgen.alignment.species import Contigs
from trackgen.ancestors.history import Arrays
from trackgen.ancestors.layout import Layout
from trackgen.ancestors.method import Method, Wanted, reconstruct_shard
from trackgen.ancestors.order.infer import Pieces, infer_order, pieces_as_reference
from trackgen.ancestors.reconstruction import FEW_SHARDS, Reconstruction, nodes_to_keep
from trackgen.formats.bundle import Bundle, HeldBundle
from trackgen.jit import Bytes
from trackgen.names import safe_names
from trackgen.phylo.tree import Tree
from trackgen.pipeline.fitting import fit_method
from trackgen.pipeline.options import Progress, Settings
from trackgen.pipeline.read import Alignment
from trackgen.pipeline.species import choose_ancestors

if TYPE_CHECKING:
    from trackgen.genomes import Genome

# A job of this size takes seconds, and is not worth resuming. Its shards stay in memory.
FEW_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is settled before any shard is computed."""

    alignment: Alignment
    method: Method
    pieces: Pieces
    chosen: list[int]
    wanted: Wanted
    shard_width: int


def plan(alignment: Alignment, settings: Settings) -> Plan:
    tree, reference, kinds = alignment.tree, alignment.reference, settings.tracks
    chosen = choose_ancestors(alignment.full_tree, tree, reference, settings.ancestors)
    more = set(kinds) != {"fasta"}
    kept = nodes_to_keep(tree, reference, chosen, more)
    rated = chosen + [node for node in kept if node in tree.ancestors and node not in chosen]
    wanted = Wanted(kept, rated * more, chosen * ("posteriors" in kinds), kept * more)
    method, width = fit_method(alignment, settings), settings.shard_width or shard_width(len(tree))
    pieces = _settle_order(alignment, method.tree, settings.order)
    return Plan(alignment, method, pieces, chosen, wanted, width)


def _settle_order(alignment: Alignment, tree: Tree, choice: str) -> Pieces:
    if choice == "reference":
        return pieces_as_reference(alignment.order, tree)
    leaves = np.array([alignment.full_tree.number[name] for name in tree.names[: tree.n_leaves]])
    return infer_order(alignment.spool, alignment.order, alignment.contigs.sizes, leaves, tree)


def run_shards(
    plan: Plan, folder: Path, executor: Executor, progress: Progress
) -> Sequence[Arrays]:
    """Shards that `folder` already holds are not computed again."""
    alignment = plan.alignment
    starts = range(0, alignment.width, plan.shard_width)
    cores = [(start, min(start + starts.step, alignment.width)) for start in starts]
    paths = [folder / f"{number}.shard" for number in range(len(cores))]
    folder.mkdir(exist_ok=True)
    small = len(cores) <= FEW_SHARDS and alignment.width * len(plan.method.tree) <= FEW_CELLS
    hold = small and isinstance(executor, ThreadPoolExecutor)
    futures = {
        path: executor.submit(_run_shard, shard, plan.method, plan.wanted, None if hold else path)
        for shard, path in zip(alignment.shards(cores, plan.pieces.starts), paths, strict=True)
        if not path.exists()
    }
    for done, future in enumerate(as_completed(futures.values()), len(paths) - len(futures) + 1):
        future.result()
        progress("Reconstructing", done, len(paths))
    return [futures[path].result() if path in futures else Bundle.open(path) for path in paths]


def _run_shard(shard: Shard, method: Method, wanted: Wanted, path: Path | None) -> Arrays:
    arrays = reconstruct_shard(method, load_columns(shard), wanted)
    return Bundle.write(path, arrays) if path else HeldBundle.of(arrays)


def merge_shards(plan: Plan, shards: Sequence[Arrays]) -> Reconstruction:
    """A chosen ancestor that has no called base at all is left out."""
    alignment, tree, pieces, wanted = plan.alignment, plan.method.tree, plan.pieces, plan.wanted
    ranges = np.array([shard.read("piece_range") for shard in shards], np.int64)
    bases = np.zeros((2, len(tree.ancestors), len(pieces.starts)), np.int64)
    totals = np.zeros((len(shards) + 1, len(tree.ancestors)), np.int64)
    for number, (shard, (first, last)) in enumerate(zip(shards, ranges, strict=True)):
        tallies = shard.read("piece_bases")
        bases[:, :, first : last + 1] += tallies
        totals[number + 1] = totals[number] + tallies[0].sum(axis=1)

    order, full, source = alignment.order, alignment.full_tree, alignment.spool.reference
    contigs = order.contigs[np.searchsorted(order.scaffold_columns, pieces.starts, "right") - 1]
    names = alignment.contigs.names[source]
    layouts = {
        node: Layout.of(pieces.arrangements[node], bases[0, row], bases[1, row], contigs, names)
        for row, node in enumerate(tree.ancestors)
    }
    safe = safe_names(full.names)
    folders = [safe[full.number[name]] for name in tree.names]
    genome = alignment.genomes.get(source)
    return Reconstruction(
        tree,
        alignment.reference,
        [node for node in plan.chosen if layouts[node].contigs],
        wanted.text,
        wanted.confidence,
        partial(_leaf_assembly, alignment.contigs, full, tree, folders),
        folders,
        shards,
        ranges,
        contigs,
        layouts,
        totals,
        partial(_fetch, genome, names) if genome else None,
        pieces.supports,
        pieces.rearrangements,
        plan.method.quality.false_substitutions,
    )


def _leaf_assembly(
    contigs: Contigs, full: Tree, tree: Tree, folders: list[str], leaf: int
) -> Assembly:
    return contigs.assembly(full.number[tree.names[leaf]], tree.names[leaf], folders[leaf])


def _fetch(genome: "Genome", names: list[str], contig: int, start: int, end: int) -> Bytes:
    return genome.fetch(names[contig], start, end)
