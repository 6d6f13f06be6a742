import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from tests.support import unmeasured
from tests.tracks.toy import CHOSEN, TREE
from trackgen.errors import InputError
from trackgen.tracks import DEFAULT, choose_kinds, pair


def test_choosing_kinds():
    assert choose_kinds() == list(DEFAULT)
    assert choose_kinds(["fasta"]) == ["fasta"]
    assert choose_kinds([" indels", "confidence", "indels", ""]) == [
        "fasta",
        "confidence",
        "indels",
    ]
    assert choose_kinds(["posteriors", "default"]) == [*DEFAULT, "posteriors"]
    with pytest.raises(InputError, match=r"called indel; choose from .*indels"):
        choose_kinds(["indel"])


def test_files_are_listed_and_stanzas_are_distinct(hub):
    on_disk = {str(path.relative_to(hub.path)) for path in hub.path.rglob("*") if path.is_file()}
    assert sorted(file.path for file in hub.files) == sorted(on_disk)
    shown = [(file.assembly, file.stanza) for file in hub.files if file.stanza]
    for field in "name", "short_label", "long_label":
        assert len({(assembly, getattr(stanza, field)) for assembly, stanza in shown}) == len(shown)
    assert {path for _, stanza in shown for path in stanza.companions.values()} < on_disk


@pytest.mark.parametrize("width", [97, 10**6])
def test_content_is_the_same_at_any_shard_size(hub, publish_toy, width, monkeypatch):
    monkeypatch.setattr(pair, "_BATCH", 20)
    other = publish_toy(width)
    assert unmeasured(other.files) == unmeasured(hub.files)
    for file in hub.files:
        place = TREE.number[file.assembly], Path(file.path).name
        a, b = (each.path / file.path for each in (hub, other))
        if file.format == "bigWig":
            np.testing.assert_array_equal(hub.values(*place), other.values(*place))
        elif file.format == "bigBed":
            assert hub.rows(*place) == other.rows(*place), file.path
        elif file.format == "chain":
            assert gzip.decompress(a.read_bytes()) == gzip.decompress(b.read_bytes())
        else:
            assert a.read_bytes() == b.read_bytes()


def test_another_package_adds_a_kind(toy, publish_toy, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    assert Path(__file__).with_name("gc_plugin.py").read_text() in manual
    metadata = tmp_path / "site" / "gc_plugin-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: gc-plugin\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[trackgen.tracks]\ngc = gc_plugin:jobs\n")
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.syspath_prepend(Path(__file__).parent)

    assert "gc" not in choose_kinds()
    hub = publish_toy(5000, choose_kinds(["gc"]))
    assert {file.kind for file in hub.files} == {"fasta", "gc"}
    for node in CHOSEN:
        want = len(re.findall("[GCgc]", toy.genome(node)[100:200]))
        assert hub.values(node, "gc.bw")[150] == want
