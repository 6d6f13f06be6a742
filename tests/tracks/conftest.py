import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyBigWig
import pytest

from tests.tracks.toy import TREE, Toy
from trackgen.pipeline.publish import publish
from trackgen.tracks import BUILT_IN


class Hub:
    """A published toy, read back through pyBigWig into linear coordinates."""

    def __init__(self, toy, folder, width, kinds=BUILT_IN):
        self.toy, self.path = toy, folder / "hub"
        with ThreadPoolExecutor(1) as executor:
            reconstruction = toy.reconstruction(folder / "shards", width)
            self.files = publish(reconstruction, kinds, self.path, executor)

    def values(self, node, name):
        with pyBigWig.open(str(self.path / TREE.names[node] / name)) as bw:
            contigs = self.toy.assemblies[node].contigs
            return np.concatenate([[*bw.values(contig, 0, -1), np.nan] for contig in contigs])

    def rows(self, node, name):
        """Dicts by autoSql field, with linear `start` and `end`.

        pyBigWig's ranges miss an empty row at either end of a contig.
        """
        with pyBigWig.open(str(self.path / TREE.names[node] / name)) as bb:
            fields = re.findall(r"(\w+);  *\"", bb.SQL().decode())[3:]
            return [
                dict(zip(fields, rest.split("\t"), strict=True), start=at + start, end=at + end)
                for contig in self.toy.assemblies[node].contigs
                for at in [self.toy.linear(node, contig, 0)]
                for start, end, rest in bb.entries(contig, 0, bb.chroms(contig)) or []
            ]


@pytest.fixture(scope="session")
def toy():
    return Toy()


@pytest.fixture(scope="session")
def hub(toy, tmp_path_factory):
    return Hub(toy, tmp_path_factory.mktemp("toy"), 311)


@pytest.fixture
def publish_toy(toy, tmp_path):
    return lambda *arguments: Hub(toy, tmp_path, *arguments)
