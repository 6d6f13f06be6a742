"""Finds the distinct columns, so that each is pruned once."""

import numpy as np

from trackgen.jit import Bytes, Ints, Ints32, inner_kernel, kernel


def distinct_columns(text: Bytes, sets: Bytes) -> tuple[Ints32, Bytes]:
    """The pattern of each column of letters, and the patterns as base sets by [leaf, pattern].

    Columns are compared by a 64-bit hash: among a million, two collide once in 10^7 times.
    """
    patterns, firsts = distinct(_hash_columns(text))
    return patterns, take_columns(text, firsts, sets)


def distinct_pairs(sites: Bytes, left: Ints32, right: Ints32) -> tuple[Ints32, Bytes]:
    """The same for pairs of patterns, which come out by [side, leaf, pair]."""
    pairs, firsts = distinct(left.astype(np.int64) << 32 | right)
    return pairs, np.stack([sites.take(side[firsts], axis=1) for side in (left, right)])


@kernel
def take_columns(text: Bytes, columns: Ints, table: Bytes) -> Bytes:
    out = np.empty((len(text), len(columns)), np.uint8)
    for row in range(len(text)):
        source, target = text[row], out[row]
        for i in range(len(columns)):
            target[i] = table[source[np.uint64(columns[i])]]
    return out


@kernel
def _hash_columns(text: Bytes) -> Ints:
    keys, word = np.zeros(text.shape[1], np.int64), np.zeros(2048, np.int64)
    for start in range(0, len(keys), len(word)):
        part = keys[start : start + len(word)]
        for row in range(len(text)):
            letters = text[row, start:]
            for i in range(len(part)):
                word[i] = word[i] << 8 | (letters[i] | 32)
            for i in range(len(part) if row % 8 == 7 or row == len(text) - 1 else 0):
                mixed = (part[i] ^ word[i]) * 0x2545F4914F6CDD1D
                part[i], word[i] = mixed ^ ((mixed >> 32) & 0xFFFFFFFF), 0
    return keys


@kernel
def distinct(keys: Ints) -> tuple[Ints32, Ints]:
    """Number keys in order of first appearance. Also gives where each first appears."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    seen, done, count, size = np.empty(len(keys), np.int64), 0, 0, 1 << 14
    while done < len(keys):
        done, count = _number(keys, done, count, np.zeros(size, np.int32), seen, numbers, firsts)
        size *= 8
    return numbers, firsts[:count]


@inner_kernel
def _number(
    keys: Ints, done: int, count: int, slots: Ints32, seen: Ints, numbers: Ints32, firsts: Ints
) -> tuple[int, int]:
    """Go on until the table is a quarter full."""
    for known in range(count):
        slots[_slot(slots, seen, seen[known])] = known + 1
    while done < len(keys) and 4 * count < len(slots):
        slot = _slot(slots, seen, keys[done])
        if not slots[slot]:
            seen[count], firsts[count] = keys[done], done
            count += 1
            slots[slot] = count
        numbers[done] = slots[slot] - 1
        done += 1
    return done, count


@inner_kernel
def _slot(slots: Ints32, seen: Ints, key: int) -> int:
    slot = ((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[slot] and seen[np.uint32(slots[slot] - 1)] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot
