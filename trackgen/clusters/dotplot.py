"""The method's input: all species laid end to end, and the local alignments among them.

Positions are linear, as in `alignment.assembly`: one unused position follows each species.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.alignment.assembly import linear_offsets
from trackgen.dna import GAP_LETTER, LOWER_CASE
from trackgen.formats.table import edges_of, expand
from trackgen.jit import Bools, Bytes, Floats, Ints, Records, kernel

UNSEEN = ord("X")  # a base that exists, but that no given alignment shows
UNKNOWN = 4  # in `Sequences.codes`, where the complement of a base is 3 minus its code
_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2

# Base `first + k` pairs with `second + step * k`, for k below `size`; step is 1 or -1.
BLOCK = np.dtype([(name, np.int64) for name in ("first", "second", "size", "step")])

_TRIM_REACH = 300
_GAP_OPEN, _GAP_POWER = 6.0, 1.7  # log odds against a gap, and against each doubling of it


@dataclass(frozen=True, eq=False)
class Sequences:
    names: list[str]
    offsets: Ints  # where each species starts, and last the total
    letters: Bytes

    @classmethod
    def of(cls, names: Sequence[str], letters: Sequence[Bytes]) -> "Sequences":
        spacer = np.array([ord("N")], np.uint8)
        joined = np.concatenate([part for text in letters for part in (text, spacer)])
        return cls(list(names), linear_offsets(np.array([len(text) for text in letters])), joined)

    @cached_property
    def codes(self) -> Bytes:
        return _CODES[self.letters]

    @cached_property
    def assembly_gaps(self) -> Bools:
        gaps: Bools = (self.letters | LOWER_CASE) == ord("n")
        return gaps

    def span(self, species: int) -> tuple[int, int]:
        return int(self.offsets[species]), int(self.offsets[species + 1]) - 1

    def species_at(self, positions: Ints) -> Ints:
        return np.searchsorted(self.offsets, positions, "right") - 1


@dataclass(frozen=True, eq=False)
class DotPlot:
    """Alignment `a` has the gapless `blocks[edges[a]:edges[a + 1]]`, ascending in `first`."""

    blocks: Records
    edges: Ints

    @classmethod
    def join(cls, parts: Sequence["DotPlot"]) -> "DotPlot":
        blocks = np.concatenate([np.empty(0, BLOCK), *(part.blocks for part in parts)])
        counts = np.concatenate([np.empty(0, np.int64), *(np.diff(part.edges) for part in parts)])
        return cls(blocks, edges_of(counts))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def take(self, alignments: Ints) -> "DotPlot":
        counts = np.diff(self.edges)[alignments]
        group, rank = expand(counts)
        return DotPlot(self.blocks[self.edges[alignments][group] + rank], edges_of(counts))

    def where(self, keep: Bools) -> "DotPlot":
        return self.take(np.flatnonzero(keep))

    @cached_property
    def reverse(self) -> Bools:
        reverse: Bools = self.blocks["step"][self.edges[:-1]] < 0
        return reverse

    @cached_property
    def spans(self) -> Ints:
        """By [side, start or end, alignment], on the forward strand."""
        head, tail = self.blocks[self.edges[:-1]], self.blocks[self.edges[1:] - 1]
        far = tail["second"] + tail["step"] * (tail["size"] - 1)
        second = np.minimum(head["second"], far), np.maximum(head["second"], far) + 1
        return np.array([(head["first"], tail["first"] + tail["size"]), second])

    def within_species(self, sequences: Sequences) -> Bools:
        same: Bools = np.equal(*sequences.species_at(self.spans[:, 0]))
        return same

    def distinct(self) -> "DotPlot":
        """Without mirror images, or alignments given twice."""
        corners = np.sort(self.spans, axis=0).reshape(4, -1)
        return self.take(np.sort(np.unique(corners, axis=1, return_index=True)[1]))

    def identity(self, sequences: Sequences) -> Floats:
        same, compared = _count_matches(self.blocks, self.edges, sequences.codes)
        return same / np.maximum(compared, 1)

    def trimmed(self, sequences: Sequences) -> "DotPlot":
        """Without ends that match too poorly for the alignment's own identity.

        An aligner's scores suit distant sequences, and let a young copy run on past its boundary.
        """
        identity = self.identity(sequences).clip(0.6, 0.97)
        scores = np.log(4 * identity), np.log(4 * (1 - identity) / 3)
        low, high = _best_ends(self.blocks, self.edges, sequences.codes, *scores)
        alignment, blocks = expand(np.diff(self.edges))[0], self.blocks.copy()
        start = np.maximum(blocks["first"], low[alignment])
        blocks["size"] = np.minimum(blocks["first"] + blocks["size"], high[alignment]) - start
        blocks["second"] += blocks["step"] * (start - blocks["first"])
        blocks["first"] = start
        kept = blocks["size"] > 0
        counts = np.bincount(alignment[kept], minlength=len(self))
        return DotPlot(blocks[kept], edges_of(counts[counts > 0]))


@kernel
def _compare(codes: Bytes, first: int, second: int, step: int) -> int:
    """1 for a match, -1 for a mismatch, 0 if a base is unknown."""
    one, other = codes[first], codes[second]
    if one == UNKNOWN or other == UNKNOWN:
        return 0
    return 1 if (one == other if step > 0 else one + other == 3) else -1


@kernel
def _count_matches(blocks: Records, edges: Ints, codes: Bytes) -> tuple[Ints, Ints]:
    same, compared = np.zeros(len(edges) - 1, np.int64), np.zeros(len(edges) - 1, np.int64)
    for alignment in range(len(same)):
        for block in blocks[edges[alignment] : edges[alignment + 1]]:
            first, second, step = block["first"], block["second"], block["step"]
            for k in range(block["size"]):
                verdict = _compare(codes, first + k, second + step * k, step)
                same[alignment] += verdict > 0
                compared[alignment] += verdict != 0
    return same, compared


@kernel
def _best_ends(
    blocks: Records, edges: Ints, codes: Bytes, match: Floats, mismatch: Floats
) -> tuple[Ints, Ints]:
    """Walk in from each end, and cut where the running score is lowest."""
    low, high = np.empty(len(match), np.int64), np.empty(len(match), np.int64)
    for alignment in range(len(match)):
        head, tail = edges[alignment], edges[alignment + 1] - 1
        for inward in (1, -1):
            index = head if inward > 0 else tail
            cut = blocks[index]["first"] + (blocks[index]["size"] - 1) * (inward < 0)
            score, lowest, seen = 0.0, 0.0, 0
            while head <= index <= tail and seen < _TRIM_REACH:
                block = blocks[index]
                for done in range(min(block["size"], _TRIM_REACH - seen)):
                    k = done if inward > 0 else block["size"] - 1 - done
                    if score < lowest:
                        lowest, cut = score, block["first"] + k
                    second = block["second"] + block["step"] * k
                    verdict = _compare(codes, block["first"] + k, second, block["step"])
                    score += match[alignment] * (verdict > 0) + mismatch[alignment] * (verdict < 0)
                seen += block["size"]
                index += inward
                if head <= index <= tail:
                    skew = blocks[index]["first"] - block["first"]
                    skew -= block["step"] * (blocks[index]["second"] - block["second"])
                    score -= _GAP_OPEN + _GAP_POWER * np.log(max(abs(skew), 1))
            if inward > 0:
                low[alignment] = cut
            else:
                high[alignment] = cut + 1
    return low, high


def aligned_pair(
    one: Bytes, other: Bytes, first: int, second: int, steps: tuple[int, int]
) -> Records:
    """The gapless blocks of two rows of text, given where each starts and its direction."""
    has = [(row != GAP_LETTER) & (row != ord(".")) for row in (one, other)]
    turns = np.flatnonzero(np.diff(has[0] & has[1], prepend=False, append=False))
    starts, blocks = turns[::2], np.empty(len(turns) // 2, BLOCK)
    blocks["size"], blocks["step"] = turns[1::2] - starts, steps[0] * steps[1]
    for name, origin, step, bases in zip(
        ("first", "second"), (first, second), steps, has, strict=True
    ):
        column = starts if steps[0] > 0 else turns[1::2] - 1
        blocks[name] = origin + step * (column - np.searchsorted(np.flatnonzero(~bases), column))
    return blocks[:: steps[0]]
