import pytest
from Bio.Seq import reverse_complement

from trackgen.formats.genes import Transcript
from trackgen.simulate.scoring.coding import Frames, Row, find_damage

# Two exons around a lower-case intron that splits a codon. The gaps leave room for insertions.
GENE = "ATG TAC --- CTA AAA Tgtagtaag GG CCC GAC TAA"


def damage(ancestor, species=GENE, minus=False, cuts=(), phase=0):
    texts = {"ref": GENE, "other": species, "anc": ancestor}
    texts = {name: text.replace(" ", "") for name, text in texts.items()}
    exons = [(phase and 3 - phase, 13, phase), (21, 32, 0)]
    if minus:
        texts = {name: reverse_complement(text) for name, text in texts.items()}
        exons = [(32 - end, 32 - start, skip) for start, end, skip in reversed(exons)]
    blocks = [
        [
            Row(name, "c", len(text[:start].replace("-", "")), "+", text[start:end])
            for name, text in texts.items()
            if text[start:end].strip("-")
        ]
        for start, end in zip([0, *cuts], [*cuts, 35], strict=True)
    ]
    twice = [Transcript(name, "c", minus, exons) for name in ("one", "its twin")]
    transcripts, exons = find_damage(Frames(twice), blocks, {"anc"})
    assert (transcripts.aligned, exons.aligned) == (2, 2)
    return transcripts.ancestors["anc"], exons.ancestors["anc"]


@pytest.mark.parametrize("cuts", [(), (4, 10, 13, 22, 31)])
@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize(
    ("ancestor", "expected"),
    [
        (GENE, (7, 0, 0)),
        ("ATG TAG --- CTA AAA Tgtagtaag GG CCC GAC TAA", (7, 1, 0)),
        ("ATG TAC --- CTA AAA Tgtagtaag GA CCC GAC TAA", (7, 1, 0)),
        ("ATG TAC TGA CTA AAA Tgtagtaag GG CCC GAC TAA", (8, 1, 0)),
        ("ATG TAC --- --- AAA Tgta-taag GG CCC GAC TAA", (6, 0, 0)),
        ("ATG TAC --- -TA AAA Tgtagtaag GG CCC GAC TAA", (6, 0, 1)),
        ("ATG TAC CC- CTA AAA Tgtagtaag GG C-C GAC TAA", (6, 0, 2)),
        ("ATG TA- --- --A AAA Tgtagtaag GG CCC GAC TAA", (6, 1, 0)),
        ("ATG NNN --- NTA AAA Tgtagtaag GG CCC GAC TAA", (5, 0, 0)),
    ],
)
def test_damage(ancestor, expected, minus, cuts):
    assert damage(ancestor, minus=minus, cuts=cuts) == (expected, expected)


@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize("phase", [1, 2])
def test_a_gene_that_starts_within_a_codon(minus, phase):
    assert damage(GENE.replace("TAC", "TAG"), minus=minus, phase=phase) == ((6, 1, 0), (6, 1, 0))


@pytest.mark.parametrize("codon", ["TAG", "T-C"])
def test_of_a_gene_broken_in_a_species_only_the_other_exon_counts(codon):
    broken = GENE.replace("TAC", codon)
    assert damage(broken.replace("GAC", "TGA"), species=broken) == ((0, 0, 0), (2, 1, 0))
