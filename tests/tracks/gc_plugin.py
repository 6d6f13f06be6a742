"""A kind of track: the percentage of G and C in each 100 bases of each ancestor."""

from functools import partial

import numpy as np

from trackgen.formats.bbi import BigWigEncoder, WigValues
from trackgen.tracks.base import Stanza
from trackgen.tracks.outputs import bbi_contigs, bbi_output, job

STANZA = Stanza(
    "gc", "bigWig 0 100", "GC", "GC content", "Sequence", "Percent G or C in 100 bases."
)


def jobs(reconstruction):
    for node in reconstruction.chosen:
        output = bbi_output(reconstruction.assembly(node), "gc.bw", "gc", stanza=STANZA)
        yield job(node, partial(encode, reconstruction, node), {"gc": output})


def encode(reconstruction, node, start, end):
    assembly = reconstruction.assembly(node)
    encoder = BigWigEncoder(bbi_contigs(assembly))
    for contig in range(*np.searchsorted(assembly.offsets, [start, end])):
        chunks = reconstruction.sequence(node, *assembly.offsets[contig : contig + 2])
        is_gc = np.isin(np.concatenate(list(chunks)), list(b"GCgc"))
        size = len(is_gc) // 100 * 100
        percent = is_gc[:size].reshape(-1, 100).sum(axis=1, dtype=np.uint8)
        interval = np.array([[contig], [0], [size]])
        yield "gc", encoder.add(WigValues(*interval, percent.repeat(100)))
    yield "gc", encoder.finish()
