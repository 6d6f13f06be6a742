"""A random reconstruction, known column by column, in which every genome is rearranged."""

from functools import partial
from itertools import pairwise

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.alignment.states import BASE, GAP, MISSING
from trackgen.ancestors.layout import Arrangement, Layout
from trackgen.ancestors.reconstruction import Reconstruction, nodes_to_keep
from trackgen.dna import COMPLEMENT
from trackgen.formats.bundle import Bundle
from trackgen.phylo.tree import Tree

# (((ref,b)young,c)middle,(d,e)aside)root
TREE = Tree.from_nodes(
    ["root", "middle", "young", "ref", "b", "c", "aside", "d", "e"],
    [-1, 0, 1, 2, 2, 1, 0, 6, 6],
    [0.1] * 9,
)
REFERENCE = TREE.number["ref"]
CHOSEN = [TREE.number[name] for name in ("root", "aside", "young")]
PIECE_CONTIGS = np.array([0] * 6 + [1] * 4 + [2] * 2 + [3])  # the last piece lacks the reference
SEGMENTS = 100 * len(PIECE_CONTIGS)
CONTIGS = ["chr2", "chr10", "chr1"]


class Toy:
    """Tables go by [node, column]. `at` is a base's linear position; `left` is that of the
    column's left edge."""

    def __init__(self, seed=0):
        rng = np.random.default_rng(seed)
        sizes = rng.choice([1, 2, 7, 20, 1500], SEGMENTS, p=[0.3, 0.3, 0.2, 0.195, 0.005])
        self.segment = np.repeat(np.arange(SEGMENTS), sizes)
        self.piece = self.segment // 100
        states = np.array([self._random_states(rng) for _ in sizes]).T
        self.state = states[:, self.segment].astype(np.uint8)
        self.state[REFERENCE, PIECE_CONTIGS[self.piece] == 3] = MISSING
        self.has = self.state == BASE
        shape = self.state.shape
        letters = np.frombuffer(b"ACGTcgN", np.uint8)
        common, own = rng.choice(letters, shape[1]), rng.choice(letters, shape)
        self.text = np.where(self.has, np.where(rng.random(shape) < 0.1, own, common), ord("-"))
        self.phred = (rng.integers(0, 61, shape) * self.has).astype(np.uint8)
        self.event_phred = rng.integers(0, 61, (len(TREE), SEGMENTS), np.uint8)[:, self.segment]
        self.posteriors = rng.integers(0, 65536, (len(TREE), 4, shape[1]), np.uint16)
        self.left, self.reverse = np.zeros(shape, int), np.zeros(shape, bool)
        self.assemblies, self.layouts = {}, {}
        for node in range(len(TREE)):
            self._place(rng, node)
        self.at = self.left - self.reverse

    @staticmethod
    def _random_states(rng):
        states, born = [GAP] * len(TREE), rng.choice([TREE.root, rng.integers(len(TREE))])
        for node in reversed(range(len(TREE))):
            inherits = node != TREE.root and states[TREE.parent[node]] == BASE
            states[node] = BASE if node == born or (inherits and rng.random() < 0.9) else GAP
        return [MISSING if rng.random() < 0.03 else state for state in states]

    def _place(self, rng, node):
        count = len(PIECE_CONTIGS)
        order, reverse = np.roll(np.arange(count), rng.integers(count)), rng.random(count) < 0.4
        order[2:5], reverse[2:5] = order[2:5][::-1].copy(), True
        contigs = np.arange(count) * 3 // count
        if node == REFERENCE:
            order, reverse, contigs = np.arange(count - 1), np.zeros(count, bool), PIECE_CONTIGS
            self.left[node] = -1
        sizes, position = np.zeros(3, int), 0
        for piece, backward, contig in zip(order, reverse, contigs, strict=False):
            columns = np.flatnonzero(self.piece == piece)[:: -1 if backward else 1]
            steps = self.has[node, columns].astype(int)
            opens = np.diff(self.segment[columns], prepend=-1) != 0
            jumps = 9 * (opens & (rng.random(len(columns)) < 0.05) & (node in TREE.leaves))
            position = sizes.sum() + contig + np.cumsum(steps + jumps)
            self.left[node, columns] = position if backward else position - steps
            self.reverse[node, columns] = backward
            sizes[contig] += (steps + jumps).sum()
        names = CONTIGS
        if node in TREE.ancestors:
            bases = np.bincount(self.piece, self.has[node]).astype(int)
            self.layouts[node] = Layout.of(
                Arrangement(order, reverse, contigs),
                bases,
                bases,
                PIECE_CONTIGS,
                [*CONTIGS, "chrUn"],
            )
            names = self.layouts[node].contigs
        self.assemblies[node] = Assembly(TREE.names[node], TREE.names[node], names, sizes)

    def reconstruction(self, folder, width):
        folder.mkdir()
        kept = nodes_to_keep(TREE, REFERENCE, CHOSEN, True)
        edges = [*range(0, len(self.segment), width), len(self.segment)]
        shard = partial(self._shard, kept)
        return Reconstruction(
            tree=TREE,
            reference=REFERENCE,
            chosen=CHOSEN,
            kept=kept,
            rated=list(TREE.ancestors),
            leaf_assembly=self.assemblies.__getitem__,
            folders=list(TREE.names),
            shards=[Bundle.write(folder / str(a), shard(a, b)) for a, b in pairwise(edges)],
            shard_pieces=np.array([self.piece[[a, b - 1]] for a, b in pairwise(edges)]),
            piece_contigs=PIECE_CONTIGS,
            layouts=self.layouts,
            bases_before=np.array([self.has[TREE.n_leaves :, :a].sum(axis=1) for a in edges[:-1]]),
        )

    def _shard(self, kept, start, end):
        heads = start + np.flatnonzero(np.diff(self.segment[start:end], prepend=-1))
        anchors = [
            np.tile(np.arange(len(heads)), TREE.n_leaves),
            self.left[TREE.leaves][:, heads].ravel(),
            self.reverse[TREE.leaves][:, heads].ravel(),
        ]
        return {
            "edges": (np.append(heads, end) - start).astype(np.int32),
            "pieces": self.piece[heads].astype(np.int32),
            "state": self.state[:, heads],
            "event_phred": self.event_phred[:, heads],
            "text": self.text[kept, start:end],
            "phred": self.phred[TREE.n_leaves :, start:end],
            "posteriors": self.posteriors[TREE.n_leaves :, :, start:end].reshape(-1, end - start),
            "anchors": np.array(anchors, np.int64),
            "anchor_rows": np.arange(TREE.n_leaves + 1) * len(heads),
        }

    def letters(self, node, on):
        """By column, as read along the forward strand of `on`."""
        return np.where(self.reverse[on], COMPLEMENT[self.text[node]], self.text[node])

    def along(self, on, values, where=True, fill=np.nan):
        """Values by column, at the linear positions of a node."""
        out = np.full(self.assemblies[on].offsets[-1], fill)
        kept = self.has[on] & where
        out[self.at[on, kept]] = values[kept]
        return out

    def genome(self, node):
        """By linear position."""
        return (
            self.along(node, self.letters(node, node), fill=np.uint8(ord("N"))).tobytes().decode()
        )

    def linear(self, node, contig, position):
        assembly = self.assemblies[node]
        return int(assembly.offsets[assembly.contigs.index(contig)]) + int(position)
