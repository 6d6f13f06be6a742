"""Each species' bases along the working order: out of blocks and genomes, and into new blocks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trackgen.alignment.blocks import ranges
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.alignment.order import Order
from trackgen.ancestors.refine.holes import Holes
from trackgen.dna import ANY_BASE, BASE_SETS, COMPLEMENT, GAP_LETTER, complement
from trackgen.formats.maf import ALIGNED, ROW, UNPLACED, Blocks
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Bools, Bytes, Ints, Records, kernel

LOOSE_END = 5000  # the most bases recovered where no row of the species follows
_NEAR_EDGE = 10_000  # columns
SLIP = 5000  # bases; a species that steps back no further is misaligned, not rearranged
BLOCK_WIDTH = 256  # short, so that an insertion pads few rows with gaps

# A base's place holds its source, strand and position, and rises by one along the working order.
NO_PLACE = -1
_FALLING = (1 << 34) - 1  # flips a position
SOURCE_SHIFT = 35  # with room to spare, or a run down to position 0 would lead into the next source
# `size` bases to recover from `place` on, beside the base at `anchor`, which `block` has.
WANTED = np.dtype([(name, np.int64) for name in ("leaf", "block", "anchor", "place", "size")])
_DOT = ord(".")

Fetch = Callable[[int, int, int], Bytes]  # from a source, a start and an end


class Bases(NamedTuple):
    """Of one species. The letters are as on the reference's strand."""

    letters: Bytes
    places: Ints
    columns: Ints  # -1 for a base that was recovered

    def take(self, which: slice | Bools | Ints) -> "Bases":
        return Bases(self.letters[which], self.places[which], self.columns[which])


def _span(places: Ints, sizes: Ints) -> tuple[Ints, Ints, Bools]:
    """The source, forward start and direction of runs of bases."""
    falling = places >> 33 & 1 > 0
    return (
        places >> SOURCE_SHIFT,
        np.where(falling, ~(places + sizes - 1), places) & _FALLING,
        falling,
    )


def wanted_bases(holes: Holes, order: Order, reference: int, whole_contigs: bool) -> Records:
    """By block. A hole is shared between its two sides, which a cut may part.

    With `whole_contigs`, some holes are wanted that no rows bridge.
    """
    taken = holes.bridged(order)
    if whole_contigs:
        taken |= (holes.sizes <= LOOSE_END) | _beyond_reference(holes, order, reference)
    holes = holes.take(taken)
    sizes = np.minimum(holes.sizes, MAX_JUMP)
    lower = np.where(holes.above["placed"], sizes // 2, sizes) * holes.below["placed"]
    parts = []
    for ends, size, upward in ((holes.below, lower, 1), (holes.above, sizes - lower, 0)):
        position = (ends["position"] - upward) ^ ends["falling"] * _FALLING
        anchor = ends["source"].astype(np.int64) << SOURCE_SHIFT | position
        place = np.where(ends["falling"] == upward, anchor - size, anchor + 1)
        part = np.stack([ends["leaf"], ends["block"], anchor, place, size], axis=1)
        parts.append(part[ends["placed"] & (size > 0)])
    wanted = np.vstack(parts).view(WANTED).ravel()
    return wanted[np.argsort(wanted["block"], kind="stable")]


def _beyond_reference(holes: Holes, order: Order, reference: int) -> Bools:
    """The contig ends that go on where the reference ends, unless the MAF is an excerpt."""
    below, above = holes
    at_end, scaffold = below["placed"] != above["placed"], order.scaffolds[below["block"]]
    excerpts = scaffold[at_end & (below["leaf"] == reference) & (holes.sizes > LOOSE_END)]
    edges = np.append(order.scaffold_columns, order.columns[-1])
    edge = edges[scaffold + (below["placed"] != below["falling"])]
    near = np.abs(below["column"] - edge) <= _NEAR_EDGE
    beyond: Bools = at_end & near & ~np.isin(scaffold, excerpts)
    return beyond


def read_bases(blocks: Blocks, flip: Bools, leaves: Ints) -> list[Bases]:
    """Of some leaves. Columns count from the first block."""
    rows = blocks.rows
    sizes = np.bincount(rows["leaf"], blocks.widths[blocks.row_blocks], leaves.max() + 1)
    starts = edges_of(sizes.astype(np.int64))
    letters, (places, columns) = np.empty(starts[-1], np.uint8), np.empty((2, starts[-1]), np.int64)
    everyone, ends = Bases(letters, places, columns), starts.copy()
    _read(blocks.text, blocks.first_row, rows, blocks.widths, flip, COMPLEMENT, ends, everyone)
    return [everyone.take(slice(starts[leaf], ends[leaf])) for leaf in leaves.tolist()]


@kernel
def _read(
    text: Bytes,
    first_row: Ints,
    rows: Records,
    widths: Ints,
    flip: Bools,
    complement: Bytes,
    filled: Ints,
    out: Bases,
) -> None:
    origin = 0
    for block in range(len(widths)):
        width, turned = widths[block], flip[block]
        for index in range(first_row[block], first_row[block + 1]):
            row = rows[index]
            place, at = np.int64(row["start"]), filled[row["leaf"]]
            if row["reverse"] != turned:
                place = (place + row["size"] - 1) ^ _FALLING
            place |= np.int64(row["source"]) << SOURCE_SHIFT
            for column in range(width if row["kind"] <= UNPLACED else 0):
                letter = text[row["text"] + (width - 1 - column if turned else column)]
                if letter > _DOT:
                    out.letters[at] = complement[letter] if turned else letter
                    out.places[at] = place if row["kind"] == ALIGNED else NO_PLACE
                    out.columns[at] = origin + column
                    place, at = place + 1, at + 1
            filled[row["leaf"]] = at
        origin += width


def recover(bases: Bases, wanted: Records, blocks: Ints, fetch: Fetch) -> Bases:
    """Add the wanted bases whose anchors are here. `blocks` has the block of each base.

    N is not recovered: its length in an assembly is often only a token.
    """
    if not len(wanted) or not len(blocks):
        return bases
    order = np.argsort(bases.places, kind="stable")
    at = order[np.searchsorted(bases.places[order], wanted["anchor"]) % len(order)]
    here = (bases.places[at] == wanted["anchor"]) & (blocks[at] == wanted["block"])
    wanted, at = wanted[here], at[here]
    ahead = wanted["place"] < wanted["anchor"]
    order = np.argsort(2 * at - ahead)
    wanted, at = wanted[order], np.repeat((at + ~ahead)[order], wanted["size"][order])
    places = ranges(wanted["place"], wanted["size"])
    edges = group_edges(places - np.arange(len(places)))
    sizes, parts = np.diff(edges), [np.empty(0, np.uint8)]
    for source, start, falling, size in zip(*_span(places[edges[:-1]], sizes), sizes, strict=True):
        part = fetch(int(source), int(start), int(start + size))
        parts.append(complement(part[::-1]) if falling else part)
    letters = np.concatenate(parts)
    known = BASE_SETS[letters] % ANY_BASE > 0
    at = at[known]
    return Bases(
        np.insert(bases.letters, at, letters[known]),
        np.insert(bases.places, at, places[known]),
        np.insert(bases.columns, at, -1),
    )


def straighten(bases: Bases) -> Bases:
    """Put bases that slipped out of order back as their genome has them, each once."""
    steps = np.diff(bases.places)
    apart = (steps < -SLIP) | (steps > MAX_JUMP)
    if not (~apart & (steps <= 0)).any():
        return bases
    group = np.append(0, np.cumsum(apart))
    order = np.lexsort((bases.places, group))
    return bases.take(order[np.append(True, np.diff(bases.places[order]) != 0)])


def write_blocks(species: list[Bases], leaves: Ints) -> tuple[Blocks, Ints]:
    """Blocks, and the first column of each. A row holds no column beyond a jump of its own."""
    letters, places, columns = (np.concatenate(each) for each in zip(*species, strict=True))
    leaf = np.repeat(leaves, [len(each.letters) for each in species])
    runs = np.union1d(group_edges(places - np.arange(len(places))), group_edges(leaf))
    even = np.arange(0, columns.max(), BLOCK_WIDTH)
    cuts = np.unique(np.concatenate([even, columns[runs[:-1]], columns[runs[1:] - 1] + 1]))
    widths = np.diff(cuts)
    block = np.repeat(np.arange(len(widths)), widths)[columns]
    edges = group_edges(leaf * len(cuts) + block)
    firsts, sizes = edges[:-1], np.diff(edges)
    rows, order = np.zeros(len(firsts), ROW), np.argsort(block[firsts], kind="stable")
    rows["leaf"], rows["size"] = leaf[firsts], sizes
    rows["source"], rows["start"], rows["reverse"] = _span(places[firsts], sizes)
    starts = edges_of(widths[block[firsts[order]]])
    rows["text"][order] = starts[:-1]
    text = np.full(starts[-1], GAP_LETTER, np.uint8)
    text[np.repeat(rows["text"] - cuts[block[firsts]], sizes) + columns] = letters
    first_row = edges_of(np.bincount(block[firsts], minlength=len(widths)))
    return Blocks(widths, first_row, rows[order], text), cuts[:-1]
