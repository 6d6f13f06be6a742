import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trackgen.formats.table import STRANDS, Strings, format_rows

ROW = st.tuples(
    st.integers(0, 2**63 - 1), st.text(max_size=40), st.booleans(), st.integers(0, 9999)
)


@settings(derandomize=True, deadline=None)
@given(st.lists(ROW, max_size=20))
def test_rows_are_what_str_format_gives(rows):
    template = "é {}\t{}{}{{{:03}}} {} {:02}\n"
    numbers, texts, reverse, small = ([row[i] for row in rows] for i in range(4))
    got = format_rows(
        template,
        np.array(numbers, np.int64),
        Strings.of(texts),
        STRANDS[np.array(reverse, bool)],
        np.array(small, np.uint16),
        "{}",
        7,
    )
    want = [template.format(a, b, "+-"[c], d, "{}", 7).encode() for a, b, c, d in rows]
    assert [got.data[a:b].tobytes() for a, b in zip(got.start, got.end, strict=True)] == want
    assert got.data.tobytes() == b"".join(want)
    assert got.padded().tolist() == want


def test_rows_join_in_groups():
    groups = format_rows("{},", np.array([1, 22, 333])).grouped(np.array([0, 2, 2, 3]))
    assert format_rows("[{}]", groups).data.tobytes() == b"[1,22,][][333,]"


@pytest.mark.parametrize("second", [[1], [1, -1]])
def test_columns_that_cannot_be_written_are_refused(second):
    with pytest.raises(ValueError, match=r"length|negative"):
        format_rows("{}{}", np.array([1, 2]), np.array(second))
