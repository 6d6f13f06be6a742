"""The kinds with a letter or a value for each base."""

import numpy as np
import py2bit
import pysam
import pytest

from tests.tracks.toy import CHOSEN, REFERENCE, TREE


@pytest.mark.parametrize("node", [REFERENCE, *CHOSEN])
def test_assembly(toy, hub, node):
    assembly, genome = toy.assemblies[node], toy.genome(node)
    stem = hub.path / assembly.folder / assembly.folder
    twobit = py2bit.open(f"{stem}.2bit", True)
    with pysam.FastaFile(f"{stem}.fa") as fasta:
        for contig, at, size in zip(
            assembly.contigs, assembly.offsets, assembly.sizes, strict=False
        ):
            assert fasta.fetch(contig) == twobit.sequence(contig) == genome[at : at + size]
    sizes = stem.with_name("chrom.sizes").read_text().splitlines()
    assert sizes == [f"{name}\t{size}" for name, size in twobit.chroms().items()]


@pytest.mark.parametrize("node", CHOSEN)
def test_confidence(toy, hub, node):
    own = hub.values(node, "confidence.bw")
    np.testing.assert_array_equal(own, toy.along(node, toy.phred[node]))
    shown = hub.values(REFERENCE, f"{TREE.names[node]}.confidence.bw")
    np.testing.assert_array_equal(shown, toy.along(REFERENCE, toy.phred[node], toy.has[node]))


@pytest.mark.parametrize("node", CHOSEN)
def test_posteriors(toy, hub, node):
    forward = np.where(toy.reverse[node], toy.posteriors[node, ::-1], toy.posteriors[node])
    for base, values in zip("ACGT", forward, strict=True):
        got = hub.values(node, f"posteriors.{base}.bw")
        np.testing.assert_allclose(got, toy.along(node, values / 65535), rtol=1e-6)
