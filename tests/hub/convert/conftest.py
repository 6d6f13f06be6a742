from concurrent.futures import ThreadPoolExecutor

import pytest

import trackgen
from tests.hub.convert.truth import Truth
from tests.tracks.toy import CHOSEN, REFERENCE, TREE, Toy
from trackgen.hub.index import Genome, Index
from trackgen.hub.write import write_hub
from trackgen.pipeline.publish import publish
from trackgen.tracks import BUILT_IN
from trackgen.trees import format_tree


@pytest.fixture(scope="session")
def toy():
    return Toy()


@pytest.fixture(scope="session")
def toy_hub(toy, tmp_path_factory):
    """Every ancestor has inversions, and another order and other contigs than the reference."""
    folder = tmp_path_factory.mktemp("toy")
    with ThreadPoolExecutor(1) as executor:
        files = publish(toy.reconstruction(folder / "s", 5000), BUILT_IN, folder / "hub", executor)
    genomes = [Genome.of(toy.assemblies[node], "ancestor") for node in CHOSEN]
    genomes.insert(0, Genome.of(toy.assemblies[REFERENCE], "reference"))
    index = Index(tree=format_tree(TREE), reference="ref", assemblies=genomes)
    write_hub(folder / "hub", index, files)
    return folder / "hub"


@pytest.fixture(params=["root", "aside", "young"])
def truth(request, toy):
    return Truth(toy, request.param)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("trackgen.hub.reader.spans.CHUNK", 997)
    monkeypatch.setattr("trackgen.hub.reader.source._ROWS_TIMES_BASES", 9 * 701)
    monkeypatch.setattr("trackgen.hub.reader.files._WORTH_SKIPPING", 50)
    monkeypatch.setattr("trackgen.formats.vcf.BATCH", 20_000)


@pytest.fixture
def convert(toy_hub, truth, tmp_path):
    def text(to, **options):
        output = tmp_path / "out"
        trackgen.convert(toy_hub, output, to=to, ancestor=truth.name, force=True, **options)
        return output.read_text()

    return text
