import errno
import subprocess
from pathlib import Path

import pytest

import trackgen
from tests.docs import run_page
from tests.hub.hubs import COMMAND, contents, stanzas
from tests.support import EXAMPLE_MAF, EXAMPLE_TREE
from trackgen import InputError, check_hub, rewrite_hub


def test_text_is_restored_byte_for_byte(own_hub, example_hub):
    for path in [*own_hub.rglob("*.txt"), *own_hub.rglob("*.html")]:
        path.unlink()
    rewrite_hub(own_hub)
    assert contents(own_hub) == contents(example_hub)


def test_settings_are_kept_until_cleared(own_hub, example_hub):
    options = ["--short-label", "Two\nlines", "--url", "https://example.org/my/hub.txt"]
    subprocess.run([*COMMAND, "hub", own_hub, *options], check=True)
    rewrite_hub(own_hub, email="me@example.org")
    [head] = stanzas(own_hub / "hub.txt")
    assert (head["shortLabel"], head["email"]) == ("Two lines", "me@example.org")
    assert stanzas(own_hub / "hominini/hub.txt")[0]["email"] == "me@example.org"
    page = (own_hub / "index.html").read_text()
    assert "hubUrl=https%3A%2F%2Fexample.org%2Fmy%2Fhub.txt" in page
    assert "load?genome=https%3A%2F%2Fexample.org%2Fmy%2Fhominini%2Fhub.txt" in page
    rewrite_hub(own_hub, short_label="", email="", url="")
    assert contents(own_hub) == contents(example_hub)


def test_a_copy_of_igv_comes_and_goes(own_hub, example_hub, tmp_path):
    (tmp_path / "igv.js").write_text("// igv")
    rewrite_hub(own_hub, igv_js=tmp_path / "igv.js")
    rewrite_hub(own_hub)
    assert (own_hub / "igv.min.js").read_text() == "// igv"
    assert check_hub(own_hub) == []
    rewrite_hub(own_hub, igv_js="")
    assert contents(own_hub) == contents(example_hub)


def test_an_owners_file_is_not_overwritten(own_hub, tmp_path):
    (tmp_path / "igv.js").write_text("// igv")
    (own_hub / "igv.min.js").write_text("// mine")
    before = contents(own_hub)
    with pytest.raises(InputError, match="not trackgen's"):
        rewrite_hub(own_hub, igv_js=tmp_path / "igv.js")
    assert contents(own_hub) == before


@pytest.mark.parametrize(
    "setting",
    [
        {"email": "me@example.org\ngenomesFile x"},
        {"url": "javascript:alert(1)"},
        {"url": "example.org/hub"},
        {"igv_js": "absent.js"},
    ],
)
def test_a_bad_setting_changes_nothing(own_hub, example_hub, setting):
    with pytest.raises(InputError):
        rewrite_hub(own_hub, short_label="New", **setting)
    assert contents(own_hub) == contents(example_hub)


def test_a_full_disk_changes_nothing(own_hub, example_hub, monkeypatch):
    write, room = Path.write_bytes, iter(range(20))

    def write_until_full(path, data):
        if next(room, None) is None:
            write(path, data[:5])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        rewrite_hub(own_hub, email="me@example.org")
    assert contents(own_hub) == contents(example_hub)


def test_the_tutorial(tmp_path):
    assert "email you@example.org" in run_page("docs/browsing.md", tmp_path)


def test_settings_outlast_a_forced_build(own_hub, tmp_path):
    (tmp_path / "igv.js").write_text("// igv")
    trackgen.rewrite_hub(own_hub, email="owner@example.org", igv_js=tmp_path / "igv.js")
    built = trackgen.build(EXAMPLE_MAF, own_hub, tree=EXAMPLE_TREE, tracks="fasta", force=True)
    assert "email owner@example.org" in (own_hub / "hub.txt").read_text()
    assert (own_hub / built.index.labels.igv_js).read_text() == "// igv"
