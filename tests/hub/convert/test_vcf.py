import gzip
import random
import subprocess
from itertools import pairwise
from pathlib import Path

import pysam
import pytest
from pysam import bcftools

import trackgen
from tests.hub.convert.truth import Truth, reverse_complement
from tests.hub.hubs import COMMAND

HEADER = (
    "##fileformat=VCFv4.2\n##contig=<ID=chr1>\n##contig=<ID=chrUn>\n"
    '##INFO=<ID=AA,Number=A,Type=Integer,Description="Old">\n'
    '##INFO=<ID=AAF,Number=1,Type=Float,Description="Kept">\n'
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tone\n"
)
# Stretches of an alignment: the reference's, that of chimp, gorilla and orang, and the outgroup's.
# The aligner has put each gap at the right of its repeat.
CASES = {
    "same": ("GTC",) * 3,
    "snp": ("GTC", "GAC", "GAC"),
    "lost": ("GCACACA--T", "GCACACACAT", "GCACACACAT"),
    "gained": ("GAAAAT", "GAAA-T", "GAAA-T"),
    "repeat": ("CTTTTG",) * 3,
    "rooted": ("GATCG", "GATCG", "G---G"),
    "long": ("T------------T", "TGACCGTAGCAGCT", "TGACCGTAGCAGCT"),
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The hub, and where each case starts. The last 20 bases of the reference are unaligned."""
    rng, folder = random.Random(1), tmp_path_factory.mktemp("made")
    rows, places = ["", "", ""], {}
    for name, texts in [*CASES.items(), ("end", [""] * 3)]:
        spacer = "".join(rng.choices("ACGT", k=300))
        places[name] = len(rows[0].replace("-", "")) + len(spacer) + 1
        rows = [row + spacer + text for row, text in zip(rows, texts, strict=True)]
    species = {"human": 0, "chimp": 1, "gorilla": 1, "orang": 1, "macaque": 2}
    lines = [
        f"s {name}.chr1 0 {size} + {size + 20} {rows[row]}\n"
        for name, row in species.items()
        for size in [len(rows[row].replace("-", ""))]
    ]
    (folder / "in.maf").write_text("a\n" + "".join(lines))
    (folder / "in.nwk").write_text("((((human,chimp)pan,gorilla),orang),macaque)root;")
    trackgen.build(folder / "in.maf", folder / "hub", tree=folder / "in.nwk", threads=1)
    return folder / "hub", places


def line(position, ref, alt, info=".", contig="chr1"):
    return f"{contig}\t{position}\t.\t{ref}\t{alt}\t12345.678\tPASS\t{info}\tGT\t0|1\n"


def polarised(hub, folder, text, ancestor="pan", name="in.vcf", output="out.vcf", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    trackgen.convert(
        hub, folder / output, to="vcf", vcf=folder / name, ancestor=ancestor, **options
    )
    return folder / output


def infos(path):
    rows = [row.split("\t") for row in path.read_text().splitlines() if not row.startswith("#")]
    return [dict(field.partition("=")[::2] for field in row[7].split(";")) for row in rows]


EXPECTED = [
    ("snp", 1, "T", "A", "A"),
    ("snp", 1, "t", "c,G,*", "A"),  # a third allele
    ("snp", 0, "GTC", "CAG", "GAC"),
    ("same", 1, "T", ".", "T"),
    ("same", 1, "T", "C,<NON_REF>", "T"),
    ("same", 1, "T", "<DEL>", "."),
    ("same", 1, "T", "T[chr1:5[", "."),
    ("same", 0, "GT", "G", "GT"),
    ("same", 0, "G", "GAA", "G"),
    ("lost", 0, "G", "GCA", "GCA"),  # left-aligned, as callers write it
    ("lost", 3, "C", "CAC", "CAC"),
    ("lost", 6, "A", "ACA", "ACA"),
    ("lost", 0, "GCA", "G,GCACACA,GCACA", "GCACA"),
    ("lost", 0, "GCA", "G", "."),  # the ancestor had neither
    ("lost", 6, "A", "AGG", "."),
    ("gained", 0, "GA", "G", "G"),
    ("gained", 0, "GA", "GAA,G,CA", "G"),
    ("gained", 0, "G", "GA", "."),
    ("gained", 4, "A", "C", "."),  # a base that the ancestor lacked
    ("repeat", 0, "CT", "C,CTT", "CT"),
    ("rooted", 0, "GATC", "G", "GATC"),
    ("long", 0, "T", "TGACCGTTGCAGC", "TGACCGTTGCAGC"),  # one substitution in twelve
    ("end", 5, "A", "C", "."),
    ("end", 5, "AC", "A", "."),
]


def cases(places, **options):
    return "".join(line(places[c] + at, ref, alt, **options) for c, at, ref, alt, _ in EXPECTED)


@pytest.mark.parametrize("contig", ["chr1", "1"])
def test_each_kind_of_variant(made, tmp_path, contig):
    found = infos(polarised(made[0], tmp_path, HEADER + cases(made[1], contig=contig)))
    assert [(*case[:4], info["AA"]) for case, info in zip(EXPECTED, found, strict=True)] == EXPECTED
    assert all(("AA_CONF" in info) == (info["AA"] != ".") for info in found)


def test_an_indel_next_to_the_root_is_not_settled_there(made, tmp_path):
    text = line(made[1]["rooted"], "GATC", "G") + line(made[1]["lost"], "G", "GCA")
    found = infos(polarised(made[0], tmp_path, HEADER + text, "root"))
    assert [info["AA"] for info in found] == [".", "GCA"]


def test_shuffled_sites_across_inversions(toy_hub, truth, tmp_path):
    sites = [(c, n, at) for c in truth.reference.contigs for n, at in enumerate(truth.positions(c))]
    sites = random.Random(1).sample(sites, 2000)
    text = "".join(line(n + 1, truth.reference_genome[at], "A", contig=c) for c, n, at in sites)
    found = infos(polarised(toy_hub, tmp_path, HEADER + text, truth.name, min_confidence=12))
    assert found == [
        {"AA": base, "AA_CONF": str(truth.phred[truth.match[at][0]])}
        if (base := truth.character(at, 12)) in "ACGT"
        else {"AA": "."}
        for _, _, at in sites
    ]


def test_true_indels_on_both_strands(toy_hub, toy, tmp_path):
    truth, text, expected = Truth(toy, "young"), "", []
    matches = sorted(truth.match.items())
    for (start, (low, reverse)), (end, (high, _)) in pairwise(matches):
        own = truth.genome[min(low, high) : max(low, high) + 1]
        ref = truth.reference_genome[start:end].upper()
        alt = ref[0] + (reverse_complement(own) if reverse else own)[1:-1].upper()
        contig, position = truth.reference.local(start)
        if len(ref) != len(alt) and len(ref + alt) < 30 and "N" not in ref + alt:
            text += line(position + 1, ref, alt, contig=truth.reference.contigs[contig])
            expected.append((alt, reverse))
    found = infos(polarised(toy_hub, tmp_path, HEADER + text, "young"))
    called = [(info["AA"], *true) for info, true in zip(found, expected, strict=True)]
    called = [each for each in called if each[0] != "."]
    assert all(allele == alt for allele, alt, _ in called)
    assert len(called) > len(expected) / 3  # in the toy, many gaps are missing data, or beside N
    assert {reverse for _, _, reverse in called} == {True, False}


def test_every_other_byte_is_kept(made, tmp_path):
    hub, places = made
    rows = [
        (line(places["snp"] + 1, "T", "A", "AA=7;AAF=0.123456789;DB"), "AAF=0.123456789;DB;AA=A"),
        (line(places["end"] + 5, "A", "C", "X=é;AA_CONF=3"), "X=é;AA=."),
        (line(0, "N", "<TEL>"), "AA=."),
        (line(9, "A", "C", contig="chrUn"), "AA=."),
    ]
    text = "\ufeff" + (HEADER + "".join(row for row, _ in rows)).replace("\n", " \r\n") + " \r\n"
    output = polarised(hub, tmp_path, gzip.compress(text.encode()), output="out.vcf.gz")
    found = gzip.decompress(output.read_bytes()).decode().splitlines(keepends=True)
    ours = ("##INFO=<ID=AA,", "##INFO=<ID=AA_CONF,")
    header = [row for row in HEADER.splitlines(keepends=True) if not row.startswith(ours)]
    assert [row for row in found[:-4] if not row.startswith(ours)] == header
    assert len(found) == len(header) + 2 + len(rows)
    for row, (given, info) in zip(found[-4:], rows, strict=True):
        fields = row.split("\t")
        assert fields.pop(7).split(";AA_CONF=")[0] == info
        assert fields == given.split("\t")[:7] + given.split("\t")[8:]
    assert "AA_CONF" not in found[-3]
    pysam.tabix_index(
        str(polarised(hub, tmp_path, HEADER + rows[0][0], output="i.gz")), preset="vcf"
    )


def as_bcf(vcf):
    bcftools.view("--no-version", "-Ob", "-o", f"{vcf}.bcf", str(vcf), catch_stdout=False)
    return Path(f"{vcf}.bcf").read_bytes()


@pytest.mark.parametrize("old", ["", "AA=7;"])
def test_bcf_gives_the_same_as_text(made, tmp_path, monkeypatch, old):
    monkeypatch.setattr("trackgen.formats.bcf.BATCH", 50)
    hub, places = made
    header = HEADER if old else HEADER.replace("ID=AA,", "ID=OTHER,")
    plain = polarised(hub, tmp_path, header + cases(places, info=f"{old}AAF=0.123456789"))
    bcf = as_bcf(tmp_path / "in.vcf")
    outputs = [
        polarised(hub, tmp_path, bcf, name="misnamed.vcf", output="a.bcf"),
        polarised(hub, tmp_path, (tmp_path / "in.vcf").read_bytes(), output="b.bcf"),
        polarised(hub, tmp_path, (tmp_path / "a.bcf").read_bytes(), output="again.bcf"),
    ]

    def read(path):
        with pysam.VariantFile(path) as file:
            return [(str(record), record.qual, record.info["AAF"]) for record in file]

    assert [read(path) for path in outputs] == [read(plain)] * 3
    assert infos(polarised(hub, tmp_path, bcf, output="none.vcf", region="1:1-2")) == []
    with pytest.raises(trackgen.InputError, match="record 24: it is damaged or cut short"):
        polarised(hub, tmp_path, gzip.decompress(bcf)[:-3], output="short.bcf")


def test_bcf_from_a_pipe(made, tmp_path):
    (tmp_path / "in.vcf").write_text(HEADER + cases(made[1]))
    command = [*COMMAND, "convert", made[0], "--ancestor", "pan", "--to", "vcf", "--vcf", "-"]
    done = subprocess.run(command, input=as_bcf(tmp_path / "in.vcf"), capture_output=True)
    (tmp_path / "out").write_bytes(done.stdout)
    assert [info["AA"] for info in infos(tmp_path / "out")] == [case[-1] for case in EXPECTED]
    assert done.stderr == b"16 of 24 records have an ancestral allele.\n"


def test_a_region_keeps_the_records_that_overlap_it(made, tmp_path):
    hub, places = made
    region = f"1:{places['snp'] + 2}-{places['lost']}"
    found = infos(polarised(hub, tmp_path, HEADER + cases(places), region=region))
    assert [info["AA"] for info in found] == ["GAC", "GCA", "GCACA", "."]


@pytest.mark.parametrize(
    "text, output, message",
    [
        (HEADER + line(302, "T", "A") + line(301, "GA", "G"), "o", "line 9: REF is GA .* has GT"),
        (HEADER + line(302, "C", "A"), "o.bcf", "line 8: REF is C at chr1:302, but human has T"),
        (HEADER + line(9999, "A", "C"), "o", "line 8: .* bases there"),
        (HEADER + line(1, "A", "C", contig="NC_1"), "o", "it names NC_1, and the hub has chr1"),
        (HEADER + line("3e2", "A", "C"), "o", "line 8: POS"),
        (HEADER + line(302, "T", "A").replace("\t", " "), "o", "line 8: expected at least eight"),
        (HEADER + line(302, "T", "A", "NEW=1"), "o.bcf", "every contig and field declared"),
        (line(302, "T", "A"), "o", "line 1: expected a VCF header"),
        ("", "o", "line 1: expected a VCF header"),
        (gzip.compress(HEADER.encode())[:-20], "o", "damaged"),
        (b"BCF\2\2junk", "o", "damaged"),
    ],
    ids=range(11),
)
def test_bad_input_is_named_and_leaves_nothing(made, tmp_path, text, output, message):
    with pytest.raises(trackgen.InputError, match=message):
        polarised(made[0], tmp_path, text, output=output)
    assert [path.name for path in tmp_path.iterdir()] == ["in.vcf"]
