import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyBigWig
import pytest

from tests.support import unmeasured
from tests.tracks.toy import REFERENCE, Toy
from trackgen.pipeline import publish as stage
from trackgen.pipeline.executors import Threads
from trackgen.pipeline.publish import publish
from trackgen.tracks import DEFAULT


class PicklingExecutor(ThreadPoolExecutor):
    """Shares nothing with its tasks but files, as on a cluster."""

    def submit(self, *call):
        function, *arguments = pickle.loads(pickle.dumps(call))
        return super().submit(function, *arguments)


@pytest.fixture(scope="module")
def reconstruction(tmp_path_factory):
    return Toy(1).reconstruction(tmp_path_factory.mktemp("toy") / "shards", 3000)


def contents(hub):
    return {path.relative_to(hub): path.read_bytes() for path in hub.rglob("*") if path.is_file()}


def read(path):
    with pyBigWig.open(str(path)) as bbi:
        get = bbi.intervals if bbi.isBigWig() else bbi.entries
        return bbi.header(), [get(contig, 0, size) for contig, size in bbi.chroms().items()]


def test_windows_and_executors_change_nothing(reconstruction, tmp_path, monkeypatch):
    with Threads(1) as serial, PicklingExecutor(4) as parallel:
        files, shares = publish(reconstruction, DEFAULT, tmp_path / "whole", serial), []
        monkeypatch.setattr(stage, "WINDOW", 1000)
        streamed = publish(reconstruction, DEFAULT, tmp_path / "a", serial, shares.append)
        assert publish(reconstruction, DEFAULT, tmp_path / "b", parallel) == streamed
    assert unmeasured(streamed) == unmeasured(files)
    assert sum(shares) == pytest.approx(1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    for file in files:
        whole, joined = tmp_path / "whole" / file.path, tmp_path / "a" / file.path
        if file.kind == "fasta":
            assert whole.read_bytes() == joined.read_bytes()
        elif not file.path.endswith((".gz", ".chain.bb", ".link.bb")):  # numbered by window
            assert read(whole) == read(joined), file.path


def test_a_hosted_reference_gets_no_fasta(reconstruction, tmp_path):
    hosted = replace(reconstruction.assembly(REFERENCE), hosted=True)
    reconstruction = replace(reconstruction, leaf_assembly=lambda leaf: hosted)
    with ThreadPoolExecutor(1) as executor:
        publish(reconstruction, ["fasta"], tmp_path, executor)
    assert {path.name for path in (tmp_path / "ref").iterdir()} == {"chrom.sizes", "ref.2bit"}


def test_a_failed_task_stops_the_rest_and_leaves_no_scratch(reconstruction, tmp_path):
    first, *rest = reconstruction.shards
    broken = replace(reconstruction, shards=[replace(first, path=tmp_path / "gone"), *rest])
    with ThreadPoolExecutor(1) as executor, pytest.raises(FileNotFoundError, match="gone"):
        publish(broken, DEFAULT, tmp_path, executor)
    assert not list(tmp_path.glob(".*"))
