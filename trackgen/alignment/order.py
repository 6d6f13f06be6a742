"""The working order: blocks along the reference, with those that lack it set between them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.alignment.blocks import clip
from trackgen.alignment.copies import DROPPED, choose_copies, new_neighbours
from trackgen.alignment.neighbours import MAX_JUMP, place_by_neighbours
from trackgen.alignment.regions import Regions
from trackgen.alignment.species import Contigs
from trackgen.alignment.spool import Spool, row_numbers, slabs
from trackgen.alignment.tidy import reference_rows
from trackgen.jit import Ints, Records


@dataclass(frozen=True, eq=False)
class Order:
    """A scaffold is the blocks of one reference contig, or of one region. Nothing spans two."""

    blocks: Records  # BLOCK entries, with `flip` set for all
    scaffolds: Ints  # by block, ascending
    contigs: Ints  # by scaffold: its reference contig

    @cached_property
    def columns(self) -> Ints:
        """The first column of each block, and last the number of columns."""
        return np.append(0, np.cumsum(self.blocks["width"], dtype=np.int64))

    @cached_property
    def spans(self) -> Ints:
        """Like `columns`, but counting only the reference's bases in blocks that have any.

        This measures a stretch without the insertions of all other lineages.
        """
        sizes = np.where(self.blocks["source"] >= 0, self.blocks["size"], self.blocks["width"])
        return np.append(0, np.cumsum(sizes, dtype=np.int64))

    @cached_property
    def scaffold_columns(self) -> Ints:
        """The first column of each scaffold."""
        return self.columns[np.searchsorted(self.scaffolds, np.arange(len(self.contigs)))]


def put_in_order(
    spool: Spool, table: Records, contigs: Contigs, regions: Regions | None, counts: Counter[str]
) -> Order:
    """`table` must have a block with the reference. Adds what is left out to `counts`."""
    lacking = table[table["source"] < 0]
    blocks = _without_overlaps(spool, table[table["source"] >= 0], contigs, counts)
    contig = contigs.index[blocks["source"]]
    breaks = np.diff(contig, prepend=-1) != 0
    if regions:
        start = regions.origins(contigs.names[spool.reference])[contig] + blocks["start"]
        breaks |= np.diff(regions.overlapping(start, start + 1)[0], prepend=-1) != 0
    scaffolds = np.cumsum(breaks) - 1
    if len(lacking):
        total = len(blocks) + len(lacking)
        blocks, scaffolds = place_by_neighbours(
            spool, blocks, scaffolds, lacking, contigs, enclosed=regions is not None
        )
        counts["unplaced_blocks"] += 0 if regions else total - len(blocks)
    if counts["paralogous_rows"]:
        _keep_one_copy(spool, blocks, len(contigs.names))
    return Order(blocks, scaffolds, contig[breaks])


def _without_overlaps(
    spool: Spool, blocks: Records, contigs: Contigs, counts: Counter[str]
) -> Records:
    """Sorted along the reference. A base goes to the first block that holds it."""
    origin = contigs.index[blocks["source"]] << 34
    start, size = origin + blocks["start"], blocks["size"].astype(np.int64)
    if (np.diff(start) <= 0).any():
        order = np.lexsort((blocks["key"], -blocks["rows"], -size, start))
        blocks, origin, start, size = blocks[order], origin[order], start[order], size[order]
    end = start + size * blocks["placed"]
    taken = np.append(0, np.maximum.accumulate(end)[:-1])
    shared = np.maximum(np.minimum(taken, end) - start, 0)
    if not shared.any():
        return blocks
    counts["overlapping_bases"] += int(shared.sum())
    partly = np.flatnonzero((shared > 0) & (shared < size))
    for slab in slabs(blocks[partly]) if len(partly) else []:
        which = partly[slab]
        loaded = spool.load(blocks[which])
        rows = reference_rows(loaded, spool.reference)
        rest = (taken - origin)[which], (end - origin)[which]
        blocks[which] = spool.append(clip(loaded, np.arange(len(which)), rows, *rest))
    kept: Records = blocks[shared < size]
    return kept


def _keep_one_copy(spool: Spool, blocks: Records, leaves: int) -> None:
    """Synteny is followed in from the left, then from the right, before similarity decides."""
    for backward, reach, settle in (
        (False, 100, False),
        (True, MAX_JUMP, False),
        (False, MAX_JUMP, True),
    ):
        last, doubtful = new_neighbours(leaves), 0
        for slab in slabs(blocks)[:: -1 if backward else 1]:
            loaded = spool.load(blocks[slab])
            flip = blocks["flip"][slab].copy()
            doubtful += choose_copies(loaded, flip, last, backward, reach, settle)
            losers = row_numbers(blocks[slab])[loaded.rows["kind"] == DROPPED]
            spool.rows()["kind"][losers] = DROPPED
        if not doubtful:
            break
