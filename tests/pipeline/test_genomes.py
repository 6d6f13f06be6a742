"""--genomes, and what stands in for the reference without it."""

import gzip
import os

import numpy as np
import pysam
import pytest

from tests.mafs import bases, build_hub, maf, reverse_complement, sequences
from trackgen import InputError
from trackgen.formats.twobit import TwoBitEncoder, TwoBitWriter
from trackgen.genomes import Genome

HUMAN = {"chrUn": "acgtNNNNACGTa", "chr1": bases(500, 1) + bases(500, 2).lower()}
MOUSE = {"chr1": bases(990, 3) + reverse_complement(HUMAN["chr1"][20:30])}
MAF = maf(f"human 20 {HUMAN['chr1'][20:30]}; s mouse.chr1 0 10 - 1000 {HUMAN['chr1'][20:30]}")


def fasta(contigs, width=60):
    return "".join(
        f">{name} a >note\n"
        + "".join(f"{text[i : i + width]}\n" for i in range(0, len(text), width))
        for name, text in contigs.items()
    ).encode()


def write_twobit(path, contigs):
    sizes = np.array([len(text) for text in contigs.values()])
    encoder = TwoBitEncoder(sizes)
    encoder.add(np.frombuffer(bytearray("".join(contigs.values()).encode()), np.uint8))
    with TwoBitWriter(path, list(contigs), sizes) as writer:
        writer.add(encoder.finish())
        writer.finish()


def write_bgzf(path, contigs):
    with pysam.BGZFile(str(path), "wb") as out:
        out.write(fasta(contigs))


def saved(change):
    return lambda path, contigs: path.write_bytes(change(fasta(contigs)))


FORMS = {
    "plain.fa": saved(bytes),
    "gzip.fa.gz": saved(gzip.compress),
    "bgzf.fna.gz": write_bgzf,
    "windows.fasta": saved(lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
    "uneven.fa": saved(lambda data: data.replace(b"GA", b"G\n\nA").rstrip()),
    "spaces.fa": saved(lambda data: data.replace(b"\n", b" \n")),
    "empty-contig.fa": saved(lambda data: b">none\n" + data),
    "packed.2bit": write_twobit,
}


def genomes(folder, form="plain.fa", **species):
    (folder := folder / "genomes").mkdir(exist_ok=True)
    for name, contigs in ({"human": HUMAN, "mouse": MOUSE} | species).items():
        FORMS[form](folder / (name + form[form.index(".") :]), contigs)
    return folder


@pytest.mark.parametrize("form", FORMS)
def test_the_reference_is_its_whole_genome(tmp_path, form):
    folder = genomes(tmp_path, form)
    built = build_hub(tmp_path, MAF, genomes=folder)
    assert list(sequences(built)["human"].items()) == list(HUMAN.items())
    assert len(list(folder.iterdir())) == 2


def test_without_genomes_the_reference_is_rebuilt_from_its_rows(tmp_path):
    expected = "N" * 20 + HUMAN["chr1"][20:30] + "N" * 970
    assert sequences(build_hub(tmp_path, MAF))["human"] == {"chr1": expected}


@pytest.mark.parametrize(
    ("name", "hosted"), [("hg38", True), ("GCF_000001405.40", True), ("myoSim1", False)]
)
def test_an_assembly_that_ucsc_hosts_goes_by_its_name(tmp_path, name, hosted):
    built = build_hub(tmp_path, MAF.replace("human", name), f"({name},mouse);", reference=name)
    stanzas = (built.folder / "genomes.txt").read_text().split("\n\n")
    [stanza] = [stanza for stanza in stanzas if f"genome {name}\n" in stanza]
    assert ("twoBitPath" not in stanza) == hosted


@pytest.mark.parametrize("form", ["plain.fa", "packed.2bit"])
@pytest.mark.parametrize(
    ("mouse", "message"),
    [
        ({"chr1": MOUSE["chr1"][:994] + "X" + MOUSE["chr1"][995:]}, "chr1:995 is ., which disagr"),
        ({"chr1": MOUSE["chr1"] + "A"}, "chr1 has 1,001 bases here and 1,000 in the alignment"),
        ({"Chr1": MOUSE["chr1"]}, r"contig chr1 \(did you mean Chr1"),
    ],
)
def test_a_genome_that_disagrees_is_an_error(tmp_path, form, mouse, message):
    other = reverse_complement(MOUSE["chr1"][994])
    mouse = {name: text.replace("X", other) for name, text in mouse.items()}
    build_hub(tmp_path, MAF, genomes=genomes(tmp_path, form))
    with pytest.raises(InputError, match=f"mouse.*{message}"):
        build_hub(tmp_path, MAF, genomes=genomes(tmp_path, form, mouse=mouse), force=True)


def test_hard_masking_is_no_disagreement_and_a_species_may_have_no_genome(tmp_path):
    folder = genomes(tmp_path, human={"chr1": "N" * 1000})
    (folder / "mouse.fa").unlink()
    assert "genomes has no genome for mouse." in build_hub(tmp_path, MAF, genomes=folder).notes


@pytest.mark.parametrize("form", ["plain.fa", "gzip.fa.gz", "bgzf.fna.gz", "packed.2bit"])
@pytest.mark.parametrize("kept", [0, 3, 30, -40])
def test_a_cut_off_genome_is_an_error(tmp_path, form, kept):
    [path] = genomes(tmp_path, form).glob("mouse*")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=path.name):
        build_hub(tmp_path, MAF, genomes=path.parent)


def test_any_range_of_a_2bit_file(tmp_path):
    text = "NNacGTnnNACgtacgNTTa"
    write_twobit(path := tmp_path / "a.2bit", {"x": "AC", "y": text})
    genome = Genome.open(path, tmp_path)
    for start in range(len(text)):
        for end in range(start, len(text) + 1):
            assert genome.fetch("y", start, end).tobytes().decode() == text[start:end]


@pytest.mark.parametrize("form", ["plain.fa", "bgzf.fna.gz"])
def test_a_region_neither_scans_nor_copies_an_indexed_genome(tmp_path, monkeypatch, form):
    for path in list(genomes(tmp_path, form).iterdir()):
        os.utime(path, (0, 0))
        pysam.faidx(str(path))
    monkeypatch.delattr(pysam, "faidx")
    built = build_hub(tmp_path, MAF, genomes=tmp_path / "genomes", region="chr1")
    assert sequences(built)["human"] == HUMAN
    assert [each.sha256 for each in built.index.inputs if each.role == "genome"] == ["", ""]


def test_an_index_older_than_its_fasta_is_not_trusted(tmp_path):
    path = genomes(tmp_path, human={"chr1": "AC"}) / "human.fa"
    pysam.faidx(str(path))
    os.utime(f"{path}.fai", (0, 0))
    assert sequences(build_hub(tmp_path, MAF, genomes=genomes(tmp_path)))["human"] == HUMAN
