import gzip

import pytest

from trackgen.errors import InputError
from trackgen.formats.genes import read_genes

# One transcript on the minus strand, whose first exon starts one base before a whole codon.
EXONS = [(100, 130, 0), (200, 240, 1)]
PREDICTION = (
    "t1\tchr1\t-\t50\t300\t100\t240\t3\t50,90,200,\t60,130,300,\t0\tg\tcmpl\tincmpl\t-1,0,2,\n"
)


def gff(attributes, kind="CDS"):
    return "".join(
        f"chr1\tx\t{kind}\t{start + 1}\t{end}\t.\t-\t{phase}\t{attributes}\n"
        for start, end, phase in reversed(EXONS)
    )


FORMS = {
    "gff3": "##gff-version 3\n"
    + gff("ID=t1", "mRNA")
    + gff("ID=c;Parent=t1")
    + "##FASTA\n>a\nAC\n",
    "gtf": gff('gene_id "g; x"; transcript_id "t1";') + gff('transcript_id "t1";', "exon"),
    "jgi": gff('name "a"; transcriptId 7', "exon") + gff('name "a"; proteinId t1; exonNumber 1'),
    "gff1": "track name=x\n" + gff("t1"),
    "genePred": "#name\tchrom\n" + PREDICTION + "rna\tchr1\t+\t0\t9\t9\t9\t1\t0,\t9,\n",
    "bin": "585\t" + PREDICTION,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    ],
)
def test_every_form_gives_the_same_transcript(tmp_path, form, saved):
    (tmp_path / "genes").write_bytes(saved(FORMS[form]))
    (found,) = read_genes(tmp_path / "genes")
    assert (found.name, found.chrom, found.minus) == ("t1", "chr1", True)
    assert (found.exons, found.phase) == (EXONS, 1)


def test_an_exon_of_two_transcripts(tmp_path):
    (tmp_path / "genes").write_text(gff("Parent=a%2C1,b"))
    found = {transcript.name: transcript.exons for transcript in read_genes(tmp_path / "genes")}
    assert found == {"a,1": EXONS, "b": EXONS}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"#\nchr1\t0\t10\n", "line 2: not GFF, GTF or genePred"),
        (gff("t").replace("101", "1e2").encode(), "line 2: '1e2' is not a position"),
        (gff("t").replace("101", "131").encode(), "line 2: a CDS cannot run from 131 to 130"),
        (gff("t").replace("-", ".").encode(), "line 1: a CDS has the strand '.'"),
        (gff(".").encode(), "line 1: this CDS names no transcript"),
        (PREDICTION.replace("\t3\t", "\t4\t").encode(), "line 1: expected .* 4 exons"),
        (gff("t", "exon").encode(), "no coding sequence"),
        (gzip.compress(gff("t").encode())[:-9], "damaged"),
        (b"x" * 2_000_000, "characters in a line"),
    ],
    ids=range(9),
)
def test_bad_input(tmp_path, content, cause):
    (tmp_path / "genes").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_genes(tmp_path / "genes")
