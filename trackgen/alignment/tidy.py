"""Brings a chunk of parsed blocks into the form that the spool holds."""

from collections import Counter

import numpy as np

from trackgen.alignment.blocks import clip, cut_at, keep_rows, ranges, take_rows
from trackgen.alignment.copies import complement_cuts, copy_counts, surplus_rows
from trackgen.alignment.regions import Regions
from trackgen.alignment.species import ANCESTRAL, IGNORED, Sources
from trackgen.formats.maf import UNPLACED, Blocks, Parsed
from trackgen.jit import Ints

MAX_WIDTH = 1 << 14  # wider blocks are cut, so that a shard reads little that it does not need


def tidy(
    parsed: Parsed, sources: Sources, reference: int, regions: Regions | None
) -> tuple[Blocks, Counter[str]]:
    """Returns compact blocks with at most one reference row each, and counts of what it did."""
    blocks, rows, counts = parsed.blocks, parsed.blocks.rows, Counter[str]()
    numbers, leaves = sources.number(parsed)
    rows["leaf"], rows["source"] = leaves[rows["source"]], numbers[rows["source"]]
    counts["ancestor_rows"] = int((rows["leaf"] == ANCESTRAL).sum())
    counts["ignored_rows"] = int((rows["leaf"] == IGNORED).sum())
    blocks = keep_rows(blocks, rows["leaf"] >= 0)
    counts["empty_blocks"] = len(parsed.blocks) - len(blocks)
    counts["rows_without_coordinates"] = int((blocks.rows["kind"] == UNPLACED).sum())

    if (copy_counts(blocks) > 1).any():
        which, columns, counts["merged_rows"] = complement_cuts(blocks)
        blocks = cut_at(blocks, which, columns)
        blocks = keep_rows(blocks, (copy_counts(blocks) <= 1) | (blocks.rows["size"] > 0))
        blocks = _one_per_reference_row(blocks, reference)
        counts["paralogous_rows"] = surplus_rows(blocks)
    if regions:
        origins = np.zeros(numbers.max(initial=0) + 1, np.int64)
        origins[numbers] = regions.origins(sources.contigs[number] for number in numbers.tolist())
        blocks = _within(blocks, reference, regions, origins)

    extra = (blocks.widths - 1) // MAX_WIDTH
    which = np.repeat(np.arange(len(blocks)), extra)
    return cut_at(blocks, which, ranges(np.ones_like(extra), extra) * MAX_WIDTH), counts


def reference_rows(blocks: Blocks, reference: int) -> Ints:
    rows = blocks.rows
    return np.flatnonzero((rows["leaf"] == reference) & (rows["size"] > 0))


def _one_per_reference_row(blocks: Blocks, reference: int) -> Blocks:
    """A block with several copies of the reference belongs at the place of each."""
    owner, copies = blocks.row_blocks, reference_rows(blocks, reference)
    others = np.ones(len(owner), np.bool_)
    others[copies] = False
    sizes = np.bincount(owner[others], minlength=len(blocks))
    lacking = np.setdiff1d(np.arange(len(blocks)), owner[copies])
    which = np.concatenate([owner[copies], lacking])
    counts = sizes[which]
    rows = np.flatnonzero(others)[ranges((np.cumsum(sizes) - sizes)[which], counts)]
    rows = np.insert(rows, (np.cumsum(counts) - counts)[: len(copies)], copies)
    counts[: len(copies)] += 1
    return take_rows(blocks, rows, counts, blocks.widths[which])


def _within(blocks: Blocks, reference: int, regions: Regions, origins: Ints) -> Blocks:
    """Blocks that lack the reference stay until their neighbours have placed them."""
    rows, owner = reference_rows(blocks, reference), blocks.row_blocks
    lacking = np.setdiff1d(np.arange(len(blocks)), owner[rows])
    origin = origins[blocks.rows["source"][rows]]
    start = origin + blocks.rows["start"][rows]
    first, count = regions.overlapping(start, start + blocks.rows["size"][rows])
    met, rows, origin = ranges(first, count), np.repeat(rows, count), np.repeat(origin, count)
    whole = np.full(len(lacking), 1 << 40)
    return clip(
        blocks,
        np.concatenate([owner[rows], lacking]),
        np.concatenate([rows, blocks.first_row[lacking]]),
        np.concatenate([regions.starts[met] - origin, -whole]),
        np.concatenate([regions.ends[met] - origin, whole]),
    )
