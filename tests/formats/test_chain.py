import gzip
from itertools import combinations_with_replacement

import numpy as np
import pytest

from trackgen.formats.chain import Blocks, ChainEncoder

BLOCKS = [
    (0, 1, 0, 20, 0, 5),
    (0, 8, 0, 25, 0, 2),
    (0, 10, 0, 30, 0, 1),
    (0, 11, 0, 42, 0, 1),  # skips too much
    (0, 12, 0, 42, 0, 2),  # steps back
    (0, 14, 0, 44, 1, 1),
    (1, 0, 1, 7, 1, 4),
    (1, 5, 1, 21, 1, 4),
]
TEXT = (
    "chain 8 a 50 + 1 11 x 60 + 20 31 7\n5\t2\t0\n2\t0\t3\n1\n\n"
    "chain 1 a 50 + 11 12 x 60 + 42 43 8\n1\n\n"
    "chain 2 a 50 + 12 14 x 60 + 42 44 9\n2\n\n"
    "chain 1 a 50 + 14 15 x 60 - 44 45 10\n1\n\n"
    "chain 8 b 9 + 0 9 y 70 - 7 25 11\n4\t1\t10\n4\n\n"
)


@pytest.mark.parametrize("cuts", list(combinations_with_replacement([0, 1, 2, 3, 7, 8], 2)))
def test_chains_are_whole_however_blocks_arrive(cuts):
    genomes = (["a", "b"], np.array([50, 9])), (["x", "y"], np.array([60, 70]))
    encoder = ChainEncoder(*genomes, max_gap=10, first_id=7)
    parts = [encoder.add(Blocks(*some.T)) for some in np.split(np.array(BLOCKS), cuts)]
    parts.append(encoder.finish())
    packed = b"".join(part.text for part in parts)
    assert gzip.decompress(packed).decode() == TEXT
    assert packed[4:8] == bytes(4), "no time stamp"
    assert [n for part in parts for n in part.ids] == [7, 7, 7, 8, 9, 10, 11, 11]
    assert [n for part in parts for n in part.chains.score] == [8, 1, 2, 1, 8]
