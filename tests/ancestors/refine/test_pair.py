"""The banded pair model against slow and obvious versions."""

from functools import cache
from itertools import product

import numpy as np
import pytest

from tests.ancestors.refine.support import guide_of, profile_of
from tests.mafs import bases
from trackgen.ancestors.refine import pair
from trackgen.ancestors.refine.band import find_band
from trackgen.ancestors.refine.join import join
from trackgen.ancestors.refine.model import LANE_EXTENSION
from trackgen.ancestors.refine.profile import BOTH, FIRST, OPTION, SECOND, carry

GUIDE = guide_of("(a:0.1,b:0.2);")
SIZES = [(1, 900), (900, 1), (700, 900)]


def sides(a, b):
    return pair._sides(a, b, GUIDE.frequencies), pair._sides(b, a, np.ones(4, np.float32))


def all_paths(a, b):
    """Every path's odds, summed move by move. One gap of `b`'s sites never follows another."""

    def gap(side, length, at_break):
        opening = [*side.opening[:2], pair._AT_BREAK if at_break else side.opening[2]]
        return sum(opening * LANE_EXTENSION ** (length - 1))

    def skips(side, end):
        ending = slice(side.first_skip[end], side.first_skip[end + 1])
        return zip(side.skip_starts[ending], side.skip_chances[ending], strict=True)

    @cache
    def reach(i, j, by_any_move=True):
        total = float(i == j == 0)
        if i and j:
            total += reach(i - 1, j - 1) * float(a.bases[i - 1] @ b.bases[j - 1])
        total += sum(reach(k, j) * gap(a, i - k, b.breaks[j]) for k in range(i))
        total += sum(reach(k, j) * chance for k, chance in skips(a, i))
        total += sum(reach(i, k) * chance for k, chance in skips(b, j))
        if by_any_move:
            total += sum(reach(i, k, False) * gap(b, j - k, a.breaks[i]) for k in range(j))
        return total

    return reach(len(a.bases), len(b.bases))


@pytest.mark.parametrize("seed", range(5))
def test_both_sweeps_sum_over_all_paths(seed):
    rng, profiles = np.random.default_rng(seed), []
    for leaf, size in enumerate((9, 12)):
        options = np.array([(2, 4, rng.normal()), (1, 7, rng.normal()), (7, 9, 1.0)], OPTION)
        profile = carry(profile_of(bases(size, seed + leaf), GUIDE), GUIDE, leaf)
        profiles.append(profile._replace(options=options, breaks=rng.random(size + 1) < 0.2))
    a, b = sides(*profiles)
    for direction in range(2):
        cells, scales = pair._sweep(
            a[direction], b[direction], np.zeros(10, np.int64), np.full(10, 13), LANE_EXTENSION
        )
        assert cells[-1] * np.exp(scales[-1]) == pytest.approx(all_paths(a[0], b[0]), rel=1e-4)


@pytest.mark.parametrize(("sizes", "search"), list(product(SIZES, [False, True])))
def test_the_band_is_connected_whatever_was_aligned_before(sizes, search):
    rng = np.random.default_rng(0)
    a, b = (carry(profile_of(bases(size, size), GUIDE), GUIDE, 0) for size in sizes)
    partners = (np.arange(sizes[0]) + rng.integers(0, 900, 30).repeat(30)[: sizes[0]]) % sizes[1]
    (a, _), (b, _) = sides(a, b)
    low, high = find_band(a.bases, b.bases, (a.suspect, b.suspect), partners, search)
    assert (low[0], high[-1]) == (0, sizes[1] + 1)
    assert min(np.diff(low).min(), np.diff(high).min()) >= 0
    assert (low[1:] < high[:-1]).all()


def test_the_score_of_a_gapless_path_is_its_substitution_likelihood():
    texts = bases(500, 1), bases(500, 2)
    a, b = (carry(profile_of(text, GUIDE), GUIDE, leaf) for leaf, text in enumerate(texts))
    chances = GUIDE.model.process(np.array([0.3])).transitions[0, 0] / GUIDE.model.frequencies
    codes = [["ACGT".index(letter) for letter in text] for text in texts]
    joined = join(a, b, np.full(500, BOTH, np.uint8), GUIDE)
    assert joined.score == pytest.approx(np.log(chances[*codes]).sum(), rel=1e-5)
    assert joined.events == 0


def test_a_gap_is_one_event_and_leaves_an_option_at_the_odds_of_gain_to_loss():
    a, b = (carry(profile_of(bases(size), GUIDE), GUIDE, i) for i, size in enumerate((13, 10)))
    joined = join(a, b, np.array([BOTH] * 4 + [FIRST] * 3 + [BOTH] * 6, np.uint8), GUIDE)
    [(start, end, odds)] = joined.profile.options.tolist()
    assert (start, end, joined.events) == (4, 7, 1)
    assert np.exp(odds) == pytest.approx(0.028 * 0.1 / (0.056 * 0.2))


def test_missing_data_is_no_event():
    a, b = (carry(profile_of(bases(size), GUIDE), GUIDE, i) for i, size in enumerate((10, 13)))
    a.breaks[4] = True
    joined = join(a, b, np.array([BOTH] * 4 + [SECOND] * 3 + [BOTH] * 6, np.uint8), GUIDE)
    assert (len(joined.profile.options), joined.events) == (0, 0)
