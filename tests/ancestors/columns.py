"""Columns straight from rows of text, for tests that need no MAF."""

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.alignment.states import BASE, GAP, MISSING, UNALIGNED, UNKNOWN

STATES = {"-": GAP, ".": MISSING, "?": UNALIGNED, "N": UNKNOWN}


def columns_of(rows):
    """A row may hold letters, `-` for a gap, `.` for no data and `?` for unaligned."""
    state = np.array([[STATES.get(letter, BASE) for letter in row] for row in rows], np.uint8)
    text = np.array([list(row.encode()) for row in rows], np.uint8)
    text[state & 1 == 0] = ord("-")
    masked = (text >= ord("a")).sum(axis=0) * 2 >= (state & 1).sum(axis=0)
    changes = np.r_[True, (state[:, 1:] != state[:, :-1]).any(axis=0), True]
    edges = np.flatnonzero(changes).astype(np.int32)
    count = len(edges) - 1
    return Columns(
        text=text,
        masked=masked,
        edges=edges,
        state=state[:, edges[:-1]].copy(),
        fresh=np.zeros(count, np.bool_),
        pieces=np.zeros(count, np.int32),
        core=slice(0, text.shape[1]),
        anchors=np.empty((4, 0), np.int64),
    )


def by_column(columns, by_segment):
    return np.repeat(by_segment, np.diff(columns.edges), axis=-1)


def random_rows(tree, rng, width, events):
    """Leaves after a few random gains and losses, with no empty column."""
    present = np.ones((tree.n_leaves, width), np.bool_)
    for _ in range(events):
        start, inside = rng.integers(width), np.zeros(tree.n_leaves, np.bool_)
        inside[slice(*tree.spans[rng.integers(tree.root)])] = True
        present[inside ^ (rng.random() < 0.4), start : start + rng.integers(1, 12)] = False
    letters = np.where(np.arange(width) // 25 % 2, "a", "A")
    return ["".join(row) for row in np.where(present, letters, "-")[:, present.any(axis=0)]]
