"""Pairs of genomes: each ancestor with the reference, both ways, and with its own children.

One pass gives the liftOver chain, the same for display as bigChain, and what fills its gaps.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.ancestors import runs
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.chain import Blocks, ChainEncoder, Linked
from trackgen.formats.table import STRANDS, Strings
from trackgen.jit import Records
from trackgen.tracks import gaps
from trackgen.tracks.base import DataFile, Job, Stanza
from trackgen.tracks.outputs import Output, Parts, autosql, bbi_contigs, bbi_output, job
from trackgen.tracks.pair import Pair, runs_of

_BASES_PER_ID = 8  # a window's first chain number leaves room for those of earlier windows


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    taken: set[str] = set()
    for pair in _pairs(reconstruction):
        source, goal = pair.folders
        name = f"{source}To{goal[0].upper()}{goal[1:]}"
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        lift = DataFile(f"chains/{name}.over.chain.gz", "chains", "chain", source, pair.names)
        on_target = partial(
            bbi_output, reconstruction.assembly(pair.target), kind="chains", about=pair.names
        )
        links = on_target(f"{goal}.link.bb", schema=autosql("bigLink"))
        stanza = _stanza(pair, links.file.path)
        outputs = {
            "lift": Output(lift),
            "chains": on_target(f"{goal}.chain.bb", stanza=stanza, schema=autosql("bigChain")),
            "links": links,
        }
        for key, stanza in gaps.stanzas(pair).items():
            outputs[key] = on_target(f"{goal}.{key}.bb", stanza=stanza, schema=autosql("gaps"))
        yield job(pair.target, partial(_encode, pair), outputs)


def _pairs(reconstruction: Reconstruction) -> Iterator[Pair]:
    tree, reference = reconstruction.tree, reconstruction.reference
    for node in reconstruction.chosen:
        yield Pair(reconstruction, reference, node)
        for other in dict.fromkeys([reference, *tree.children[node]]):
            if other in tree.leaves or other in reconstruction.chosen:
                yield Pair(reconstruction, node, other)


def _encode(pair: Pair, start: int, end: int) -> Parts:
    chains, unmatched = _Encoder(pair, 1 + start // _BASES_PER_ID), gaps.Encoder(pair)
    for found in pair.batches(start, end):
        yield from chains.add(found)
        yield from unmatched.add(found)
    yield from chains.finish()
    yield from unmatched.finish()


class _Encoder:
    def __init__(self, pair: Pair, first_id: int) -> None:
        self._sides = pair.sides
        self._target, self._query = map(pair.reconstruction.assembly, (pair.target, pair.query))
        target, query = ((each.contigs, each.sizes) for each in (self._target, self._query))
        self._text = ChainEncoder(target, query, MAX_JUMP, first_id)
        self._chains, self._links = (BigBedEncoder(bbi_contigs(self._target)) for _ in range(2))

    def add(self, found: Records) -> Parts:
        (here, there), matches = self._sides, runs_of(found, runs.MATCH)
        reverse, size = matches["reverse"], matches[f"{here}_end"] - matches[f"{here}_start"]
        contig, start = self._target.local(matches[f"{here}_start"])
        query_contig, low = self._query.local(matches[f"{there}_start"])
        low = np.where(reverse, self._query.sizes[query_contig] - low - size, low)
        linked = self._text.add(Blocks(contig, start, query_contig, low, reverse, size))
        yield "links", self._links.add(BedRows(contig, start, start + size, [linked.ids, low]))
        yield from self._completed(linked)

    def finish(self) -> Parts:
        yield from self._completed(self._text.finish())
        yield "links", self._links.finish()
        yield "chains", self._chains.finish()

    def _completed(self, linked: Linked) -> Parts:
        if not linked.text:
            return
        chains = linked.chains
        fields = (
            chains.id,
            1000,
            STRANDS[chains.reverse],
            self._target.sizes[chains.contig],
            Strings.lookup(self._query.contigs.__getitem__, chains.query_contig),
            self._query.sizes[chains.query_contig],
            chains.query_start,
            chains.query_end,
            chains.score,
        )
        yield "lift", linked.text
        yield "chains", self._chains.add(BedRows(chains.contig, chains.start, chains.end, fields))


def _stanza(pair: Pair, links: str) -> Stanza:
    (here, there), folder = pair.names, pair.folders[1]
    return Stanza(
        f"chain_{folder}",
        f"bigChain {there if pair.reconstruction.assembly(pair.query).hosted else folder}",
        f"Chain {there}",
        f"Chains from {here} to {there}",
        "Chains",
        f"The bases of {here} that match bases of {there} by descent. Boxes are matches, a "
        f"single line is sequence that only {here} has, and a double line has unmatched "
        "sequence on both sides. A chain's score is its number of matched bases.\n\n"
        "The same chains are in the hub's chains folder, for liftOver and CrossMap.",
        priority=20 + pair.order,
        companions={"linkDataUrl": links},
    )
