"""Users' names stay text, and stay distinct, all the way to the hub."""

import csv
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.mafs import build_hub, contents, format_maf, random_alignment, sequences
from trackgen import check_hub
from trackgen.names import safe_names
from trackgen.trees import read_tree

SPECIES = {
    "human": "../<b>H.s",
    "chimp": 'a"b&{{x}}',
    "mouse": "\u9f20",
    "rat": "\u72ac",
    "dog": "A dog",
}
ANCESTORS = ["<script>alert(1)</script>", "a dog", "../..", "chains"]
CONTIGS = {"chr1": "../<i>'\";x", "chr2": "\u67d3:1-2,%s{}"}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("aA_2 ./\u9f20", min_size=1, max_size=4), unique=True))
def test_safe_names_are_identifiers_that_differ_in_more_than_case(names):
    safe = safe_names(names)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) for name in safe)
    assert len({name.lower() for name in safe}) == len(names)
    assert safe_names(names[::-1]) == safe[::-1]


def test_awkward_names(tmp_path):
    plain = text = format_maf(random_alignment(0))
    for old, new in (SPECIES | CONTIGS).items():
        text = text.replace(old, new.replace(" ", "_"))
    names = [*SPECIES.values(), *ANCESTORS]
    tree = "((({0},{1}){5},({2},{3}){6}){7},{4}){8};".format(*(f"'{name}'" for name in names))
    built = build_hub(tmp_path / "a/b", text, tree, reference=names[0], tracks=None)

    assert check_hub(built.folder) == []
    assert {path.split("/")[2] for path in contents(tmp_path)} == {"hub", "in.maf", "in.nwk"}
    assert read_tree(built.folder / "tree.nwk").names == tuple(names)
    expected = sequences(build_hub(tmp_path, plain))["hominini"]
    assert sequences(built)[names[5]] == {CONTIGS[name]: expected[name] for name in expected}
    with (built.folder / "branches.tsv").open() as table:
        assert {row["branch"] for row in csv.DictReader(table, delimiter="\t")} == set(names[:-1])
    files = contents(built.folder)
    assert len({path.lower() for path in files}) == len(files)
    for path, data in files.items():
        assert re.fullmatch(r"\w[\w.]*(/\w[\w.]*)*", path, re.ASCII)
        if path.endswith((".html", ".txt")):
            assert not re.search(rb"<script>alert|<b>H|<i>'", data), path


def test_chain_files_whose_names_would_run_together(tmp_path):
    text = format_maf(random_alignment(0)).replace("chimp", "BToC").replace("mouse", "C")
    tree = "(((human,BToC)a,(C,rat)aToB)x,dog)y;"
    built = build_hub(tmp_path, text, tree, tracks="chains")
    paths = [file.path.lower() for file in built.index.files]
    assert len(set(paths)) == len(paths)
    assert check_hub(built.folder) == []
