"""The probability of each of the four bases at every position of an ancestor, as four bigWigs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.ancestors.history import POSTERIOR_SCALE
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BigWigEncoder
from trackgen.tracks.base import Job
from trackgen.tracks.outputs import Parts, bbi_contigs, bbi_output, job, wig_values

BASES = "ACGT"


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    for node in reconstruction.chosen:
        assembly = reconstruction.assembly(node)
        outputs = {
            base: bbi_output(assembly, f"posteriors.{base}.bw", "posteriors", (assembly.name,))
            for base in BASES
        }
        yield job(node, partial(_encode, reconstruction, node), outputs, cost=5)


def _encode(reconstruction: Reconstruction, node: int, start: int, end: int) -> Parts:
    assembly = reconstruction.assembly(node)
    encoders = {base: BigWigEncoder(bbi_contigs(assembly)) for base in BASES}
    for history in reconstruction.histories(node, start, end):
        for row, base in enumerate(BASES[::-1] if history.is_reversed(node) else BASES):
            stretches = history.project(history.posteriors(node, row), node)
            stretches = stretches._replace(values=stretches.values / np.float32(POSTERIOR_SCALE))
            yield base, encoders[base].add(wig_values(assembly, stretches))
    for base, encoder in encoders.items():
        yield base, encoder.finish()
