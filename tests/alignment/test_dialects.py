"""What each form of MAF is read as."""

import csv

import pytest
from xopen import xopen

from tests.mafs import TREE, bases, build_hub, maf, seen, sequences
from tests.support import as_file
from trackgen import InputError

LEFT, RIGHT = "human 0 ACGT; mouse 0 ACGT", "human 10 GGCC; mouse {} GGCC"
PLAIN = maf("human 0 AC-T; mouse 5 ACGT", "human 3 GG; mouse 9 GA")
PLAIN_ROWS = {"human": "AC-TGG", "mouse": "ACGTGA"}
PAIR = "(human,mouse);"


def rows(folder, text, tree=TREE, **options):
    return seen(folder, text, tree, **options)[0]


@pytest.mark.parametrize(
    ("middle", "resumes", "expected"),
    [
        ("", 4, "------"),
        ("; e mouse.chr1 4 0 + 1000 C", 4, "------"),
        ("; e mouse.chr1 4 0 + 1000 C", 500, "------"),
        ("", 10, "~~~~~~"),
        ("; e mouse.chr1 4 6 + 1000 I", 10, "~~~~~~"),
        *((f"; e mouse.chr1 4 6 + 1000 {status}", 10, "??????") for status in "MnT"),
        ("; e mouse.chr1 4 0 + 1000 M", 4, "??????"),
        ("", 5, "~-----"),
        ("; e mouse.chr1 4 1 + 1000 I", 5, "~-----"),
        ("; s mouse.chr1 0 0 + 0 ------", 10, "??????"),
        ("; s mouse.chr1 4 0 + 1000 ......", 10, "??????"),
        ("; s mouse.chr1 4 6 + 1000 AA..AA", 10, "AANNAA"),
        ("; s mouse.chr1 4 4 + 1000 AA..AA", 8, "AA??AA"),
    ],
)
def test_a_gap_is_told_from_missing_data(tmp_path, middle, resumes, expected):
    text = maf(LEFT, "human 4 AAAAAA" + middle, RIGHT.format(resumes))
    assert rows(tmp_path, text)["mouse"] == f"ACGT{expected}GGCC"


def test_absence_between_contigs_or_at_an_end_is_no_gap(tmp_path):
    text = maf(LEFT, "human 4 AAAAAA", "human 10 GGCC; mouse.chr2 4 GGCC", "human 14 TT")
    assert rows(tmp_path, text)["mouse"] == "ACGT??????GGCC??"


def branches(built):
    with (built.folder / "branches.tsv").open() as table:
        return {row["branch"]: row for row in csv.DictReader(table, delimiter="\t")}


def everyone(start, text, species="human chimp mouse rat dog"):
    return ";".join(f"{name} {start} {text}" for name in species.split())


A, B, C = bases(60, 1), bases(30, 2), bases(60, 3)


def test_a_deletion_over_several_blocks_is_one_event(tmp_path):
    others = "human chimp rat dog"
    middle = [everyone(60 + at, B[at : at + 10], others) for at in (0, 10, 20)]
    text = maf(everyone(0, A), *middle, everyone(90, C, others) + f"; mouse 60 {C}")
    mouse = branches(build_hub(tmp_path, text))["mouse"]
    assert (mouse["deletions"], mouse["deleted_bases"]) == ("1", "30")


@pytest.mark.parametrize("absent", ["", f"; mouse 60 {'N' * 30}; rat 60 {'n' * 30}"])
def test_missing_data_is_no_deletion_and_calls_no_base(tmp_path, absent):
    text = maf(everyone(0, A), everyone(60, B, "human chimp dog") + absent, everyone(90, C))
    built = build_hub(tmp_path, text)
    assert {row["deletions"] for row in branches(built).values()} == {"0"}
    assert sequences(built)["murinae"]["chr1"].upper() == A + "N" * 30 + C
    assert sequences(built)["glires"]["chr1"].upper() == A + B + C


def test_a_jump_is_a_chain_gap_and_no_gain(tmp_path):
    text = maf(everyone(0, A), everyone(60, C, "human chimp rat dog") + f"; mouse 100 {C}")
    built = build_hub(tmp_path, text, tracks="chains")
    assert branches(built)["mouse"]["insertions"] == "0"
    with xopen(built.folder / "chains/murinaeToMouse.over.chain.gz") as chain:
        lines = [line.split() for line in chain if line[0].isdigit()]
    assert lines == [["60", "0", "40"], ["60"]]


def test_ambiguity_codes_are_partial_evidence(tmp_path):
    columns = {"human": "RN", "chimp": "SN", "mouse": "NY", "rat": "NK", "dog": "NN"}
    text = maf(";".join(f"{name} 0 {A}{codes}{C}" for name, codes in columns.items()))
    found = sequences(build_hub(tmp_path, text))
    assert (found["hominini"]["chr1"][60], found["murinae"]["chr1"][61]) == ("G", "T")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "   ").replace("\n", " \n "),
        lambda text: text.replace("##maf version=1\n", ""),
        lambda text: text.replace("a score=0", "a"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\ns mouse", "\n# a comment\ns mouse"),
        lambda text: text.replace("\n\n", "\ni mouse.chr1 C 0 C 0\nq mouse.chr1 99\nr x 1\n\n"),
        lambda text: text.replace(".chr1", "|chr1"),
        lambda text: text.replace(".chr1", ""),
        lambda text: text.replace(".chr1", ".NC_000001.11"),
        lambda text: text.replace("ACGT", "ACGU"),
        lambda text: "browser position chr1:1-5\ntrack name=x\n" + text,
        lambda text: "\ufeff" + text,
        lambda text: "\ufeff" + text.replace("##maf version=1\n", ""),
        lambda text: text + "##eof maf\n",
        str.rstrip,
    ],
)
def test_layouts_of_the_text(tmp_path, change):
    assert seen(tmp_path, change(PLAIN), PAIR) == (PLAIN_ROWS, {})


def test_minus_strand_and_the_reference_last(tmp_path):
    text = maf("s mouse.chr1 5 4 + 1000 AACR; s human.chr1 6 3 - 10 AA-G")
    assert rows(tmp_path, text) == {"human": "C-TT", "mouse": "YGTT"}
    assert sequences(build_hub(tmp_path, text))["human"] == {"chr1": "NCTTNNNNNN"}


def test_the_default_reference_is_the_first_species_of_the_first_block(tmp_path):
    text = maf("Anc0.x 0 ACGT; rat 0 ACGT; human 0 ACGT")
    assert build_hub(tmp_path, text, reference=None).index.reference == "rat"


def test_overlapping_blocks_use_each_reference_base_once(tmp_path):
    text = maf(
        "human 2 GTAC; mouse 50 CCCC", "human 0 ACGT; mouse 0 ACGA", "human 1 CG; mouse 90 TT"
    )
    expected = {"human": "ACGTAC", "mouse": "ACGACC"}
    assert seen(tmp_path, text, PAIR) == (expected, {"overlapping_bases": 4})


def test_ties_between_overlapping_blocks_do_not_go_by_order(tmp_path):
    blocks = ["human 0 ACGT; mouse.chr2 0 ACGA", "human 0 ACGT; mouse.chr3 0 TCGT"]
    assert rows(tmp_path, maf(*blocks)) == rows(tmp_path, maf(*reversed(blocks)))


def test_blocks_given_twice_are_used_once(tmp_path):
    blocks = [LEFT, "mouse 4 TT", "human 4 GG; mouse 6 GG"]
    found, skipped = seen(tmp_path, maf(*blocks, *blocks), PAIR)
    assert found == {"human": "ACGT--GG", "mouse": "ACGTTTGG"}
    assert skipped == {"overlapping_bases": 6, "repeated_blocks": 1}


def test_dots_in_genome_names(tmp_path):
    text = PLAIN.replace("human", "GCA_028858775.2").replace("mouse", "GCA_028858775.3")
    tree = "(GCA_028858775.2,GCA_028858775.3)root;"
    built = build_hub(tmp_path, text, tree, reference="GCA_028858775.2")
    assert list(sequences(built)["root"]) == ["chr1"]


def test_an_ambiguous_name_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"line 4: human.1.chr1 could belong to human or human.1"):
        rows(tmp_path, PLAIN.replace("mouse", "human.1"), "(human,human.1);")


def test_rows_that_complement_each_other_are_merged(tmp_path):
    text = maf("human 0 ACGTAC; mouse 0 ACG---; mouse.chr2 70 ---TAA")
    expected = {"human": "ACGTAC", "mouse": "ACGTAA"}
    assert seen(tmp_path, text, PAIR) == (expected, {"merged_rows": 1})


def test_rows_of_the_reference_that_complement_each_other_go_to_their_places(tmp_path):
    text = maf("human 50 ACG---; human 0 ---TAA; mouse 0 ACCTAT")
    assert rows(tmp_path, text) == {"human": "TAAACG", "mouse": "TATACC"}


@pytest.mark.parametrize("anchor", ["human 0 GG; mouse 8 GG", "human 6 GG; mouse 14 GG"])
def test_the_syntenic_copy_beats_the_most_similar(tmp_path, anchor):
    text = maf(anchor, "human 2 ACGT; mouse.chr2 0 ACGT; mouse 10 ATTT")
    found, skipped = seen(tmp_path, text, PAIR)
    assert (found["mouse"].strip("G"), skipped) == ("ATTT", {"paralogous_rows": 1})


def test_without_synteny_the_most_similar_copy_is_kept(tmp_path):
    text = maf("human 0 ACGT; mouse 10 ATTT; mouse.chr2 50 ACGA; mouse.chr3 0 TTTT")
    assert rows(tmp_path, text)["mouse"] == "ACGA"


def test_a_block_belongs_at_each_copy_of_the_reference(tmp_path):
    text = maf("human 9 ACGA; human 0 ACGT; mouse 0 ACCT")
    assert rows(tmp_path, text) == {"human": "ACGTACGA", "mouse": "ACCTACCT"}


@pytest.mark.parametrize("name", ["Anc0.x", "Anc12", "ancestral_sequences.A_1", "glires.chr1"])
@pytest.mark.parametrize("outgroup", [None, "mouse"])
def test_ancestor_rows_are_no_evidence(tmp_path, name, outgroup):
    text = PLAIN.replace("a score=0\n", f"a\ns {name} 0 4 + 9 TTTT\n", 1)
    found, skipped = seen(tmp_path, text, outgroup=outgroup)
    assert (found, skipped["ancestor_rows"]) == (PLAIN_ROWS, 1)


@pytest.mark.parametrize(
    ("header", "ancestors"),
    [
        ("# hal ((human:0.1,mouse:0.2)Anc1:0.1,dog:0.3)Anc0;", ["Anc0", "Anc1"]),
        ("# tba.v12 ((human mouse) dog) a.b.sing.maf", ["dog_human", "human_mouse"]),
        ("# roast.v3 E=human (dog(human mouse)) a.maf", ["dog_human", "human_mouse"]),
    ],
)
def test_the_tree_in_the_header(tmp_path, header, ancestors):
    text = maf(everyone(0, A, "human mouse dog")).replace("\n", f"\n{header}\n", 1)
    assert list(sequences(build_hub(tmp_path, text, None))) == ["human", *ancestors]


@pytest.mark.parametrize(
    "row", ["s mouse.chr1 4 9 + 1000 AAAAAT", "s mouse.chr1 4 6 ? 1000 AAAAAT"]
)
def test_a_row_with_a_wrong_size_or_strand_gives_bases_but_no_coordinates(tmp_path, row):
    text = maf(LEFT, f"human 4 AAAAAA; {row}", RIGHT.format(10))
    built = build_hub(tmp_path, text, PAIR, tracks="chains")
    assert built.index.skipped["rows_without_coordinates"].count == 1
    assert rows(tmp_path, text)["mouse"] == "ACGTAAAAATGGCC"
    with xopen(built.folder / "chains/human_mouseToMouse.over.chain.gz") as chain:
        assert sum(int(line.split()[0]) for line in chain if line[0].isdigit()) == 8
    with pytest.raises(InputError, match="line 8: the row's size disagrees"):
        rows(tmp_path, text, strict=True)


def test_names_that_differ_are_listed_and_can_be_renamed(tmp_path):
    text = maf("Humann 0 ACGT; mus 0 ACGA; fly 0 TTTT")
    with pytest.raises(InputError) as caught:
        rows(tmp_path, text, PAIR)
    assert "Not in the tree: Humann (did you mean human?), mus" in str(caught.value)
    assert "not seen so far: human, mouse" in str(caught.value)
    for table in ("Humann human\nmus\tmouse\nfly -", "# x\r\nHumann,human\r\n\r\nmus;mouse\nfly,-"):
        rename = as_file(tmp_path, "names", table)
        found = seen(tmp_path, text, PAIR, "Humann", rename=rename)
        assert found == ({"human": "ACGT", "mouse": "ACGA"}, {"ignored_rows": 1})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("mus", "line 1: expected the alignment's name"),
        ("\nmus mouze", r"line 2: the tree has no mouze \(did you mean mouse"),
        ("mus mouse\nmus rat", "line 2: mus already has another"),
    ],
)
def test_faults_in_a_rename_file(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, PLAIN, rename=as_file(tmp_path, "names", table))


def test_a_species_only_in_blocks_that_cannot_be_placed_is_pruned(tmp_path):
    found, skipped = seen(tmp_path, maf(LEFT, "dog 0 ACGT"), "((human,mouse),dog);")
    assert list(found) == ["human", "mouse"]
    assert skipped == {"unplaced_blocks": 1, "species_without_data": 1}
