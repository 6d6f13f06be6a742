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
from trackgen.dna import COMPLEMENT
from trackgen.formats.maf import UNPLACED
from trackgen.jit import Bytes, Ints, Records, kernel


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
    table = _keyed_by_content(spool, table, contigs)
    lacking = table[table["source"] < 0]
    counts["repeated_blocks"] += len(lacking)
    lacking = lacking[np.unique(lacking["key"], return_index=True)[1]]
    counts["repeated_blocks"] -= len(lacking)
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
    if counts["paralogous_rows"] or (regions and len(lacking)):
        _keep_one_copy(spool, blocks, len(contigs.names))
    return Order(blocks, scaffolds, contig[breaks])


def _keyed_by_content(spool: Spool, table: Records, contigs: Contigs) -> Records:
    """Blocks whose rows start at the same numbers get keys that tell contigs and text apart."""
    keys = np.sort(table["key"])
    tied = np.flatnonzero(np.isin(table["key"], keys[1:][keys[1:] == keys[:-1]]))
    for slab in slabs(table[tied]):
        loaded = spool.load(table[tied[slab]])
        table["key"][tied[slab]] = _content_keys(
            loaded.text, loaded.first_row, loaded.rows, loaded.widths, contigs.offset, COMPLEMENT
        )
    return table


@kernel
def _content_keys(
    text: Bytes, first_row: Ints, rows: Records, widths: Ints, offsets: Ints, complement: Bytes
) -> Records:
    keys = np.zeros(len(widths), np.uint64)
    for block in range(len(widths)):
        for index in range(first_row[block], first_row[block + 1]):
            row, width = rows[index], widths[block]
            if row["kind"] > UNPLACED:
                continue
            key = np.uint64((offsets[row["source"]] + row["start"]) << 16 | row["leaf"])
            for column in range(width):
                letter = text[row["text"] + (width - 1 - column if row["reverse"] else column)]
                key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
                key += complement[letter] if row["reverse"] else letter
            keys[block] += (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return keys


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
    for slab in slabs(blocks[partly]):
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
