import gzip
import shutil

import pytest

import trackgen
from tests.hub.hubs import ODD_ANCESTOR, ODD_CONTIG
from tests.support import EXAMPLE_MAF, EXAMPLE_TREE


@pytest.fixture(scope="session")
def example_hub(tmp_path_factory):
    """Of the example, with all ancestors. Tests that change a hub take `own_hub`."""
    folder = tmp_path_factory.mktemp("example") / "hub"
    trackgen.build(EXAMPLE_MAF, folder, tree=EXAMPLE_TREE, reference="human", ancestors="all")
    return folder


@pytest.fixture
def own_hub(example_hub, tmp_path):
    return shutil.copytree(example_hub, tmp_path / "hub")


@pytest.fixture(scope="session")
def odd_hub(tmp_path_factory):
    """Its reference is hosted, and an ancestor and a contig have markup in their names."""
    folder = tmp_path_factory.mktemp("odd")
    maf = gzip.decompress(EXAMPLE_MAF.read_bytes()).decode()
    maf = maf.replace(" human.", " hg38.").replace("hg38.chr1 ", f"hg38.{ODD_CONTIG} ")
    tree = EXAMPLE_TREE.read_text().replace("human", "hg38")
    tree = tree.replace("hominini", "'" + ODD_ANCESTOR.replace("'", "''") + "'")
    (folder / "in.maf").write_text(maf, "utf-8")
    (folder / "in.nwk").write_text(tree, "utf-8")
    trackgen.build(folder / "in.maf", folder / "hub", tree=folder / "in.nwk", reference="hg38")
    return folder / "hub"
