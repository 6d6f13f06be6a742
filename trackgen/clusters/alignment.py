"""The alignment of true orthologs that a history implies.

A block is one copy of an atom, from the event that made it down to today, with a row for each
species that kept it. Every base lies in one block, and an ancestor is a list of blocks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trackgen.clusters.atoms import Atoms
from trackgen.clusters.dotplot import BLOCK, DotPlot
from trackgen.clusters.history import History
from trackgen.clusters.matches import best_chain, equal_pairs
from trackgen.dna import GAP_LETTER, complement
from trackgen.formats.table import group_edges
from trackgen.jit import Bytes, Ints, Ints32


class Row(NamedTuple):
    species: int
    start: int  # linear, on the forward strand
    end: int
    reverse: bool
    columns: Ints32  # of the block, for each base along the row's own strand


class Block(NamedTuple):
    rows: list[Row]
    width: int


@dataclass(frozen=True, eq=False)
class OrthologAlignment:
    atoms: Atoms
    blocks: list[Block]
    ancestors: dict[int, list[int]]  # by node: 2 * block, plus 1 where it is reversed

    def text(self, block: Block, row: Row) -> Bytes:
        letters = self.atoms.sequences.letters[row.start : row.end]
        text = np.full(block.width, GAP_LETTER, np.uint8)
        text[row.columns] = complement(letters[::-1]) if row.reverse else letters
        return text

    def pairs(self) -> Iterator[tuple[int, int, DotPlot]]:
        """For each two species, their orthologs as one alignment for each collinear stretch."""
        sequences, width = self.atoms.sequences, 0
        column = np.full(len(sequences.letters), -1, np.int32)
        reverse = np.zeros(len(column), np.bool_)
        for block in self.blocks:
            for row in block.rows:
                column[row.start : row.end] = width + row.columns[:: -1 if row.reverse else 1]
                reverse[row.start : row.end] = row.reverse
            width += block.width
        for one, other in combinations(range(len(sequences.names)), 2):
            first, position = np.arange(*sequences.span(one)), np.full(width + 1, -1)
            position[column[slice(*sequences.span(other))]] = np.arange(*sequences.span(other))
            position[-1] = -1
            second = position[column[first]]
            first, second = first[second >= 0], second[second >= 0]
            if len(first):
                step = np.where(reverse[first] == reverse[second], 1, -1)
                yield one, other, _collinear(first, second, step)


def _collinear(first: Ints, second: Ints, step: Ints) -> DotPlot:
    goes_on = (np.diff(step) == 0) & (np.diff(second) * step[1:] > 0)
    touches = goes_on & (np.diff(first) == 1) & (abs(np.diff(second)) == 1)
    edges = group_edges(np.append(0, np.cumsum(~touches)))
    heads, blocks = edges[:-1], np.empty(len(edges) - 1, BLOCK)
    blocks["first"], blocks["second"], blocks["step"] = first[heads], second[heads], step[heads]
    blocks["size"] = np.diff(edges)
    return DotPlot(blocks, group_edges(np.append(0, np.cumsum(~goes_on))[heads]))


def align_orthologs(history: History) -> OrthologAlignment:
    atoms, phylogeny = history.evidence.atoms, history.evidence.phylogeny
    extents, blocks, ancestors = _extents(atoms), list[Block](), {}
    block_of: dict[int, int] = {}  # by copy
    for node in reversed(range(len(phylogeny.names))):
        order = []
        for atom, lineage in history.genomes[node]:
            copies = [c for _, c in sorted(lineage.heirs.items()) if extents[c][0] < extents[c][1]]
            if not copies:
                continue
            if copies[0] not in block_of:
                block_of |= dict.fromkeys(copies, len(blocks))
                blocks.append(_align(atoms, copies, extents))
            order.append(2 * block_of[copies[0]] + (atom & 1))
        if phylogeny.children[node]:
            ancestors[node] = order
    return OrthologAlignment(atoms, blocks, ancestors)


def _extents(atoms: Atoms) -> dict[int, tuple[int, int]]:
    """The copies in the strings, widened to take in the scraps between them.

    A scrap goes with the atom that it follows, so that orthologs keep theirs in the same block.
    """
    extents: dict[int, tuple[int, int]] = {}
    for species in range(len(atoms.sequences.names)):
        string = atoms.string(species)
        copies, (start, end) = atoms.copies[string], atoms.sequences.span(species)
        cuts = np.where(copies["signed"][:-1] & 1, copies["end"][:-1], copies["start"][1:]).tolist()
        spans = zip([start, *cuts], [*cuts, end], strict=True)
        extents |= dict(zip(string.tolist(), spans, strict=False))
    return extents


def _align(atoms: Atoms, copies: list[int], extents: dict[int, tuple[int, int]]) -> Block:
    """Adds one row at a time, matching bases that the transitive closure gave the same column."""
    profile, rows = np.empty(0, np.int64), list[Row]()
    for copy in copies:
        (start, end), (_, _, signed, species) = extents[copy], atoms.copies[copy].tolist()
        ids = atoms.columns[start:end].astype(np.int64)
        ids, columns = ~ids[::-1] if signed & 1 else ids, np.arange(end - start)
        if not rows:
            profile = ids
        elif not np.array_equal(ids, profile):
            old, new = equal_pairs(profile, ids)
            chain = best_chain(old, new, np.ones(len(old)))
            old, new = old[chain], new[chain]
            extra = np.delete(columns, new)
            places = np.append(old, len(profile))[np.searchsorted(new, extra)]
            moved = np.arange(len(profile)) + np.searchsorted(
                places, np.arange(len(profile)), "right"
            )
            profile = np.insert(profile, places, ids[extra])
            rows = [row._replace(columns=moved[row.columns].astype(np.int32)) for row in rows]
            columns[new], columns[extra] = moved[old], places + np.arange(len(extra))
        rows.append(Row(species, start, end, bool(signed & 1), columns.astype(np.int32)))
    return Block(rows, len(profile))
