"""The assemblies themselves: FASTA with its index, 2bit and chrom.sizes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.fasta import FastaEncoder, format_fai, format_sizes
from trackgen.formats.twobit import TwoBitEncoder, TwoBitWriter
from trackgen.tracks.base import DataFile, Job
from trackgen.tracks.outputs import Output, Parts, PlainWriter, job


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    for node in [reconstruction.reference, *reconstruction.chosen]:
        assembly = reconstruction.assembly(node)
        folder = assembly.folder
        names = {"sizes": "chrom.sizes", "2bit": f"{folder}.2bit"}
        if not assembly.hosted:
            names |= {"fasta": f"{folder}.fa", "fai": f"{folder}.fa.fai"}
        twobit = partial(TwoBitWriter, contigs=assembly.contigs, sizes=assembly.sizes)
        outputs = {
            form: Output(
                DataFile(f"{folder}/{name}", "fasta", form, folder, (assembly.name,)),
                twobit if form == "2bit" else PlainWriter,
            )
            for form, name in names.items()
        }
        yield job(node, partial(_encode, reconstruction, node), outputs)


def _encode(reconstruction: Reconstruction, node: int, start: int, end: int) -> Parts:
    assembly = reconstruction.assembly(node)
    if start == 0:
        yield "sizes", format_sizes(assembly.contigs, assembly.sizes)
        if not assembly.hosted:
            yield "fai", format_fai(assembly.contigs, assembly.sizes)
    window = slice(*np.searchsorted(assembly.offsets, [start, end]))
    fasta = FastaEncoder(assembly.contigs[window], assembly.sizes[window])
    twobit = TwoBitEncoder(assembly.sizes[window])
    for bases in reconstruction.sequence(node, start, end):
        twobit.add(bases)
        if not assembly.hosted:
            yield "fasta", fasta.add(bases)
    yield "2bit", twobit.finish()
