"""Regions, with an index and without."""

import gzip
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pysam
import pytest

import trackgen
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
from trackgen import InputError
from trackgen.formats import maf_index
from trackgen.pipeline.options import Report

SMALL = maf(
    "human 0 ACGT; mouse 0 ACGT", "human 4 GG-CC; mouse 4 GATCC", "human.chr2 0 TT; rat 0 TA"
)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(maf_index, "PAGE", 1000)
    monkeypatch.setattr(maf_index, "NEAR", 5)


def tangled(seed):
    """With blocks that lack the reference, paralogs, ancestors and a species on one contig."""
    rng = random.Random(seed)
    parts = cut_up(random_alignment(seed, contigs=3, width=3000), rng)
    parts = [[r for r in part if r.name != "dog.chr2"] for part in parts]
    for part in rng.sample([part for part in parts if part], 60):
        name = rng.choice(["Anc0.x", "mouse.chrUn", "human.chrUn"])
        part.append(Row(name, rng.randrange(9000), "+", 10_000, part[0].text))
    return format_maf(scramble(parts, rng) if seed % 2 else parts)


def write(folder, text, packed):
    path = as_file(folder, "in.maf", text)
    if packed:
        pysam.tabix_compress(str(path), f"{path}.gz")
    return folder / "in.maf.gz" if packed else path


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("chr1:3-5", "GTG"),
        ("chr1:3-6", "GTGAT"),  # an insertion goes with the base before it
        (" chr1 : 0,003-0,007 ", "GTGATC"),
        ("chr1:5", "G"),
        ("chr1:7-9,999,999,999", "CC"),
        ("chr1", "ACGTGATCC"),
    ],
)
def test_regions_count_from_one(tmp_path, region, expected):
    assert seen(tmp_path, SMALL, region=region)[0]["mouse"] == expected


def test_a_contig_whose_name_looks_like_a_range(tmp_path):
    text = SMALL.replace("human.chr1", "human.chr16:101-200")
    assert seen(tmp_path, text, region="chr16:101-200")[0]["mouse"] == "ACGTGATCC"


def test_a_bed_file_counts_from_zero_and_says_what_it_missed(tmp_path):
    bed = "track name=x\r\nchr1\t6\t8\tgene a\r\n# c\nchr1 0 1\nchr1 1 2\nchr9 0 5\n"
    (path := tmp_path / "r.bed.gz").write_bytes(gzip.compress(bed.encode()))
    assert seen(tmp_path, SMALL, region=str(path))[0]["mouse"] == "ACCC"
    assert "The region has no alignment on chr9." in build_hub(tmp_path, SMALL, region=path).notes


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("region", "message"),
    [
        ("chr1:9-3", "the end is before the start"),
        ("1:1-5", "no block has human in 1:1-5. Its contigs are chr1, chr2"),
        ("none.bed", "there is no file none.bed"),
    ],
)
def test_bad_regions(tmp_path, region, message, indexed):
    path = as_file(tmp_path, "in.maf", SMALL)
    if indexed:
        trackgen.index(path)
    with pytest.raises(InputError, match=message):
        seen(tmp_path, path, region=region)


def test_a_region_keeps_the_blocks_without_the_reference_that_it_encloses(tmp_path):
    rng, [block] = random.Random(0), random_alignment(3, contigs=1)
    path = as_file(tmp_path, "in.maf", format_maf(scramble(cut_up([block], rng, 3), rng)))
    trackgen.index(path)
    columns = [at for at, letter in enumerate(block[0].text) if letter != "-"]
    start, end = columns[5], columns[-5]
    found = seen(tmp_path, path, region=f"chr1:{7 + 6}-{7 + len(columns) - 5}")[0]
    assert found == {row.name.split(".")[0]: row.text[start:end] for row in block}


@pytest.mark.parametrize("seed", range(4))
def test_an_index_changes_nothing_that_is_read(tmp_path, seed):
    rng, path = random.Random(seed), write(tmp_path, tangled(seed), packed=seed > 1)
    jobs = [
        (species, f"chr{rng.randint(1, 3)}:{(start := rng.randint(10, 2000))}-{start + size}")
        for species in ("human", "mouse", "rat")
        for size in (40, 700)
    ]
    expected = [seen(tmp_path, path, TREE, species, region=region) for species, region in jobs]
    trackgen.index(path)
    assert [seen(tmp_path, path, TREE, s, region=region) for s, region in jobs] == expected


def test_an_index_changes_no_byte_of_the_hub(tmp_path):
    path = write(tmp_path, tangled(1), packed=True)
    bed = as_file(tmp_path, "r.bed", "chr2 100 900\nchr2 1500 1800\n")
    without = build_hub(tmp_path, path, output="without", region=bed, tracks=None)
    trackgen.index(path)
    indexed = build_hub(tmp_path, path, output="with", region=bed, tracks=None)
    assert contents(indexed.folder) == contents(without.folder)
    assert indexed.notes == without.notes == ["Left out of the tree, having no data: dog."]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_region_reads_a_small_part_of_the_file(tmp_path, monkeypatch, seed):
    path, sizes, original = write(tmp_path, tangled(seed), False), [], maf_index.MafIndex.read
    trackgen.index(path)

    def counted(self, start, end):
        sizes.append(end - start)
        return original(self, start, end)

    monkeypatch.setattr(maf_index.MafIndex, "read", counted)
    seen(tmp_path, path, region="chr1:1000-1100")
    assert 0 < sum(sizes) < path.stat().st_size / 10


def test_faults_in_an_indexed_region_have_the_file_s_line(tmp_path):
    text = tangled(0) + maf("human.chr7 0 AC; fly 0 AC")
    trackgen.index(path := write(tmp_path, text, packed=True))
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) - 1}: names in the"):
        seen(tmp_path, path, region="chr7")


def notes_and_mouse(folder, path):
    read(folder, path, TREE, report=(report := Report()), region="chr1")
    return report.notes[0], seen(folder, path, region="chr1")[0]["mouse"]


@pytest.mark.parametrize("same_size", [False, True])
def test_a_stale_index_is_noticed_and_not_used(tmp_path, same_size):
    trackgen.index(path := as_file(tmp_path, "in.maf", SMALL))
    before = path.stat()
    changed = SMALL.replace("human.chr2 0", "human.chr1 8").replace("rat.chr1", "mouse.c2")
    path.write_text(changed + "\n" * (not same_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size == before.st_size) == same_size
    note, mouse = notes_and_mouse(tmp_path, path)
    assert "in.maf.tgi is stale" in note
    assert mouse == "ACGTGATCCTA"


def test_a_copy_keeps_its_index(tmp_path):
    trackgen.index(as_file(tmp_path / "a", "in.maf", SMALL))
    shutil.copytree(tmp_path / "a", tmp_path / "b?#%", copy_function=shutil.copy)
    note, mouse = notes_and_mouse(tmp_path, tmp_path / "b?#%/in.maf")
    assert "copied or touched" in note
    assert mouse == "ACGTGATCC"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:5000], "damaged index"),
        (lambda data: b"", "not an index"),
        (lambda data: data[:63] + b"\2" + data[64:], "later release"),
    ],
)
def test_an_unreadable_index_is_not_used(tmp_path, damage, message):
    index = trackgen.index(path := as_file(tmp_path, "in.maf", SMALL))
    index.write_bytes(damage(index.read_bytes()))
    note, mouse = notes_and_mouse(tmp_path, path)
    assert message in note
    assert mouse == "ACGTGATCC"


def test_format_version_1(tmp_path):
    """Later releases must read these tables, so they may change only with the version."""
    index = trackgen.index(as_file(tmp_path, "in.maf", maf("human 3 ACGT; mouse 9 AC-T")))
    with closing(sqlite3.connect(index)) as database:
        queries = ("PRAGMA user_version", "SELECT * FROM sources", "SELECT * FROM runs")
        assert [database.execute(query).fetchall() for query in queries] == [
            [(1,)],
            [(0, b"human.chr1", 4), (1, b"mouse.chr1", 3)],
            [(0, 3, 7, 16, 69, 2, 0), (1, 9, 12, 16, 69, 2, 0)],
        ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(SMALL.encode()), "plain gzip.*bgzip"),
        (SMALL.replace("GATCC", "GATC").encode(), "line 8: this row's text is not as long"),
        (b"", "no alignment blocks"),
    ],
    ids=["gzip", "damaged", "empty"],
)
def test_what_cannot_be_indexed_leaves_no_index(tmp_path, data, message):
    (path := tmp_path / "in.maf").write_bytes(data)
    with pytest.raises(InputError, match=message):
        trackgen.index(path)
    assert list(tmp_path.iterdir()) == [path]


def test_the_command(tmp_path):
    good, bad = as_file(tmp_path, "a.maf", SMALL), as_file(tmp_path, "b.maf", SMALL[:-9])
    command = [sys.executable, "-m", "trackgen", "index", good, bad]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-2:] == [
        f"Wrote {good}.tgi",
        f"trackgen: {bad}, line 12: the file is cut off in this line",
    ]


def test_a_region_where_nothing_matches_the_reference_is_a_whole_hub(tmp_path):
    text = maf("human 0 ACGTNNNN; mouse 0 ACGTACGT; dog 0 ACGTACGT")
    built = build_hub(tmp_path, text, region="chr1:5-8", tracks=None)
    assert trackgen.check_hub(built.folder) == []
