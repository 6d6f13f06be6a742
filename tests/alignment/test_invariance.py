"""The ancestors depend on the alignment, and not on how it was written down."""

import io
import random
import sys
from contextlib import closing

import pyBigWig
import pysam
import pytest
from xopen import xopen

from tests.mafs import (
    TREE,
    Row,
    build_hub,
    contents,
    cut_up,
    format_maf,
    maf,
    random_alignment,
    scramble,
    seen,
)
from tests.support import as_file, read
from trackgen.alignment import tidy
from trackgen.formats import maf_stream


def result(folder, text, tracks="fasta,confidence,indels,chains", **options):
    hub = build_hub(folder, text, tracks=tracks, **options).folder
    return {
        name: features(hub / name) if name.endswith((".bw", ".bb")) else data
        for name, data in contents(hub).items()
        if not name.endswith((".json", ".html", ".txt"))
    }


def features(path):
    with closing(pyBigWig.open(str(path))) as track:
        get = track.values if track.isBigWig() else track.entries
        return {contig: str(get(contig, 0, size)) for contig, size in track.chroms().items()}


@pytest.fixture(scope="module")
def blocks():
    return random_alignment(0)


@pytest.fixture(scope="module")
def expected(blocks, tmp_path_factory):
    return result(tmp_path_factory.mktemp("whole"), format_maf(blocks))


@pytest.mark.parametrize("seed", range(40))
def test_columns_survive_any_cutting_order_and_strand(tmp_path, seed):
    rng, blocks = random.Random(seed), random_alignment(seed)
    parts = cut_up(blocks, rng, every=rng.choice([2, 12, 50]))
    found, skipped = seen(tmp_path, format_maf(scramble(parts, rng)))
    species = [row.name.split(".")[0] for row in blocks[0]]
    assert found == {name: "".join(b[i].text for b in blocks) for i, name in enumerate(species)}
    assert not skipped


@pytest.mark.parametrize("seed", range(3))
def test_blocks_cut_scrambled_and_split_into_files(tmp_path, blocks, expected, seed):
    rng = random.Random(seed)
    parts = scramble(cut_up(blocks, rng), rng)
    assert any(all(not row.name.startswith("human") for row in part) for part in parts)
    paths = [
        as_file(tmp_path, f"{i}.maf", format_maf(parts[i :: seed + 1])) for i in range(seed + 1)
    ]
    assert result(tmp_path, paths, threads=seed + 1) == expected


@pytest.mark.parametrize("width", [37, 500])
def test_shard_width(tmp_path, blocks, expected, width):
    found = result(tmp_path, format_maf(blocks), shard_width=width)
    assert "root/root.fa" in found
    assert found == expected


def test_wide_blocks_read_in_small_chunks(tmp_path, blocks, expected, monkeypatch):
    monkeypatch.setattr(tidy, "MAX_WIDTH", 5)
    monkeypatch.setattr(maf_stream, "CHUNK", 101)
    assert result(tmp_path, format_maf(scramble(blocks, random.Random(1)))) == expected


@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "zst", "bgzf"])
@pytest.mark.parametrize("piped", [False, True])
def test_compression_is_known_by_content(tmp_path, blocks, form, piped, monkeypatch):
    path, text = tmp_path / "packed", format_maf(blocks)
    out = pysam.BGZFile(str(path), "wb") if form == "bgzf" else xopen(path, "wb", 1, 0, format=form)
    with out:
        out.write(text.encode())
    if piped:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert seen(tmp_path, maf_stream.STDIN if piped else path) == seen(tmp_path, text)


def test_a_block_without_the_reference_is_turned_to_fit(tmp_path):
    loose = [Row("mouse.chr1", 2, "+", 1000, "AAC").flipped()]
    text = maf("human 0 GG; mouse 0 GG", "human 2 TT; mouse 5 TT") + format_maf([loose])
    assert seen(tmp_path, text)[0] == {"human": "GG---TT", "mouse": "GGAACTT"}


def test_blocks_without_the_reference_extend_a_contig_and_place_each_other(tmp_path):
    text = maf("dog 2 TT", "mouse 7 CC; dog 0 CC", "mouse 3 AA", "human 0 GG; mouse 5 GG")
    assert seen(tmp_path, text)[0] == {"human": "??GG????", "mouse": "AAGGCC??", "dog": "????CCTT"}


def test_a_block_between_two_contigs_joins_the_nearer(tmp_path):
    text = maf("human 0 GG; mouse 0 GG", "mouse 90 AC", "human.chr2 0 TT; mouse 92 TT")
    alignment = read(tmp_path, text, TREE)
    assert alignment.order.scaffolds.tolist() == [0, 1, 1]
    assert seen(tmp_path, text)[0]["mouse"] == "GGACTT"


def test_contigs_are_numbered_alike_whichever_block_comes_first(tmp_path, blocks):
    forward, backward = (
        read(tmp_path / name, format_maf(some), TREE)
        for name, some in (("a", blocks), ("b", blocks[::-1]))
    )
    assert forward.sources.contigs == backward.sources.contigs
    assert (forward.order.blocks["source"] == backward.order.blocks["source"]).all()
