"""From one genome to another through their chains. Nothing here assumes a shared order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.reader import Rows
from trackgen.formats.fields import distinct, numbers, split
from trackgen.hub.reader.files import Files
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Ints


class Matches(NamedTuple):
    """Ungapped blocks, cut to the spans that were asked for and in their order."""

    span: Ints
    target: Spans  # forward
    query: Spans  # as read along the target
    chain: Ints


class Lift:
    def __init__(self, target: Files, query: Files) -> None:
        self.target, self.query = target, query
        self._links, self._chains = (f"{query.genome.folder}.{end}.bb" for end in ("link", "chain"))
        self._numbers = {name: number for number, name in enumerate(query.assembly.contigs)}

    def matches(self, spans: Spans) -> Matches:
        """Of forward spans of the target."""
        links = self.target.rows(self._links, spans)
        return self._place(links, *spans.overlaps(links.start, links.end))

    def sweep(self, regions: Spans) -> Iterator[Matches]:
        """Of merged regions, in batches that cut no block."""
        for links in self.target.sweep(self._links, regions):
            blocks = Spans.forward(links.start, links.end)
            link, span, shared = blocks.overlaps(regions.start, regions.end)
            yield self._place(links, span, link, shared)

    def _place(self, links: Rows, span: Ints, link: Ints, shared: Spans) -> Matches:
        """Finds the parts that spans share with links in the query."""
        chains = self.target.rows(self._chains, shared)
        ids, _, strands, _, names, _ = split(chains.rest, "\t", 6)
        contigs, which = distinct(names)
        contig = np.array([self._numbers[name] for name in contigs], np.int64)[which]
        reverse = strands.data[strands.start] == ord("-")

        link_id, link_start = map(numbers, split(links.rest[link], "\t", 2))
        order = np.argsort(numbers(ids))
        chain = order[np.searchsorted(numbers(ids)[order], link_id)]
        whole = self.query.whole[contig]
        strand = Spans(whole.start, whole.end, reverse)[chain]
        start = link_start + shared.start - links.start[link]
        return Matches(span, shared, strand.within(start, start + shared.sizes), link_id)

    def descent(self, spans: Spans) -> Iterator[tuple[Ints, Spans]]:
        """The query's version of each span, in pieces, with the number of the span for each.

        That is its matches, and between neighbours in a chain what only the query has.
        """
        back, last = Lift(self.query, self.target), np.empty((5, 0), np.int64)
        for first, part in spans.chunks():
            span, _, query, chain = self.matches(part)
            table = np.hstack([last, [span + first, chain, query.start, query.end, query.reverse]])
            span, chain, start, end, reverse = table
            between = Spans.forward(
                np.where(reverse[1:], end[1:], end[:-1]),
                np.where(reverse[1:], start[:-1], start[1:]),
            )
            joined = np.flatnonzero((np.diff(span) == 0) & (np.diff(chain) == 0))
            joined = np.delete(joined, back.matches(between[joined]).span)  # moved, not lost
            added = np.zeros(len(span), np.int64)
            added[joined + 1] = between.sizes[joined]
            pieces = Spans(start, end, reverse > 0).within(-added, end - start)
            yield span[last.shape[1] :], pieces[last.shape[1] :]
            last = table[:, -1:]
