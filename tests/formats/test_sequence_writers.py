import re

import numpy as np
import pysam
import pytest
from Bio import SeqIO
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from trackgen.errors import InputError
from trackgen.formats import twobit
from trackgen.formats.fasta import FastaEncoder, format_fai, format_sizes
from trackgen.formats.twobit import TwoBitEncoder, TwoBitWriter

RUN = st.builds(str.__mul__, st.text("ACGTacgtNnRy", min_size=1, max_size=5), st.integers(1, 60))
GENOME = st.lists(st.lists(RUN, max_size=4).map("".join), min_size=1, max_size=6)
CUTS = st.lists(st.integers(0, 500), max_size=8).map(sorted)
examples = settings(derandomize=True, deadline=None, max_examples=60)


def pieces(sequences, cuts):
    return np.split(np.frombuffer(bytearray("".join(sequences).encode()), np.uint8), cuts)


def contigs(sequences):
    return [f"c{9**i}" for i in range(len(sequences))], np.array([*map(len, sequences)])


@examples
@given(GENOME, CUTS)
def test_fasta_and_its_index_are_what_samtools_expects(tmp_path_factory, genome, cuts):
    assume(any(genome))
    path, (names, sizes) = tmp_path_factory.mktemp("fasta") / "a.fa", contigs(genome)
    path.write_bytes(b"".join(map(FastaEncoder(names, sizes).add, pieces(genome, cuts))))
    assert path.read_text() == "".join(
        f">{name}\n" + re.sub("(.{1,60})", "\\1\n", sequence)
        for name, sequence in zip(names, genome, strict=True)
        if sequence
    )
    pysam.faidx(str(path))
    assert format_fai(names, sizes).tobytes() == path.with_suffix(".fa.fai").read_bytes()


def test_sizes():
    assert format_sizes(["b", "é"], np.array([10, 2])).tobytes().decode() == "b\t10\né\t2\n"


@examples
@given(st.lists(GENOME, min_size=1, max_size=2), CUTS)
def test_2bit_keeps_bases_case_and_unknowns(tmp_path_factory, windows, cuts):
    path, genome = tmp_path_factory.mktemp("2bit") / "a.2bit", [s for w in windows for s in w]
    names, sizes = contigs(genome)
    with TwoBitWriter(path, names, sizes) as writer:
        for window in windows:
            encoder = TwoBitEncoder(contigs(window)[1])
            for piece in pieces(window, cuts):
                encoder.add(piece)
            writer.add(encoder.finish())
        writer.finish()
    with path.open("rb") as handle:
        got = [(record.id, str(record.seq)) for record in SeqIO.parse(handle, "twobit")]
    want = [sequence.replace("R", "N").replace("y", "n") for sequence in genome]
    assert got == list(zip(names, want, strict=True))


def test_2bit_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="4 GiB"):
        TwoBitWriter(tmp_path / "a.2bit", list("abcdefghi"), np.full(9, 2 * 10**9))
    with pytest.raises(InputError, match="255 bytes"):
        TwoBitWriter(tmp_path / "a.2bit", ["é" * 128], np.array([1]))
    assert not list(tmp_path.iterdir())

    monkeypatch.setattr(twobit, "MAX_BYTES", 100)
    encoder = TwoBitEncoder(np.array([40]))
    encoder.add(*pieces(["aC" * 20], []))
    with (
        TwoBitWriter(tmp_path / "a.2bit", ["masked"], np.array([40])) as writer,
        pytest.raises(InputError, match="4 GiB"),
    ):
        writer.add(encoder.finish())
