"""All shards' histories as one whole, read along the coordinates of any ancestor or the reference.

Windows are linear ranges of whole contigs, as `Assembly.windows` gives them.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.ancestors import runs as run_kinds
from trackgen.ancestors.history import Arrays, History
from trackgen.ancestors.layout import Layout
from trackgen.ancestors.order.events import SITE
from trackgen.ancestors.spliced import Spliced, Stretch
from trackgen.dna import complement
from trackgen.jit import Bytes, Floats, Ints, Records
from trackgen.phylo.tree import Tree

CHUNK = 1 << 20
FEW_SHARDS = 16  # all that is known of so few can stay in memory

# Bases of a leaf, by contig number, start and end.
Fetch = Callable[[int, int, int], Bytes]


@dataclass(frozen=True, eq=False)
class Reconstruction:
    tree: Tree
    reference: int
    chosen: list[int]  # ancestors that become assemblies, oldest first
    kept: list[int]  # nodes whose text can be read: `nodes_to_keep`
    rated: list[int]  # ancestors whose confidence can be read
    leaf_assembly: Callable[[int], Assembly]
    folders: list[str]  # by node
    shards: Sequence[Arrays]
    shard_pieces: Ints  # the first and last piece of each shard
    piece_contigs: Ints  # the reference contig of each piece; past the last if it has none
    layouts: dict[int, Layout]  # by ancestor
    bases_before: Ints  # [shard, ancestor - n_leaves]
    reference_bases: Fetch | None = None  # from the genome, if it was given
    supports: Mapping[int, Floats] = field(default_factory=dict)  # of the join ahead of each piece
    rearrangements: Records = field(default_factory=lambda: np.empty(0, SITE))
    false_substitutions: float = 0  # the share that misalignment makes
    _assemblies: dict[int, Assembly] = field(default_factory=dict, init=False)
    _histories: dict[Hashable, History] = field(default_factory=dict, init=False)
    _segments: dict[int, Ints] = field(default_factory=dict, init=False)

    @property
    def branches(self) -> list[int]:
        """Those directly below a chosen ancestor, whose events are shown, by lower node."""
        return [child for node in self.chosen for child in self.tree.children[node]]

    @property
    def branches_shown(self) -> dict[int, list[int]]:
        """By assembly: `branches` on the reference, and on an ancestor those that meet there."""
        children, root = self.tree.children, self.tree.root
        meeting = {node: children[node] + [node] * (node != root) for node in self.chosen}
        return {self.reference: self.branches} | meeting

    def assembly(self, node: int) -> Assembly:
        if node not in self._assemblies:
            if node < self.tree.n_leaves:
                self._assemblies[node] = self.leaf_assembly(node)
            else:
                layout = self.layouts[node]
                name, folder = self.tree.names[node], self.folders[node]
                self._assemblies[node] = Assembly(name, folder, layout.contigs, layout.sizes)
        return self._assemblies[node]

    def piece_ends(self, on: int) -> Ints:
        """The linear position of each piece's left and right end, or -1 if it has none."""
        if on != self.reference:
            layout = self.layouts[on]
            sizes = np.diff(layout.before) * (layout.start >= 0)
            offsets = np.stack([sizes * layout.reverse, sizes * ~layout.reverse], axis=1)
            return np.ravel(layout.start[:, None] + offsets)
        ends = np.full((len(self.piece_contigs), 2), -1)
        for history in self.histories(on, 0, int(self.assembly(on).offsets[-1])):
            start = history.places(on).start
            placed = np.flatnonzero(start >= 0)
            end = start + np.diff(history.edges) * (history.state(on) & 1)
            pieces = history.pieces[placed]
            heads, tails = np.diff(pieces, prepend=-1) != 0, np.diff(pieces, append=-1) != 0
            heads[heads] = ends[pieces[heads], 0] < 0
            ends[pieces[heads], 0], ends[pieces[tails], 1] = (
                start[placed[heads]],
                end[placed[tails]],
            )
        return ends.ravel()

    def histories(self, on: int, start: int, end: int) -> Iterator[History]:
        """Those that cover a window, in order of position on an ancestor or the reference.

        The columns of each run backwards along `on` where `is_reversed(on)`.
        """
        for shard, group in groupby(self._stretches(on, start, end), itemgetter(0)):
            key = shard, *(stretch for _, stretch in group)
            history = self._histories.get(key) or self._history(shard, list(key[1:]))
            if len(self.shards) <= FEW_SHARDS:  # many jobs then ask for the same places
                self._histories[key] = history
            yield history

    def _history(self, shard: int, stretches: list[Stretch]) -> History:
        firsts, lasts, _ = zip(*stretches, strict=True)
        whole = (
            self.shards[shard], min(firsts), max(lasts), self.tree.n_leaves, *self._rows,
            self.layouts.__getitem__, self.bases_before[shard],
        )  # fmt: skip
        return History(*whole) if len(stretches) == 1 else Spliced(*whole, stretches=stretches)

    @cached_property
    def _rows(self) -> tuple[dict[int, int], dict[int, int]]:
        kept, rated = ({n: row for row, n in enumerate(each)} for each in (self.kept, self.rated))
        return kept, rated

    def _stretches(self, on: int, start: int, end: int) -> Iterator[tuple[int, Stretch]]:
        """Shards, each with a range of its segments, in order along a window."""
        for first, last, reverse in self._piece_ranges(on, start, end):
            shards = range(
                self.shard_pieces[:, 1].searchsorted(first),
                self.shard_pieces[:, 0].searchsorted(last, "right"),
            )
            for shard in reversed(shards) if reverse else shards:
                lowest, segments = int(self.shard_pieces[shard, 0]), self._segments_of(shard)
                low, high = max(first - lowest, 0), min(last + 1 - lowest, len(segments) - 1)
                yield shard, (int(segments[low]), int(segments[high]), reverse)

    def _segments_of(self, shard: int) -> Ints:
        """The first segment of each of a shard's pieces, and last the number of segments."""
        if shard not in self._segments:
            first, last = self.shard_pieces[shard]
            pieces = np.arange(first, last + 2, dtype=np.int32)
            self._segments[shard] = self.shards[shard].read("pieces").searchsorted(pieces)
        return self._segments[shard]

    def _piece_ranges(self, on: int, start: int, end: int) -> list[tuple[int, int, bool]]:
        """First and last piece, and direction, of each stretch that follows the working order."""
        if on == self.reference:
            contigs = np.searchsorted(self.assembly(on).offsets, [start, end])
            first, stop = np.searchsorted(self.piece_contigs, contigs).tolist()
            return [(first, stop - 1, False)] if first < stop else []
        pieces = self.layouts[on].pieces_in(start, end)
        if not len(pieces):
            return []
        reverse = self.layouts[on].reverse[pieces]
        breaks = (reverse[1:] != reverse[:-1]) | (np.diff(pieces) != np.where(reverse[1:], -1, 1))
        heads, tails = np.flatnonzero(np.r_[True, breaks]), np.flatnonzero(np.r_[breaks, True])
        ends = np.sort([pieces[heads], pieces[tails]], axis=0).tolist()
        return list(zip(ends[0], ends[1], reverse[heads].tolist(), strict=True))

    def runs(
        self,
        upper: int,
        lower: int,
        on: int,
        start: int,
        end: int,
        kinds: int = run_kinds.EVERY_KIND,
    ) -> Records:
        """RUN records between two nodes, whole across shards, in order along a window of `on`.

        `upper` is an ancestor; it need not be an ancestor of `lower`.
        """
        parts = []
        for history in self.histories(on, start, end):
            part = run_kinds.compare(history, upper, lower, self.reference, kinds)
            parts.append(part[::-1] if history.is_reversed(on) else part)
        return run_kinds.join(parts, kinds)

    def sequence(self, node: int, start: int, end: int) -> Iterator[Bytes]:
        """Every base of a window's contigs, joined with nothing between them, in chunks.

        The reference has N where the alignment is silent, unless its genome was given.
        """
        assembly = self.assembly(node)
        if node == self.reference and self.reference_bases:
            for contig in range(*np.searchsorted(assembly.offsets, [start, end])):
                size = int(assembly.sizes[contig])
                for at in range(0, size, CHUNK):
                    yield self.reference_bases(contig, at, min(at + CHUNK, size))
            return
        # Positions here leave out the unused one after each contig.
        done, stop = (edge - int(np.searchsorted(assembly.offsets, edge)) for edge in (start, end))
        for history in self.histories(node, start, end):
            low, high, text = history.project(history.text(node), node)
            if history.is_reversed(node):
                text = complement(text)
            unused = assembly.contig_of(low)
            if len(text):
                yield from _fill(done, low - unused, high - unused, text)
                done = int(high[-1] - unused[-1])
        for at in range(done, stop, CHUNK):
            yield np.full(min(CHUNK, stop - at), ord("N"), np.uint8)


def _fill(done: int, low: Ints, high: Ints, text: Bytes) -> Iterator[Bytes]:
    """The text of some intervals, with N before and between them."""
    if high[-1] - done == len(text):
        yield text
        return
    positions = np.repeat(high - np.cumsum(high - low), high - low) + np.arange(len(text))
    for at in range(done, high[-1], CHUNK):
        chunk = np.full(min(CHUNK, high[-1] - at), ord("N"), np.uint8)
        first, last = np.searchsorted(positions, [at, at + CHUNK])
        chunk[positions[first:last] - at] = text[first:last]
        yield chunk


def nodes_to_keep(tree: Tree, reference: int, chosen: list[int], all_leaves: bool) -> list[int]:
    """The reference and chosen ancestors; for tracks beyond FASTA, all leaves and children too."""
    children = [child for node in chosen for child in tree.children[node]]
    return sorted({reference, *chosen, *([*tree.leaves, *children] if all_leaves else [])})
