import pickle
import struct
import zlib

import numpy as np
import pyBigWig
import pytest

from trackgen.formats.bbi import (
    BbiWriter,
    BedRows,
    BigBedEncoder,
    BigWigEncoder,
    Contigs,
    WigValues,
    bigbed,
    trees,
    write_bigbed,
)
from trackgen.formats.table import format_rows

CONTIGS = ["chr2", "empty", "chr10", "é"]
SIZES = np.array([200_000, 50, 70_000, 1])
TABLE = Contigs(CONTIGS, SIZES)
SCHEMA = """table t "A; table" (
    string chrom; "x" uint chromStart; "x" uint chromEnd; "x" string name; "a; b" uint length; "x"
)"""


@pytest.fixture
def deep_trees(monkeypatch):
    monkeypatch.setattr(trees, "_FAN", 3)
    monkeypatch.setattr(bigbed, "_SECTION_BYTES", 200)


def write(path, windows, make_encoder, schema=""):
    with BbiWriter(path, TABLE, schema) as writer:
        for window in windows:
            encoder = make_encoder()
            for part in [*map(encoder.add, window), encoder.finish()]:
                writer.add(pickle.loads(pickle.dumps(part)))
        return writer.finish()


def tree_items(data, at, leaf, branch):
    """Every leaf item of either kind of tree, left to right."""
    is_leaf, count = struct.unpack_from("<BxH", data, at)
    layout = struct.Struct(leaf if is_leaf else branch)
    items = list(layout.iter_unpack(data[at + 4 : at + 4 + count * layout.size]))
    return items if is_leaf else [x for i in items for x in tree_items(data, i[-1], leaf, branch)]


def assert_zooms_summarise(path, dense):
    data = path.read_bytes()
    levels = struct.unpack_from("<H", data, 6)[0]
    assert levels > 1
    for width, _, index in struct.iter_unpack("<I4x2Q", data[64 : 64 + 24 * levels]):
        want = []
        for contig, name in enumerate(sorted(CONTIGS)):
            values = dense[CONTIGS.index(name)]
            for start in range(0, len(values), width):
                at = start + np.flatnonzero(~np.isnan(values[start : start + width]))
                if len(v := values[at]):
                    stats = len(v), v.min(), v.max(), v.sum(), (v * v).sum()
                    want.append((contig, at[0], at[-1] + 1, *stats))
        got = [
            record
            for *_, at, size in tree_items(data, index + 48, "<4I2Q", "<4IQ")
            for record in struct.iter_unpack("<4I4f", zlib.decompress(data[at : at + size]))
        ]
        np.testing.assert_allclose(sorted(got), want, rtol=1e-7)


def find_name(data, name):
    """Descend the name index as browsers do; returns the section that it points to."""
    extension = struct.unpack_from("<Q", data, 56)[0]
    tree, field = struct.unpack_from(
        "<4xQ4xH", data, struct.unpack_from("<Q", data, extension + 4)[0]
    )
    assert field == 3
    width, at = struct.unpack_from("<I", data, tree + 8)[0], tree + 32
    while True:
        is_leaf, count = struct.unpack_from("<BxH", data, at)
        layout = struct.Struct(f"<{width}s{1 + is_leaf}Q")
        items = layout.iter_unpack(data[at + 4 : at + 4 + count * layout.size])
        _, at, *size = [item for item in items if item[0] <= name.ljust(width, b"\0")][-1]
        if is_leaf:
            return zlib.decompress(data[at : at + size[0]])


def wig_values(contig, values, low, high):
    known = np.concatenate([[False], ~np.isnan(values[low:high]), [False]])
    start, end = (low + np.flatnonzero(np.diff(known))).reshape(-1, 2).T.copy()
    joined = values[low:high][known[1:-1]].astype(np.uint8)
    return WigValues(np.full(len(start), contig), start, end, joined)


@pytest.mark.parametrize(("run", "gaps"), [(1, 0), (1, 3000), (2, 100), (50, 100), (10**6, 0)])
def test_bigwig_holds_its_values_and_their_summaries(tmp_path, deep_trees, run, gaps):
    rng = np.random.default_rng(run)
    dense = [rng.integers(0, 256, size // run + 1).repeat(run)[:size] * 1.0 for size in SIZES]
    dense[1][:] = np.nan
    for at in rng.integers(0, SIZES[0], gaps):
        dense[0][at : at + rng.geometric(0.05)] = np.nan
    windows = [
        [wig_values(0, dense[0], *edges) for edges in [(0, 777), (777, 777), (777, SIZES[0])]],
        [wig_values(1, dense[1], 0, 50)],
        [WigValues(*map(np.append, *(wig_values(c, dense[c], 0, SIZES[c]) for c in (2, 3))))],
    ]
    assert write(tmp_path / "a.bw", windows, lambda: BigWigEncoder(TABLE))
    with pyBigWig.open(str(tmp_path / "a.bw")) as bw:
        assert bw.chroms() == dict(zip(CONTIGS, SIZES, strict=True))
        for name, values in zip(CONTIGS, dense, strict=True):
            np.testing.assert_array_equal(bw.values(name, 0, len(values)), values)
        np.testing.assert_array_equal(bw.values("chr2", 32700, 99000), dense[0][32700:99000])
        assert bw.header()["sumData"] == np.nansum(np.concatenate(dense))
        assert bw.stats("chr10")[0] == pytest.approx(dense[2].mean())
    assert_zooms_summarise(tmp_path / "a.bw", dense)


def random_rows(rng, contig, count):
    start = np.sort(rng.integers(1, SIZES[contig] - 1, count))
    length = rng.choice([0, 1, 30, 50_000], count, p=[0.3, 0.3, 0.38, 0.02])
    return np.full(count, contig), start, np.minimum(start + length, SIZES[contig])


@pytest.mark.parametrize("name", ["N{:06}", "N{}"], ids=["names in order", "names out of order"])
def test_bigbed_finds_rows_by_range_and_by_name(tmp_path, deep_trees, name):
    rng = np.random.default_rng(1)
    contig, start, end = np.hstack([random_rows(rng, 0, 900), random_rows(rng, 2, 300)])

    def rows(a, b):
        fields = [format_rows(name, np.arange(a, b)), (end - start)[a:b]]
        return BedRows(contig[a:b], start[a:b], end[a:b], fields)

    path = tmp_path / "a.bb"
    windows = [[rows(0, 1), rows(1, 1), rows(1, 500), rows(500, 900)], [], [rows(900, 1200)]]
    assert write(path, windows, lambda: BigBedEncoder(TABLE, indexed=True), SCHEMA)
    with pyBigWig.open(str(path)) as bb:
        assert list(bb.chroms()) == sorted(CONTIGS), "UCSC takes a name's rank for its number"
        assert bb.SQL().decode() == SCHEMA
        for low in rng.integers(0, 69_000, 50).tolist():
            for c in (0, 2):
                hits = np.flatnonzero((contig == c) & (start < low + 500) & (end > low))
                want = [(start[i], end[i], f"{name.format(i)}\t{end[i] - start[i]}") for i in hits]
                assert (bb.entries(CONTIGS[c], low, low + 500) or []) == want
    data = path.read_bytes()
    assert struct.unpack_from("<2H", data, 32) == (5, 4)
    for key in (name.format(i).encode() for i in range(1200)):
        assert key + b"\t" in find_name(data, key)
    depth = [np.zeros(size) for size in SIZES]
    for c, a, b in zip(contig, start, end, strict=True):
        depth[c][a : max(b, a + 1)] += 1
    assert_zooms_summarise(path, [np.where(d, d, np.nan) for d in depth])


def test_more_contigs_than_a_tree_node_can_count(tmp_path):
    count = 70_000
    contig, names = np.arange(count), [f"s{i}" for i in range(count)]
    rows = BedRows(contig, contig % 7, contig % 7 + 2, [contig, 2])
    assert write_bigbed(tmp_path / "a.bb", Contigs(names, np.full(count, 10)), SCHEMA, rows)
    with pyBigWig.open(str(tmp_path / "a.bb")) as bb:
        assert len(bb.chroms()) == count
        for i in (0, 255, 256, 65_535, 65_536, count - 1):
            assert bb.entries(names[i], 0, 10) == [(i % 7, i % 7 + 2, f"{i}\t2")]


def test_the_index_finds_an_empty_row_at_the_start_of_a_contig(tmp_path):
    zero = np.zeros(1, int)
    write_bigbed(tmp_path / "a.bb", TABLE, SCHEMA, BedRows(zero, zero, zero, ["a", 0]))
    data = (tmp_path / "a.bb").read_bytes()
    [leaf] = tree_items(data, struct.unpack_from("<Q", data, 24)[0] + 48, "<4I2Q", "<4IQ")
    assert leaf[:4] == (1, 0, 1, 1)


def test_no_rows_give_no_file(tmp_path):
    none = np.empty(0, int)
    assert not write_bigbed(tmp_path / "a", TABLE, SCHEMA, BedRows(none, none, none, []))
    assert not list(tmp_path.iterdir())


def test_unsorted_rows_are_refused():
    with pytest.raises(ValueError, match="out of order"):
        BigBedEncoder(TABLE).add(BedRows(np.array([0, 0]), np.array([5, 4]), np.array([6, 6]), []))
