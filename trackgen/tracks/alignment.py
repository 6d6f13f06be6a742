"""The alignment on the reference with the ancestors' rows among the species, as bigMaf."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.dna import GAP_LETTER, LOWER_CASE
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import STRANDS, Strings, edges_of, format_rows, group_edges
from trackgen.jit import Bytes, Ints, kernel
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.blocks import WIDTH, Blocks, stream_blocks
from trackgen.tracks.outputs import Parts, autosql, bbi_contigs, bbi_output, job, on_contigs

_SUMMARY_WIDTH = 8 * WIDTH


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    reference, nodes = reconstruction.reference, _rows(reconstruction)
    assembly = reconstruction.assembly(reference)
    output = partial(bbi_output, assembly, kind="alignment", about=(assembly.name,))
    summary = output("alignment.summary.bb", schema=autosql("mafSummary"))
    stanza = _stanza(reconstruction, nodes, summary.file.path)
    blocks = output("alignment.bb", stanza=stanza, schema=autosql("bigMaf"))
    encode = partial(_encode, reconstruction, nodes)
    yield job(reference, encode, {"blocks": blocks, "summary": summary}, cost=len(nodes))


def _rows(reconstruction: Reconstruction) -> list[int]:
    """The reference, then outward along the tree, each ancestor ahead of its other descendants."""
    tree, reference = reconstruction.tree, reconstruction.reference
    return sorted(
        [*tree.leaves, *reconstruction.chosen],
        key=lambda node: (
            tree.common_ancestor([node, reference]),
            tree.spans[node, 0] if node != tree.common_ancestor([node, reference]) else -1,
            -node,
        ),
    )


class _Sources:
    """The contigs of all rows' genomes, as if they were one assembly."""

    def __init__(self, assemblies: list[Assembly], genomes: list[str]) -> None:
        self._assemblies, self._genomes = assemblies, genomes
        self._firsts = edges_of(np.array([len(each.sizes) for each in assemblies])).tolist()
        self.joined = Assembly("", "", [], np.concatenate([each.sizes for each in assemblies]))
        self.origins = self.joined.offsets[self._firsts]

    def name(self, contig: int) -> str:
        row = bisect_right(self._firsts, contig) - 1
        own = self._assemblies[row].contigs[contig - self._firsts[row]]
        return f"{self._genomes[row]}.{own}".replace(";", "_")  # a semicolon would end the line


def _encode(reconstruction: Reconstruction, nodes: list[int], start: int, end: int) -> Parts:
    assemblies = [reconstruction.assembly(node) for node in nodes]
    reference = assemblies[0]
    genomes = [reconstruction.folders[node] for node in nodes]
    genomes[0] = reference.name if reference.hosted else genomes[0]
    sources, names = _Sources(assemblies, genomes), Strings.of(genomes)
    texts, summaries = (BigBedEncoder(bbi_contigs(reference)) for _ in range(2))

    def summarise(tallies: Ints) -> BedRows:
        return _summary(reference, names, tallies)

    held = np.empty((0, len(nodes), 3), np.int64)  # the blocks of an unfinished summary
    for blocks in stream_blocks(reconstruction, nodes, start, end):
        shown = np.flatnonzero(blocks.right[0] > blocks.left[0])
        shown = shown[blocks.direction[0, shown] != 0]
        if not len(shown):
            continue
        low, high = blocks.left[0, shown], blocks.right[0, shown]
        lines = _lines(blocks, shown, sources)
        yield "blocks", texts.add(BedRows(*on_contigs(reference, low, high), [lines]))
        same = _count_same(blocks.text, blocks.edges)[shown]
        tally = np.stack(np.broadcast_arrays(low[:, None], high[:, None], same), axis=2)
        held = np.concatenate([held, tally])
        ready = _bins(reference, held)[-2]
        yield "summary", summaries.add(summarise(held[:ready]))
        held = held[ready:]
    yield "blocks", texts.finish()
    yield "summary", summaries.add(summarise(held))
    yield "summary", summaries.finish()


def _lines(blocks: Blocks, shown: Ints, sources: _Sources) -> Strings:
    """The MAF text of each shown block."""
    number, row = np.nonzero(blocks.direction[:, shown].T)
    block = shown[number]
    left, right = blocks.left[row, block], blocks.right[row, block]
    reverse = blocks.direction[row, block] < 0
    contig, start = sources.joined.local(sources.origins[row] + left)
    size = sources.joined.sizes[contig]
    offset = row * blocks.text.shape[1]
    text = blocks.text.reshape(-1)
    return format_rows(
        "{}s {} {} {} {} {} {};",
        Strings.of(["", "a score=0;"])[row == 0],
        Strings.lookup(sources.name, contig),
        np.where(reverse, size - start, start),
        np.abs(right - left),
        STRANDS[reverse],
        size,
        Strings(text, offset + blocks.edges[block], offset + blocks.edges[block + 1]),
    ).grouped(group_edges(number))


def _bins(reference: Assembly, tallies: Ints) -> Ints:
    start = tallies[:, 0, 0]
    return group_edges(start // _SUMMARY_WIDTH + reference.contig_of(start))


def _summary(reference: Assembly, names: Strings, tallies: Ints) -> BedRows:
    """From [block, row, (start, end, same bases)]: a row for each genome in each bin."""
    heads = _bins(reference, tallies)[:-1]
    start, end, same = tallies[:, 1:].transpose(2, 0, 1)
    start = np.minimum.reduceat(np.where(same, start, reference.offsets[-1]), heads)
    end, same = np.maximum.reduceat(end * (same > 0), heads), np.add.reduceat(same, heads)
    cell = np.flatnonzero(same)
    cell = cell[np.argsort(start.flat[cell], kind="stable")]
    start, end = start.flat[cell], end.flat[cell]
    score = format_rows("{}.{:03}", *np.divmod(1000 * same.flat[cell] // (end - start), 1000))
    genome = names[1 + cell % same.shape[1]]
    return BedRows(*on_contigs(reference, start, end), [genome, score, "", ""])


@kernel
def _count_same(text: Bytes, edges: Ints) -> Ints:
    """By block and row: the bases that equal those of the first row."""
    counts = np.zeros((len(edges) - 1, len(text)), np.int64)
    for row in range(1, len(text)):
        for block in range(len(counts)):
            first = text[0, edges[block] : edges[block + 1]]
            own = text[row, edges[block] : edges[block + 1]]
            count = 0
            for i in range(len(own)):
                count += (own[i] != GAP_LETTER) & (own[i] | LOWER_CASE == first[i] | LOWER_CASE)
            counts[block, row] = count
    return counts


def _stanza(reconstruction: Reconstruction, nodes: list[int], summary: str) -> Stanza:
    name = reconstruction.tree.names[nodes[0]]
    return Stanza(
        "alignment",
        "bigMaf",
        "Alignment",
        f"Species and reconstructed ancestors aligned to {name}",
        "Alignment",
        f"The alignment, with a row for each reconstructed ancestor. Rows run outward from {name} "
        "along the tree, each ancestor ahead of the other genomes that descend from it. Zoom in "
        "to see the bases; wide views show the share of bases that are the same as in "
        f"{name}.\n\nIGV does not draw this kind of track.",
        "pack",
        4,
        {"speciesOrder": " ".join(reconstruction.folders[node] for node in nodes[1:])},
        {"summary": summary},
    )
