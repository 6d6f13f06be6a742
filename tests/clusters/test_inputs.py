import gzip

import pytest

from trackgen.errors import InputError
from trackgen.pipeline.cluster.inputs import fit_tree, read_loci
from trackgen.trees import parse_tree


def read(tmp_path, content, name="x.fa"):
    (tmp_path / name).write_bytes(content)
    loci = read_loci([tmp_path / name], None)
    return loci.regions[0].label, loci.sequences.letters.tobytes().decode()[:-1]


@pytest.mark.parametrize(
    ("content", "label", "letters"),
    [
        (b">locus one\nAACG\nTn\n", "locus:1-6", "AACGTn"),
        (b"\xef\xbb\xbf>chr1:11-16\r\nAAC GTN\r\n\r\n", "chr1:11-16", "AACGTN"),
        (b">chr1:10-16\naacgtn", "chr1:11-16", "AACGTN"),
        (b">chr1:1,011-1,016/rc\nAACGTN\n", "chr1:1011-1016", "NACGTT"),
        (b">hg38_dna range=chr1:11-16 5'pad=0 strand=-\nAACGTN\n", "chr1:11-16", "NACGTT"),
    ],
)
def test_fasta_as_tools_write_it(tmp_path, content, label, letters):
    assert read(tmp_path, content) == (label, letters)
    assert read(tmp_path, gzip.compress(content), "x.fa.gz") == (label, letters)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.fa", b"", "no sequence"),
        ("x.fa", b">a\nACGT\n>b\nACGT\n", "several sequences"),
        ("x.fa", b">a\nACGT\nAC-T\n", "line 3: '-' is not a DNA letter"),
        ("x.fa", b">a\nNNNN\n", "no base but N"),
        ("x.fa", b">chr1:1-100\nACGT\n", "does not fit"),
        ("x.fa.gz", gzip.compress(b">a\nACGT\n")[:-6], "cut off"),
        ("x.maf", b"##maf version=1\n", "no alignment blocks"),
        ("x.maf", b"a\ns x.a 0 2 + 9 AC\ns x.b 0 2 + 9 AC\n", "several sequences"),
        ("x.maf", b"a\ns x.a 0 2 + 9 AC\ns y.b 0 3 + 9 AC\n", "line 3"),
    ],
)
def test_bad_input_is_refused_by_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_of_a_chromosome_in_a_maf_only_the_aligned_part_is_kept(tmp_path):
    maf = b"a\ns x.chr1 500 2 + 90000000 AC\ns x.chr1 89999495 2 - 90000000 AC\n"
    assert read(tmp_path, maf, "x.maf") == ("chr1:501-505", "ACXGT")


def test_the_tree_is_pruned_and_must_have_every_species(tmp_path):
    tree = parse_tree("((a_b,c),d);")
    assert fit_tree(tree, tmp_path, ["a b", "d"]).names[:2] == ("a b", "d")
    with pytest.raises(InputError, match="no leaf for e"):
        fit_tree(tree, tmp_path, ["c", "e"])
