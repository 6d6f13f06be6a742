"""Words that occur once in each of two sequences, by which long ones are cut into short ones."""

from typing import NamedTuple

import numpy as np

from trackgen.jit import Bools, Bytes, Ints, kernel

WORD = 18
SAMPLING = 2  # one word in so many is used, the same ones in every sequence


class Anchors(NamedTuple):
    """Where each word starts in the two sequences, in the order of the first."""

    query: Ints
    target: Ints
    reverse: Bools

    def where(self, chosen: Bools | Ints) -> "Anchors":
        return Anchors(self.query[chosen], self.target[chosen], self.reverse[chosen])


def find_anchors(query: Bytes, target: Bytes) -> Anchors:
    (words, places), (other_words, other_places) = _unique_words(query), _unique_words(target)
    _, ours, theirs = np.intersect1d(words, other_words, assume_unique=True, return_indices=True)
    order = np.argsort(places[ours])
    ours, theirs = places[ours[order]], other_places[theirs[order]]
    return Anchors(ours >> 1, theirs >> 1, (ours ^ theirs) & 1 == 1)


def collinear(anchors: Anchors) -> Anchors:
    """The largest set that has one order and strand in both sequences."""
    forward = anchors.where(~anchors.reverse)
    return forward.where(_longest_ascent(forward.target))


def _unique_words(bases: Bytes) -> tuple[Ints, Ints]:
    words, places = _sample_words(bases)
    words, first, counts = np.unique(words, return_index=True, return_counts=True)
    return words[counts == 1], places[first[counts == 1]]


@kernel
def _sample_words(bases: Bytes) -> tuple[Ints, Ints]:
    """Each word as the lesser of its two strands, and twice its start plus that strand.

    Case is ignored.
    """
    words, places = np.empty(len(bases), np.int64), np.empty(len(bases), np.int64)
    count = plus = minus = 0
    for at in range(len(bases)):
        code = (bases[at] >> 1) & 3
        plus = (plus << 2 | code) & (4**WORD - 1)
        minus = minus >> 2 | (code ^ 2) << 2 * (WORD - 1)
        word = min(plus, minus)
        if at >= WORD - 1 and word % 8191 % SAMPLING == 0:
            words[count], places[count] = word, 2 * (at + 1 - WORD) + (minus < plus)
            count += 1
    return words[:count], places[:count]


@kernel
def _longest_ascent(values: Ints) -> Bools:
    ends, previous = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    longest = 0
    for index in range(len(values)):
        low, high = 0, longest
        while low < high:
            middle = (low + high) // 2
            if values[ends[middle]] < values[index]:
                low = middle + 1
            else:
                high = middle
        ends[low], previous[index] = index, ends[low - 1] if low else -1
        longest = max(longest, low + 1)
    chosen = np.zeros(len(values), np.bool_)
    index = ends[longest - 1] if longest else -1
    while index >= 0:
        chosen[index] = True
        index = previous[index]
    return chosen
