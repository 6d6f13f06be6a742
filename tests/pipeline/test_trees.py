"""Trees and models as people have them, and the model that a hub hands on to PHAST."""

import subprocess

import numpy as np
import pytest

from tests.mafs import TREE, build_hub, format_maf, random_alignment, sequences
from tests.programs import needs
from tests.support import as_file, read
from trackgen import InputError
from trackgen.pipeline.model_file import read_model
from trackgen.trees import format_tree, parse_tree, read_tree

MAF = format_maf(random_alignment(0, contigs=1))
MOD = """ALPHABET: A C G T
ORDER: 0
SUBST_MOD: HKY85
TRAINING_LNL: -1.5
BACKGROUND: 0.25 0.25 0.25 0.25
RATE_MAT:
  -1.0 0.25 0.5 0.25
  0.25 -1.0 0.25 0.5
  0.5 0.25 -1.0 0.25
  0.25 0.5 0.25 -1.0
TREE: (((human:0.01,chimp:0.02):0.03,(mouse:0.04,rat:0.05):0.06):0.07,dog:0.08);
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a,b,c,d),e)", "((a,b,c,d)a_b,e)a_e;"),
        ("((((a:1):2,b:0)x:1)y:1,c:1e-2):5;", "((a:3,b:0)x:2,c:0.01)a_c;"),
        ("\ufeff[&R] (\r\n a : 1 [note],\r\n b\r\n) ;\r\n", "(a:1,b)a_b;"),
        ("('a (1)',\"b;c\",'it''s',d e)r;", "('a (1)','b;c','it''s','d e')r;"),
        ("(((a,b)100,c)0.95:2,(1,2)80/99)100;", "(((a,b)a_b,c)a_c:2,(1,2)1_2)1_a;"),
        ("((a,b),a_b);", "((a,b)a_b_anc,a_b)a_a_b;"),
    ],
)
def test_forms_of_newick(tmp_path, text, expected):
    assert format_tree(read_tree(as_file(tmp_path, "tree", text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),\nc", "line 2: the tree ends before"),
        ("(a,b));", "line 1: unexpected '\\)'"),
        ("(a,\nb:x);", "line 2: 'x' is not a branch length"),
        ("(a,b:nan);", "is not a branch length"),
        ("(a,'b);", "unmatched '"),
        ("(a,,b);", "a leaf of the tree has no name"),
        ("(a,\n(b,a));", "line 2: the tree uses the name 'a' twice"),
        ("(a,b);\n(a,b);", "line 2: .* one tree only"),
        ("(a,'b\nc');", "control character"),
        ("#NEXUS\nbegin trees;", "NEXUS file: export"),
        ("", "at least two species"),
        (f"(a,{'b' * 256});", "over the limit of 255"),
        ("(" * 10_001, "over the limit of 10,000"),
        ("(" + ",".join(map(str, range(10_001))) + ")", "over the limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_malformed_trees_give_no_hub(tmp_path, text, message):
    with pytest.raises(InputError, match=f"in.nwk.*{message}"):
        build_hub(tmp_path, MAF, text)
    assert not (tmp_path / "hub").exists()


def test_a_ladder_of_the_greatest_size_is_read_and_pruned(tmp_path):
    tree = "(" * 9995 + TREE[:-1] + "".join(f",s{number})" for number in range(9995))
    assert format_tree(read(tmp_path, MAF, tree).tree) == TREE


@pytest.mark.parametrize("length", [":0", ":6.5e7", ":-1"])
def test_given_lengths_do_not_matter(tmp_path, length):
    measured = TREE.replace(",", f"{length},").replace(")", f"{length})")
    built, expected = build_hub(tmp_path, MAF, measured), build_hub(tmp_path, MAF, output="bare")
    assert (built.index.tree, sequences(built)) == (expected.index.tree, sequences(expected))


def test_ancestors_keep_their_names_whichever_species_have_data(tmp_path):
    built = build_hub(tmp_path, MAF, "((((human,chimp),baboon),((rat,mouse),beaver)),(dog,cat));")
    ancestors = ["baboon_cat", "baboon_beaver", "mouse_rat", "chimp_human"]
    assert list(sequences(built)) == ["human", *ancestors]
    assert built.notes == ["Left out of the tree, having no data: baboon, beaver, cat."]


@pytest.mark.parametrize(
    ("outgroup", "expected"),
    [
        ("dog", "(((human,chimp)h,(mouse,rat)m)chimp_mouse,dog)chimp_dog;"),
        ("dog+mouse+rat", "((human,chimp)h,((mouse,rat)m,dog)dog_mouse)chimp_dog;"),
    ],
)
def test_a_three_way_root(tmp_path, outgroup, expected):
    tree = "((human,chimp)h,(mouse,rat)m,dog);"
    assert "--outgroup" in build_hub(tmp_path, MAF, tree).notes[0]
    assert format_tree(read(tmp_path, MAF, tree, outgroup=outgroup).tree) == expected


@pytest.mark.parametrize("name", ["JC69", "F81", "HKY85", "REV", "SSREV", "UNREST"])
def test_kinds_of_model(tmp_path, name):
    text = MOD.replace("HKY85", f"{name}\nNRATECATS: 4\nALPHA: 0.5").replace("\n", " \r\n")
    text = text.replace("-1.0 0.25 0.5", "-1.1 0.35 0.5")
    built = build_hub(tmp_path, MAF, None, model=as_file(tmp_path, "in.mod", text))
    tree, model = read_model(built.folder / "model.mod")
    assert (model.name, model.categories, model.alpha) == (name, 4, 0.5)
    assert (model.rates[0, 1], model.rates[1, 0]) == (0.35, 0.25)
    assert tree.lengths.tolist() == [0.01, 0.02, 0.04, 0.05, 0.08, 0.03, 0.06, 0.07, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("A C G T", "A C G T -", "line 1: the ALPHABET .* gaps"),
        ("ORDER: 0", "ORDER: 2", "line 2: a model of ORDER above 0"),
        ("HKY85", "U3S", "line 3: SUBST_MOD must be"),
        ("0.25 0.25 0.25 0.25", "0.5 0.5 0.5 0.5", "line 5: .* sum to 1"),
        ("0.25 -1.0\n", "", "no TREE line|line 6: RATE_MAT needs 16"),
        ("dog:0.08", "dog:9e7", "line 11: .* substitutions per site"),
        ("dog:0.08", "dog", "line 11: .* needs every branch length"),
        ("dog", "wolf", "the model's tree lacks dog"),
        ("chimp:0.02):0.03,(mouse", "mouse:0.02):0.03,(chimp", "another shape"),
    ],
)
def test_models_that_cannot_be_used(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"in.mod.*({message})"):
        read(tmp_path, MAF, TREE, model=as_file(tmp_path, "in.mod", MOD.replace(old, new)))


def test_a_model_rooted_elsewhere_gives_its_lengths(tmp_path):
    tree = "((human,chimp)h,((mouse,rat)m,dog)x)r;"
    found = read(tmp_path, MAF, tree, model=as_file(tmp_path, "in.mod", MOD)).tree
    expected = "((human:0.01,chimp:0.02)h:0.015,((mouse:0.04,rat:0.05)m:0.06,dog:0.15)x:0.015)r;"
    assert format_tree(found) == expected


@needs("phyloFit")
def test_phast_reads_the_model_of_an_awkward_tree_and_so_do_we(tmp_path):
    tree = "((human,'a chimp','mouse(B6)',rat)'the #1, a/b',dog)'r:t';"
    text = MAF.replace("chimp", "a_chimp").replace("mouse", "mouse(B6)")
    built = build_hub(tmp_path, text, tree)
    model = built.folder / "model.mod"
    again = read(tmp_path, text, tree, model=model).tree
    assert np.allclose(again.lengths, parse_tree(built.index.tree).lengths, rtol=1e-4)
    assert len(read_model(model)[0].ancestors) == 2

    plain = as_file(tmp_path, "phast.maf", text.replace("mouse(B6)", "mouse_B6_"))
    command = ["phyloFit", "--init-model", model, "--lnl", "-i", "MAF", "-o", tmp_path / "p", plain]
    subprocess.run(command, check=True, capture_output=True)
    assert read_model(tmp_path / "p.mod")[0].n_leaves == 5
