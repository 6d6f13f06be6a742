import numpy as np

from trackgen.formats.bbi import BedRows, Contigs, write_bigbed
from trackgen.formats.bbi.reader import BigBedReader
from trackgen.formats.fields import numbers

SCHEMA = 'table t "" (string chrom; "" uint chromStart; "" uint chromEnd; "" string name; "")'


def test_rows_are_those_that_touch_an_interval(tmp_path):
    """With enough contigs for both trees to have two levels, and empty rows at their ends."""
    rng, count = np.random.default_rng(1), 600
    names = [f"c{number}" for number in range(count)]
    contig, start = np.divmod(np.sort(rng.integers(0, count * 21, 5000)), 21)
    end = np.minimum(start + rng.choice([0, 1, 20], len(start)), 20)
    rows = BedRows(contig, start, end, [np.arange(len(start))])
    write_bigbed(tmp_path / "t.bb", Contigs(names, np.full(count, 20)), SCHEMA, rows)
    reader = BigBedReader(tmp_path / "t.bb", {name: 21 * i for i, name in enumerate(names)})
    start, end = start + 21 * contig, end + 21 * contig
    for intervals in (0, 1, 5, 400):
        low, high = np.sort(rng.choice(count * 21, 2 * intervals, False)).reshape(-1, 2).T
        found = reader.rows(low, high)
        expected = np.flatnonzero(((start[:, None] <= high) & (end[:, None] >= low)).any(axis=1))
        assert numbers(found.rest).tolist() == expected.tolist()
        assert (found.start == start[expected]).all() and (found.end == end[expected]).all()
