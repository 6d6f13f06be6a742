"""Writes UCSC chains. The target is the assembly that is lifted from."""

from dataclasses import dataclass

import numpy as np
from isal import igzip

from trackgen.formats.table import STRANDS, Strings, format_rows
from trackgen.jit import Bools, Ints


@dataclass(frozen=True, eq=False)
class Side:
    """The target or the query of some chains."""

    names: Strings  # by chain: the contig
    sizes: Ints  # by chain: the contig's length
    start: Ints  # by block; in a reversed query, on the reverse complement


@dataclass(frozen=True, eq=False)
class Chains:
    """The ungapped blocks of each chain lie between two `edges`, and ascend on both sides."""

    edges: Ints
    size: Ints  # by block
    target: Side
    query: Side
    reverse: Bools  # by chain, like the rest
    score: Ints
    id: Ints

    def span(self, side: Side) -> tuple[Ints, Ints]:
        last = self.edges[1:] - 1
        return side.start[self.edges[:-1]], side.start[last] + self.size[last]


def format_chains(chains: Chains) -> bytes:
    """As one gzip member: members may be joined into a file."""
    target, query, last = chains.target, chains.query, chains.edges[1:] - 1
    inner = np.delete(np.arange(len(chains.size)), last)
    size = chains.size[inner]
    gaps = (side.start[inner + 1] - side.start[inner] - size for side in (target, query))
    lines = format_rows("{}\t{}\t{}\n", size, *gaps)
    text = format_rows(
        "chain {} {} {} + {} {} {} {} {} {} {} {}\n{}{}\n\n",
        chains.score,
        target.names,
        target.sizes,
        *chains.span(target),
        query.names,
        query.sizes,
        STRANDS[chains.reverse],
        *chains.span(query),
        chains.id,
        lines.grouped(chains.edges - np.arange(len(chains.edges))),
        chains.size[last],
    )
    return igzip.compress(text.data.data, 1, mtime=0)
