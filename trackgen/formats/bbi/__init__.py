"""bigWig and bigBed (Kent et al. 2010), written in two steps so that the work can be shared out.

An encoder turns sorted arrays into `Part`s of compressed sections; it sees whole contigs, in
as many pieces as you like. A `BbiWriter` copies the parts of one or more encoders into a file.
Contigs go by their number in `Contigs`, and positions count from zero on each contig.
"""

from trackgen.formats.bbi.bigbed import BedRows, BigBedEncoder, write_bigbed
from trackgen.formats.bbi.bigwig import BigWigEncoder, WigValues
from trackgen.formats.bbi.container import BbiWriter
from trackgen.formats.bbi.sections import Contigs, Part

__all__ = [
    "BbiWriter",
    "BedRows",
    "BigBedEncoder",
    "BigWigEncoder",
    "Contigs",
    "Part",
    "WigValues",
    "write_bigbed",
]
