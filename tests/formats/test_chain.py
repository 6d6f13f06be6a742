import gzip

import numpy as np

from trackgen.formats.chain import Chains, Side, format_chains
from trackgen.formats.table import Strings


def test_chain_text():
    chains = Chains(
        edges=np.array([0, 3, 4]),
        size=np.array([5, 2, 1, 9]),
        target=Side(Strings.of(["a", "b"]), np.array([50, 9]), np.array([1, 8, 10, 0])),
        query=Side(Strings.of(["x", "y"]), np.array([60, 70]), np.array([20, 25, 30, 7])),
        reverse=np.array([False, True]),
        score=np.array([8, 9]),
        id=np.array([1, 2]),
    )
    packed = format_chains(chains)
    assert gzip.decompress(packed).decode() == (
        "chain 8 a 50 + 1 11 x 60 + 20 31 1\n5\t2\t0\n2\t0\t3\n1\n\n"
        "chain 9 b 9 + 0 9 y 70 - 7 16 2\n9\n\n"
    )
    assert packed[4:8] == bytes(4), "no time stamp"
