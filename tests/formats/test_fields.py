from hypothesis import given, settings
from hypothesis import strategies as st

from trackgen.formats.fields import distinct, numbers, split, split_all, text_of
from trackgen.formats.table import Strings


def texts(column):
    return [text_of(column, row) for row in range(len(column))]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("019,é", max_size=8)))
def test_columns_are_those_that_python_gives(rows):
    column = Strings.of(rows)
    fields, edges = split_all(column, ",")
    assert texts(fields) == [field for row in rows for field in row.split(",")]
    assert (edges[1:] - edges[:-1]).tolist() == [row.count(",") + 1 for row in rows]
    found = zip(*map(texts, split(column, ",", 3)), strict=True)
    assert list(found) == [(*row.split(",", 2), "", "")[:3] for row in rows]
    assert numbers(column).tolist() == [int(row) if row.isdigit() else -1 for row in rows]
    names, which = distinct(column)
    assert sorted(names) == sorted(set(rows))
    assert [names[number] for number in which] == rows
