"""Brings a chunk of parsed blocks into the form that the spool holds."""

from collections import Counter

import numpy as np

from trackgen.alignment.blocks import clip, cut_at, keep_rows, ranges, take_rows
from trackgen.alignment.copies import complement_cuts, copy_counts, surplus_rows
from trackgen.alignment.regions import Regions
from trackgen.alignment.species import ANCESTRAL, IGNORED, Sources
from trackgen.formats.maf import ROW, UNPLACED, Blocks, MafError, Parsed
from trackgen.formats.maf_stream import MAX_BLOCK
from trackgen.jit import Ints

MAX_WIDTH = 1 << 14  # wider blocks are cut, so that a shard reads little that it does not need


def tidy(
    parsed: Parsed, sources: Sources, reference: int, regions: Regions | None
) -> tuple[list[Blocks], Counter[str]]:
    """Returns compact blocks with at most one reference row each, and counts of what it did.

    With `regions`, only blocks that have the reference there are counted: an index would not
    have given the others. Blocks that lack the reference stay until neighbours have placed them.
    """
    blocks, rows = parsed.blocks, parsed.blocks.rows
    numbers, leaves = sources.number(parsed.sources, parsed.source_sizes, parsed.source_lines)
    rows["leaf"], rows["source"] = leaves[rows["source"]], numbers[rows["source"]]
    _refuse_too_many_copies(parsed, reference)
    if not regions:
        blocks, counts = _tidy(blocks, reference)
        return [blocks], counts
    origins = np.zeros(numbers.max(initial=0) + 1, np.int64)
    origins[numbers] = regions.origins(sources.contigs[number] for number in numbers.tolist())
    owner, (held, _, met) = blocks.row_blocks, _meet(blocks, reference, regions, origins)
    inside, counts = _tidy(keep_rows(blocks, np.isin(owner, owner[held[met > 0]])), reference)
    lacking, _ = _tidy(keep_rows(blocks, ~np.isin(owner, owner[held])), reference)
    return [_within(inside, reference, regions, origins), lacking], counts


def _tidy(given: Blocks, reference: int) -> tuple[Blocks, Counter[str]]:
    counts = Counter[str]()
    counts["ancestor_rows"] = int((given.rows["leaf"] == ANCESTRAL).sum())
    counts["ignored_rows"] = int((given.rows["leaf"] == IGNORED).sum())
    blocks = keep_rows(given, given.rows["leaf"] >= 0)
    counts["empty_blocks"] = len(given) - len(blocks)
    counts["rows_without_coordinates"] = int((blocks.rows["kind"] == UNPLACED).sum())

    if (copy_counts(blocks) > 1).any():
        which, columns, counts["merged_rows"] = complement_cuts(blocks)
        blocks = cut_at(blocks, which, columns)
        blocks = keep_rows(blocks, (copy_counts(blocks) <= 1) | (blocks.rows["size"] > 0))
        blocks = _one_per_reference_row(blocks, reference)
        counts["paralogous_rows"] = surplus_rows(blocks)

    extra = (blocks.widths - 1) // MAX_WIDTH
    which = np.repeat(np.arange(len(blocks)), extra)
    return cut_at(blocks, which, ranges(np.ones_like(extra), extra) * MAX_WIDTH), counts


def _refuse_too_many_copies(parsed: Parsed, reference: int) -> None:
    blocks = parsed.blocks
    heads = np.searchsorted(np.flatnonzero(blocks.rows["leaf"] == reference), blocks.first_row)
    copies = np.diff(heads)
    repeated = copies * (np.diff(blocks.first_row) - copies + 1) * (blocks.widths + ROW.itemsize)
    for block in np.flatnonzero((repeated > MAX_BLOCK) & (copies > 1))[:1]:
        raise MafError(
            int(parsed.block_places[block, 1]),
            f"with its other rows repeated for each of its {copies[block]:,} copies of the "
            f"reference, the block is over the limit of {MAX_BLOCK >> 30} GiB",
        )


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


def _meet(
    blocks: Blocks, reference: int, regions: Regions, origins: Ints
) -> tuple[Ints, Ints, Ints]:
    """The reference's rows; for each, the first interval that it meets and how many it does."""
    rows = reference_rows(blocks, reference)
    start = origins[blocks.rows["source"][rows]] + blocks.rows["start"][rows]
    return rows, *regions.overlapping(start, start + blocks.rows["size"][rows])


def _within(blocks: Blocks, reference: int, regions: Regions, origins: Ints) -> Blocks:
    owner, (rows, first, count) = blocks.row_blocks, _meet(blocks, reference, regions, origins)
    lacking = np.setdiff1d(np.arange(len(blocks)), owner[rows])
    met, rows = ranges(first, count), np.repeat(rows, count)
    origin = origins[blocks.rows["source"][rows]]
    whole = np.full(len(lacking), 1 << 40)
    return clip(
        blocks,
        np.concatenate([owner[rows], lacking]),
        np.concatenate([rows, blocks.first_row[lacking]]),
        np.concatenate([regions.starts[met] - origin, -whole]),
        np.concatenate([regions.ends[met] - origin, whole]),
    )
