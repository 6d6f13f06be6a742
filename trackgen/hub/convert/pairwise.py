"""The alignment of the ancestor with the reference, as chains or PAF. The target is the genome
that the region is on."""

import gzip
from collections.abc import Iterator

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.dna import LOWER_CASE
from trackgen.formats.chain import Blocks, ChainEncoder
from trackgen.formats.table import STRANDS, Strings, format_rows, group_edges
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.lift import Lift, Matches
from trackgen.hub.reader.source import UNKNOWN
from trackgen.jit import Ints

_NO_QUALITY = 255


def chain(request: Request) -> Text:
    lift = request.source.lift(request.selection.on)
    target, query = lift.target.assembly, lift.query.assembly
    encoder = ChainEncoder((target.contigs, target.sizes), (query.contigs, query.sizes), MAX_JUMP)
    for matches in _confident(request, lift):
        (contig, start), sizes = query.local(matches.query.start), matches.query.sizes
        reverse = matches.query.reverse.astype(np.int64)
        start = np.where(reverse, query.sizes[contig] - start - sizes, start)
        place = target.local(matches.target.start)
        linked = encoder.add(Blocks(*place, contig, start, reverse, sizes))
        yield gzip.decompress(linked.text)
    yield gzip.decompress(encoder.finish().text)


def paf(request: Request) -> Text:
    """A record for each chain, or each part of one that is held at once."""
    lift = request.source.lift(request.selection.on)
    for span, target, query, chain_id in _confident(request, lift):
        edges = group_edges(span << 32 | chain_id)
        heads, inner = edges[:-1], np.ones(len(span), np.bool_)
        inner[edges[1:] - 1] = False
        deleted = (np.roll(target.start, -1) - target.end) * inner
        ahead, behind = np.roll(query.start, -1) - query.end, query.start - np.roll(query.end, -1)
        inserted = np.where(query.reverse, behind, ahead) * inner
        gaps = (
            format_rows("{}" + letter, size[size > 0]).spread(size > 0)
            for letter, size in (("I", inserted), ("D", deleted))
        )
        cigars = format_rows("{}M{}{}", target.sizes, *gaps).grouped(edges)
        ours, theirs = lift.target.bases(target) | LOWER_CASE, lift.query.bases(query) | LOWER_CASE
        same = (ours == theirs) & (ours != UNKNOWN | LOWER_CASE)
        yield format_rows(
            "{}\t" * 12 + "cg:Z:{}\n",
            *_place(lift.query.assembly, query.start, query.end, heads),
            STRANDS[query.reverse[heads]],
            *_place(lift.target.assembly, target.start, target.end, heads),
            np.add.reduceat(same, target.edges[heads], dtype=np.int64),
            np.add.reduceat(target.sizes + inserted + deleted, heads),
            _NO_QUALITY,
            cigars,
        ).data


def _place(assembly: Assembly, start: Ints, end: Ints, heads: Ints) -> list[Strings | Ints]:
    """Of each record: the contig, its size, and the range that the record's blocks span."""
    contig, low = assembly.local(np.minimum.reduceat(start, heads))
    high = np.maximum.reduceat(end, heads) - assembly.offsets[contig]
    return [Strings.lookup(assembly.contigs.__getitem__, contig), assembly.sizes[contig], low, high]


def _confident(request: Request, lift: Lift) -> Iterator[Matches]:
    """Matches without the ancestor's less confident bases, in batches that are not empty."""
    for matches in lift.sweep(request.selection.spans.merged()):
        if request.min_confidence:
            target = matches.target
            kept = request.source.confidence_on(lift.target, target) >= request.min_confidence
            block = np.arange(len(target)).repeat(target.sizes)
            edges = group_edges(2 * block + kept)
            runs = np.flatnonzero(kept[edges[:-1]])
            block = block[edges[runs]]
            cut = edges[runs] - target.edges[block], edges[runs + 1] - target.edges[block]
            sides = target[block].within(*cut), matches.query[block].within(*cut)
            matches = Matches(matches.span[block], *sides, matches.chain[block])
        if len(matches.span):
            yield matches
