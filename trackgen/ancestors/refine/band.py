"""Where to look for the alignment of two profiles: around a chain of ungapped matches."""

import math

import numpy as np

from trackgen.jit import Bools, Floats32, Ints, inner_kernel, kernel

_X_DROP = 5.0  # nats by which a match may fall below its best before it ends
_LEAST_KNOWN = 4.0  # nats, for a match that was aligned before
_CHANCE_MATCHES = 3.0  # the log of about how many a search may find in unrelated sequence
_TRIM = 10  # sites at each end of a match that are left free
_RADIUS = 4  # of the band around a match
_STRAIGHT = 8  # sites without a gap, that mark an old alignment as more than chance
_WHOLE = 20_000  # cells: a hole between matches that is no larger lies wholly in the band
_CORNER = 80  # of a larger one, the band has this many sites next to each match
_COPIES = 6  # of a word, that are tried
_LOOK_BACK = 48  # matches that one may follow in a chain


def find_band(
    a: Floats32, b: Floats32, suspects: tuple[Bools, Bools], partners: Ints, search: bool
) -> tuple[Ints, Ints]:
    """For each count of `a`'s sites, the least count of `b`'s and one more than the greatest.

    The product of two sites is their odds of being related. `partners` has, for each site of `a`,
    the one of `b` that it was aligned with or -1. With `search`, shared words are tried too.
    Suspect sites only fill the holes that others leave: however well two copies of a transposon
    match, they may not displace the sequence around them.
    """
    trusted = a * ~suspects[0][:, None], b * ~suspects[1][:, None]
    chain = _anchors(*trusted, partners, search)
    starts, sizes = _holes(chain, len(a), len(b))
    held = [np.flatnonzero(each) for each in suspects]
    which = [np.searchsorted(held[i], [starts[:, i], (starts + sizes)[:, i]]) for i in range(2)]
    chain = _filled(chain, a, b, (which[0][0] < which[0][1]) | (which[1][0] < which[1][1]))
    return _around(chain, partners, len(b))


def _anchors(a: Floats32, b: Floats32, partners: Ints, search: bool) -> Ints:
    """Collinear matches. A weaker one counts in a smaller hole, so holes are searched again."""
    word = min(max(len(b).bit_length() // 2 + 1, 5), 10) if search else 0
    least = math.log(len(a) * len(b)) - _CHANCE_MATCHES
    chain = _chain(*_matches(a, b, partners, _words(a, word), _words(b, word), 4**word, least))
    areas = _holes(chain, len(a), len(b))[1].prod(axis=1)
    return _filled(chain, a, b, 2 * search * areas < len(a) * len(b))


def _holes(chain: Ints, rows: int, columns: int) -> tuple[Ints, Ints]:
    """Starts and sizes, by [hole, side]. There is one before each match, and one last."""
    starts, ends = np.zeros((2, len(chain) + 1, 2), np.int64)
    starts[1:], ends[:-1], ends[-1] = chain[:, :2] + chain[:, 2:], chain[:, :2], (rows, columns)
    return starts, ends - starts


def _filled(chain: Ints, a: Floats32, b: Floats32, wanted: Bools) -> Ints:
    """With what a search finds in the wanted holes, where they are too large for the band."""
    starts, sizes = _holes(chain, len(a), len(b))
    large = (sizes.prod(axis=1) > _WHOLE) & (sizes.min(axis=1) > 3 * _TRIM)
    parts, done = [], 0
    for hole in np.flatnonzero(wanted & large).tolist():
        (i, j), (rows, columns) = starts[hole].tolist(), sizes[hole].tolist()
        inner = _anchors(a[i : i + rows], b[j : j + columns], np.full(rows, -1), True)
        parts += [chain[done:hole], inner + np.array([i, j, 0])]
        done = hole
    return np.concatenate([*parts, chain[done:]])


@kernel
def _words(bases: Floats32, length: int) -> Ints:
    """The likeliest letters that end at each site."""
    words, word = np.empty(len(bases), np.int64), 0
    for site in range(len(bases)):
        row = bases[site]
        high = max(row[2], row[3]) > max(row[0], row[1])
        word = (word << 2 | 2 * high | (row[3] > row[2] if high else row[1] > row[0])) & (
            (1 << 2 * length) - 1
        )
        words[site] = word
    return words


@inner_kernel
def odds(a: Floats32, i: int, b: Floats32, j: int) -> float:
    x, y = np.uint64(i), np.uint64(j)
    return float(a[x, 0] * b[y, 0] + a[x, 1] * b[y, 1] + a[x, 2] * b[y, 2] + a[x, 3] * b[y, 3])


@inner_kernel
def _extend(a: Floats32, i: int, b: Floats32, j: int, step: int, room: int) -> tuple[int, float]:
    """The best number of sites along a diagonal, and their log odds."""
    length, score, best, since = 0, 0.0, 1.0, 1.0
    for count in range(room):
        since *= odds(a, i + step * count, b, j + step * count)
        if since > 1:
            length, best, since = count + 1, best * since, 1.0
            if best > 1e200:
                score, best = score + math.log(best), 1.0
        elif since < math.exp(-_X_DROP) or count > length + 64:
            break
    return length, score + math.log(best)


@kernel
def _matches(
    a: Floats32,
    b: Floats32,
    partners: Ints,
    a_words: Ints,
    b_words: Ints,
    n_words: int,
    least: float,
) -> tuple[Ints, Floats32]:
    """The core of each as (start in `a`, start in `b`, length), and its score."""
    latest, earlier = np.full(n_words, -1, np.int64), np.empty(len(b_words), np.int64)
    for j in range(len(b_words)):
        earlier[j], latest[b_words[j]] = latest[b_words[j]], j
    reached = np.zeros(len(a) + len(b), np.int64)  # by diagonal
    matches, scores = np.empty((len(a), 3), np.int64), np.empty(len(a), np.float32)
    count = 0
    for i in range(len(a)):
        j, following = partners[i], latest[a_words[i]] if n_words > 1 else -1
        for attempt in range(_COPIES + 1):
            if attempt:
                if following < 0:
                    break
                j, following = following, earlier[following]
            diagonal = j - i + len(a)
            if j < 0 or reached[diagonal] > i:
                continue
            ahead, gain = _extend(a, i, b, j, 1, min(len(a) - i, len(b) - j))
            behind, score = _extend(a, i - 1, b, j - 1, -1, min(i - reached[diagonal], j))
            if ahead and gain + score > 0:
                reached[diagonal] = i + ahead
            size = ahead + behind
            if gain + score >= (least if attempt else _LEAST_KNOWN) and count < len(a):
                reached[diagonal] = i + max(ahead, 1)
                shift = min(_TRIM, size // 2)
                matches[count, 0], matches[count, 1] = i - behind + shift, j - behind + shift
                matches[count, 2], scores[count] = size - 2 * shift, gain + score
                count += 1
    return matches[:count], scores[:count]


@kernel
def _chain(matches: Ints, scores: Floats32) -> Ints:
    """The best collinear matches, of some that were found in order along `a`."""
    total, before = np.empty(len(scores)), np.full(len(scores), -1, np.int64)
    records, n_records = np.empty(len(scores), np.int64), 0  # each the best chain until then
    for new in range(len(scores)):
        total[new] = scores[new]
        recent = min(new, _LOOK_BACK)
        for back in range(recent + min(n_records, _LOOK_BACK)):
            old = new - 1 - back if back < recent else records[n_records - 1 - back + recent]
            if total[old] + scores[new] <= total[new]:
                continue
            down = matches[new, 0] - matches[old, 0] - matches[old, 2]
            across = matches[new, 1] - matches[old, 1] - matches[old, 2]
            overlap = max(-down, -across, 0)
            if overlap > matches[new, 2]:
                continue
            score = total[old] + scores[new] * (1 - overlap / (matches[new, 2] + 1))
            score -= 1 + math.log(1 + abs(down - across))
            if score > total[new]:
                total[new], before[new] = score, old
        if not n_records or total[new] > total[records[n_records - 1]]:
            records[n_records] = new
            n_records += 1
    chain, count = np.empty((len(scores), 3), np.int64), len(scores)
    match = records[n_records - 1] if n_records else -1
    while match >= 0:
        old, overlap, count = before[match], 0, count - 1
        for side in range(2 if old >= 0 else 0):
            overlap = max(overlap, matches[old, side] + matches[old, 2] - matches[match, side])
        chain[count, 0], chain[count, 1] = matches[match, 0] + overlap, matches[match, 1] + overlap
        chain[count, 2] = matches[match, 2] - overlap
        match = old
    return chain[count:]


@kernel
def _around(chain: Ints, partners: Ints, columns: int) -> tuple[Ints, Ints]:
    rows = len(partners)
    low, high = np.full(rows + 1, columns, np.int64), np.zeros(rows + 1, np.int64)
    top = left = 0
    for index in range(len(chain) + 1):
        bottom, right, size = rows, columns, 0
        if index < len(chain):
            bottom, right, size = chain[index, 0], chain[index, 1], chain[index, 2]
        # In a large hole, what was aligned before leads the way, however weak it is.
        for row in range(top, bottom - _STRAIGHT):
            column = partners[row]
            if (
                row >= top + _CORNER
                and (bottom - top) * (right - left) > _WHOLE
                and left <= column < right
                and partners[row + _STRAIGHT] == column + _STRAIGHT
            ):
                _cover(low, high, top, left, row, column)
                top, left = row, column
        _cover(low, high, top, left, bottom, right)
        for step in range(1, size + 1):
            low[bottom + step] = high[bottom + step] = right + step
        top, left = bottom + size, right + size
    for row in range(rows + 1):
        low[row], high[row] = max(low[row] - _RADIUS, 0), min(high[row] + _RADIUS, columns) + 1
    return low, high


@inner_kernel
def _cover(low: Ints, high: Ints, top: int, left: int, bottom: int, right: int) -> None:
    """All of a small hole. Of a large one, a square in each corner and long gaps between them."""
    reach, turn = right - left, max(bottom - _CORNER, top)
    if (bottom - top) * reach > _WHOLE:
        reach = min(reach, _CORNER)
    for row in range(top, bottom + 1):
        first = left if row <= top + _CORNER else right - reach if row > turn else left + reach
        low[row] = min(low[row], first, right - reach)
        high[row] = max(high[row], left + reach if row < turn else right)
