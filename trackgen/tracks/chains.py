"""Pairs of genomes: each ancestor with the reference, both ways, and with its own children.

One pass gives the liftOver chain, the same for display as bigChain, and what fills its gaps.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.ancestors import runs
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.chain import Chains, Side, format_chains
from trackgen.formats.table import STRANDS, Strings
from trackgen.jit import Ints, Records
from trackgen.tracks import gaps
from trackgen.tracks.base import DataFile, Job, Stanza
from trackgen.tracks.outputs import Output, Parts, autosql, bbi_contigs, bbi_output, job
from trackgen.tracks.pair import Pair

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
    found = pair.reconstruction.runs(pair.upper, pair.lower, pair.target, start, end)
    yield from gaps.encode(pair, found)
    matches = np.flatnonzero(found["kind"] == runs.MATCH)
    if not len(matches):
        return
    chains, contig = _link(pair, found, matches, 1 + start // _BASES_PER_ID)
    del found
    yield "lift", format_chains(chains)

    target, query, blocks = chains.target, chains.query, np.diff(chains.edges)
    fields = (chains.id, 1000, STRANDS[chains.reverse], target.sizes, query.names, query.sizes)
    tables = {
        "chains": BedRows(
            contig, *chains.span(target), [*fields, *chains.span(query), chains.score]
        ),
        "links": BedRows(
            contig.repeat(blocks),
            target.start,
            target.start + chains.size,
            [chains.id.repeat(blocks), query.start],
        ),
    }
    for key, rows in tables.items():
        encoder = BigBedEncoder(bbi_contigs(pair.reconstruction.assembly(pair.target)))
        yield key, encoder.add(rows)
        yield key, encoder.finish()


def _link(pair: Pair, found: Records, matches: Ints, first_id: int) -> tuple[Chains, Ints]:
    """Neighbouring matches join while they advance on the same two contigs. Returns the chains,
    scored by their aligned bases, and the target contig of each."""
    target, query = map(pair.reconstruction.assembly, (pair.target, pair.query))
    here, there = pair.sides
    start, reverse = found[f"{here}_start"][matches], found["reverse"][matches]
    size = found[f"{here}_end"][matches] - start
    contig, start = target.local(start)
    query_contig, query_start = query.local(found[f"{there}_start"][matches])
    query_start = np.where(reverse, query.sizes[query_contig] - query_start - size, query_start)

    gap = np.diff(query_start) - size[:-1]
    ends = (gap < 0) | (gap > MAX_JUMP)
    for column in (contig, query_contig, reverse):
        ends |= column[1:] != column[:-1]
    edges = np.flatnonzero(np.concatenate([[True], ends, [True]]))
    heads = edges[:-1]
    return Chains(
        edges,
        size,
        _side(target, contig[heads], start),
        _side(query, query_contig[heads], query_start),
        reverse[heads],
        np.add.reduceat(size, heads),
        first_id + np.arange(len(heads)),
    ), contig[heads]


def _side(assembly: Assembly, contig: Ints, start: Ints) -> Side:
    return Side(Strings.lookup(assembly.contigs.__getitem__, contig), assembly.sizes[contig], start)


def _stanza(pair: Pair, links: str) -> Stanza:
    (here, there), folder = pair.names, pair.folders[1]
    return Stanza(
        f"chain_{folder}",
        f"bigChain {folder}",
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
