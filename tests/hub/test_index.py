import json
import zlib

import pytest

from tests.docs import ROOT
from tests.hub.hubs import contents
from trackgen import InputError
from trackgen.hub.index import Index


def test_lists_every_file_and_the_size_and_checksum_of_data(example_hub):
    found = contents(example_hub)
    files = json.loads(found["index.json"])["files"]
    assert sorted(file["path"] for file in files) == sorted(found)
    for file in files:
        data = found[file["path"]]
        wanted = (None, None) if file["kind"] == "hub" else (len(data), zlib.crc32(data))
        assert (file["size"], file["crc32"]) == wanted


def test_names_no_folder_of_this_machine(example_hub):
    for path, data in contents(example_hub).items():
        assert bytes(example_hub.parent) not in data and bytes(ROOT / "hub") not in data, path


def test_reads_back_what_it_wrote(odd_hub):
    assert Index.read(odd_hub).to_json() == (odd_hub / "index.json").read_bytes()


def test_reads_the_example_of_version_1_in_the_manual(tmp_path):
    page = (ROOT / "docs/index-json.md").read_text("utf-8")
    (tmp_path / "index.json").write_text(page.split("```json")[1].split("```")[0], "utf-8-sig")
    index = Index.read(tmp_path)
    assert index.assemblies[0].confidence == 31.4
    assert index.files[0].stanza.settings == {"viewLimits": "0:60"}


def hub_file(path):
    return {"files": [{"path": path, "kind": "hub", "format": "txt", "assembly": ""}]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "files": "changed"}, "version 2.*upgrade"),
        ({"format_version": "one"}, "damaged"),
        ({"format": "other"}, "not written by trackgen"),
        ({"assemblies": [{"name": "a"}]}, r"damaged.*folder.*assemblies\[0\]"),
        (hub_file("../notes.txt"), "not a path inside"),
        (hub_file("/notes.txt"), "not a path inside"),
    ],
)
def test_refuses_an_index_that_it_cannot_trust(example_hub, tmp_path, change, message):
    fields = json.loads((example_hub / "index.json").read_bytes()) | change
    (tmp_path / "index.json").write_text(json.dumps(fields))
    with pytest.raises(InputError, match=message):
        Index.read(tmp_path)


@pytest.mark.parametrize(
    "data", [b"", b"[]", b'{"format": "trackg', b"\xff\xfe", b'{"a":' * 100_000], ids=len
)
def test_refuses_what_is_not_json(tmp_path, data):
    (tmp_path / "index.json").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        Index.read(tmp_path)
