"""Which allele of a variant the ancestor had. Knows alleles and positions, but no file format.

An indel in a repeat has many spellings, and a caller and an aligner need not choose the same. So
alleles are compared as whole stretches, from the base before the repeat to the base after it.
"""

from typing import NamedTuple

import numpy as np

from trackgen.dna import EVIDENCE
from trackgen.formats.table import Strings, expand, format_rows, group_edges
from trackgen.hub.reader.events import TYPES, indels
from trackgen.hub.reader.source import NO_COVERAGE, UNKNOWN, Source
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bools, Bytes, Ints, kernel

UNSETTLED = -1
FLANK = 200  # a repeat that goes on further than this beside an indel leaves it unsettled
_BASES_PER_MISMATCH = 10

_UPPER = np.frombuffer(bytes(range(256)).upper(), np.uint8).copy()


class Variants(NamedTuple):
    """Alleles are bases only. Those of each variant lie between two `edges`, REF first."""

    spans: Spans  # of REF, on the reference
    alleles: Strings
    edges: Ints

    def take(self, which: Ints) -> "Variants":
        variant, number = expand(np.diff(self.edges)[which])
        alleles = self.alleles[self.edges[which][variant] + number]
        return Variants(self.spans[which], alleles, group_edges(variant))


def first_wrong_ref(source: Source, spans: Spans, refs: Strings) -> int | None:
    """N, on either side, agrees with any base."""
    letters = format_rows("{}", refs).data
    wrong = np.flatnonzero(EVIDENCE[source.reference.bases(spans)] & EVIDENCE[letters] == 0)
    return int(np.searchsorted(spans.edges, wrong[0], "right")) - 1 if len(wrong) else None


def polarise(source: Source, variants: Variants) -> tuple[Strings, Ints]:
    """The ancestral allele of each variant and its confidence, which may be UNSETTLED."""
    sizes = variants.alleles.end - variants.alleles.start
    heads = variants.edges[:-1]
    is_indel = np.maximum.reduceat(sizes, heads) > np.minimum.reduceat(sizes, heads)
    parts, confidence = [], np.empty(len(heads), np.int64)
    for chosen, method in ((~is_indel, _substitutions), (is_indel, _indels)):
        if chosen.any():
            alleles, confidence[chosen] = method(source, variants.take(np.flatnonzero(chosen)))
            parts.append(format_rows("{}", alleles).spread(chosen))
    joined = format_rows("{}" * len(parts), *parts) if parts else Strings.of([])
    return Strings(_UPPER[joined.data], joined.start, joined.end), confidence


def _substitutions(source: Source, variants: Variants) -> tuple[Strings, Ints]:
    """The ancestor's bases, whether or not they are among the alleles."""
    spans, heads = variants.spans, variants.spans.edges[:-1]
    letters = source.aligned(spans)
    called = np.isin(letters, list(b"ACGT"))
    values = np.where(called, source.confidence_on(source.reference, spans), UNSETTLED)
    return Strings.cut(letters, spans.edges), np.minimum.reduceat(values, heads).astype(np.int64)


def _indels(source: Source, variants: Variants) -> tuple[Strings, Ints]:
    """The one allele that the ancestor's stretch is, apart from a few substitutions."""
    source.require("indels")
    spans, alleles, edges = variants
    contigs = source.reference.whole[source.reference.assembly.contig_of(spans.start)]
    around = Spans.forward(
        np.maximum(spans.start - FLANK, contigs.start), np.minimum(spans.end + FLANK, contigs.end)
    )
    context, at = _UPPER[source.reference.bases(around)], around.edges[:-1] - around.start
    text = format_rows("{}", alleles)
    letters, bounds = _UPPER[text.data], np.append(text.start, len(text.data))
    low, high = _stretches(context, around.edges, at + spans.start, letters, bounds, edges)
    flanked = (low > around.edges[:-1]) & (high < around.edges[1:])
    stretch = Spans.forward(low - at - flanked, np.where(flanked, high + 1, low) - at)
    own = _in_ancestor(source, stretch)

    # Nothing is fetched for a stretch that no allele could be.
    variant = expand(np.diff(edges))[0]
    fits = np.diff(bounds) - spans.sizes[variant] == (own.sizes - stretch.sizes)[variant]
    own = own.within(0, own.sizes * np.logical_or.reduceat(fits, edges[:-1]))
    ancestral = _UPPER[source.own.bases(own)]
    best = _closest(
        context, at + spans.start, low, letters, bounds, edges, fits, ancestral, own.edges
    )
    confidence = np.where(best < 0, UNSETTLED, _confidence(source, own))
    confidence[_any(stretch, source.aligned(stretch) == NO_COVERAGE)] = UNSETTLED
    confidence[_any(own, ancestral == UNKNOWN)] = UNSETTLED
    return alleles[best], confidence


def _in_ancestor(source: Source, stretch: Spans) -> Spans:
    """From the match of each one's first base to that of its last; empty unless one chain has
    both."""
    span, target, query, chain = source.lift(source.reference).matches(stretch)
    edges = group_edges(span)
    first, last = edges[:-1], edges[1:] - 1
    asked = stretch[span[first]]
    whole = (target.start[first] == asked.start) & (target.end[last] == asked.end)
    whole &= chain[first] == chain[last]
    first, last = first[whole], last[whole]
    own = Spans.forward(*np.zeros((2, len(stretch)), np.int64))
    own.start[span[first]] = np.minimum(query.start[first], query.start[last])
    own.end[span[first]] = np.maximum(query.end[first], query.end[last])
    own.reverse[span[first]] = query.reverse[first]
    return own


def _confidence(source: Source, own: Spans) -> Ints:
    """The least of the ancestor's bases there, and of the indels on the branches below it."""
    least = np.full(len(own), np.iinfo(np.int64).max)
    np.minimum.at(least, expand(own.sizes)[0], source.confidence(own).astype(np.int64))
    events = indels(source.own.rows("indels.bb", own), source.branches)
    # Below the root, an insertion on one side cannot be told from a deletion on the other.
    phred = np.where(events.type == TYPES.index("unknown"), UNSETTLED, events.confidence)
    for branch in range(len(source.branches)):  # the events of one branch do not overlap
        mine = np.flatnonzero(events.branch == branch)
        mine = mine[np.lexsort((events.end[mine], events.start[mine]))]
        span, event, _ = own.overlaps(events.start[mine], events.end[mine])
        np.minimum.at(least, span, phred[mine][event])
    return least


def _any(spans: Spans, flags: Bools) -> Ints:
    """The spans that have a flagged base."""
    return np.searchsorted(spans.edges, np.flatnonzero(flags), "right") - 1


@kernel
def _stretches(
    context: Bytes, context_edges: Ints, ref_at: Ints, letters: Bytes, bounds: Ints, edges: Ints
) -> tuple[Ints, Ints]:
    """The range of the context in which some spelling of an allele differs from REF."""
    low, high = context_edges[1:].copy(), context_edges[:-1].copy()
    for variant in range(len(ref_at)):
        ref = letters[bounds[edges[variant]] : bounds[edges[variant] + 1]]
        for allele in range(edges[variant] + 1, edges[variant + 1]):
            alt = letters[bounds[allele] : bounds[allele + 1]]
            shortest, head, tail = min(len(ref), len(alt)), 0, 0
            while head < shortest and ref[head] == alt[head]:
                head += 1
            while head + tail < shortest and ref[len(ref) - 1 - tail] == alt[len(alt) - 1 - tail]:
                tail += 1
            start, end = ref_at[variant] + head, ref_at[variant] + len(ref) - tail
            longer, size = ref if len(ref) > len(alt) else alt, abs(len(ref) - len(alt))
            if size and head + tail == shortest:
                shift = 0
                while end < context_edges[variant + 1] and context[end] == longer[head + shift]:
                    end, shift = end + 1, (shift + 1) % size
                shift = size - 1
                while start > context_edges[variant] and context[start - 1] == longer[head + shift]:
                    start, shift = start - 1, (shift + size - 1) % size
            low[variant], high[variant] = min(low[variant], start), max(high[variant], end)
    return low, high


@kernel
def _closest(
    context: Bytes,
    ref_at: Ints,
    low: Ints,
    letters: Bytes,
    bounds: Ints,
    edges: Ints,
    fits: Bools,
    ancestral: Bytes,
    ancestral_edges: Ints,
) -> Ints:
    """Among the alleles that fit in length; -1 if none is close, or two are as close."""
    best = np.empty(len(ref_at), np.int64)
    for variant in range(len(ref_at)):
        own = ancestral[ancestral_edges[variant] : ancestral_edges[variant + 1]]
        ref_size = bounds[edges[variant] + 1] - bounds[edges[variant]]
        best[variant], fewest = -1, (len(own) - 2) // _BASES_PER_MISMATCH + 1
        for allele in range(edges[variant], edges[variant + 1]):
            if not fits[allele]:
                continue
            alt, mismatches = letters[bounds[allele] : bounds[allele + 1]], 0
            for i in range(len(own) - 2):
                at = low[variant] + i - ref_at[variant]
                if 0 <= at < len(alt):
                    letter = alt[at]
                else:
                    letter = context[ref_at[variant] + at + (at >= 0) * (ref_size - len(alt))]
                mismatches += letter != own[i + 1]
            if mismatches <= fewest:
                best[variant], fewest = allele if mismatches < fewest else -1, mismatches
    return best
