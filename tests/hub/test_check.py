import gzip
import json
import re
import shutil
import subprocess
import zlib

import pytest

from tests.hub.hubs import COMMAND
from trackgen import check_hub


def problems(hub):
    return "\n".join(map(str, check_hub(hub)))


def edit(path, pattern, replacement, count=1):
    text, found = re.subn(pattern, replacement, path.read_text(), count=count, flags=re.M)
    assert found
    path.write_text(text)


def overwrite(hub, path, data):
    """As a faulty writer would: index.json agrees with the bad file."""
    (hub / path).write_bytes(data)
    index = json.loads((hub / "index.json").read_bytes())
    next(f for f in index["files"] if f["path"] == path).update(
        size=len(data), crc32=zlib.crc32(data)
    )
    (hub / "index.json").write_text(json.dumps(index))


def test_the_command_passes_a_sound_hub_and_names_what_is_wrong(own_hub):
    command = [*COMMAND, "check", own_hub]
    assert subprocess.run(command).returncode == 0
    (own_hub / "human/age.bb").unlink()
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "human/age.bb: is missing" in done.stderr


@pytest.mark.parametrize(
    "path",
    [
        "human/hominini.link.bb",
        "human/alignment.summary.bb",
        "hominini/chrom.sizes",
        "hominini/confidence.track.html",
        "hominini/hub.txt",
        "genomes.txt",
        "hub.txt",
    ],
)
def test_an_absent_file(own_hub, path):
    (own_hub / path).unlink()
    assert f"{path}: is missing" in problems(own_hub)


@pytest.mark.parametrize(
    "path",
    [
        "hominini/confidence.bw",
        "hominini/indels.bb",
        "hominini/hominini.2bit",
        "hominini/hominini.fa",
        "chains/humanToHominini.over.chain.gz",
    ],
)
def test_a_truncated_or_altered_file(own_hub, path):
    data = (own_hub / path).read_bytes()
    (own_hub / path).write_bytes(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])
    assert problems(own_hub) == f"{path}: was changed: its checksum is not that in index.json"
    (own_hub / path).write_bytes(data[: len(data) // 2])
    assert problems(own_hub).startswith(f"{path}: is truncated")
    overwrite(own_hub, path, data[: len(data) // 2])
    assert path in problems(own_hub)


@pytest.mark.parametrize(
    ("path", "other", "message"),
    [
        ("human/hominini.chain.bb", "human/indels.bb", "schema of a bigChain's bigDataUrl"),
        ("human/hominini.link.bb", "human/hominini.gains.bb", "schema of a bigChain's linkData"),
        ("human/alignment.bb", "human/hominini.link.bb", "schema of a bigMaf's bigDataUrl"),
        ("human/alignment.summary.bb", "human/age.bb", "schema of a bigMaf's summary"),
        ("human/human.2bit", "human/human.fa", "used as a 2bit file, but is not one"),
        ("human/human.2bit", "murinae/murinae.2bit", "human.2bit: gives 'chr1'"),
        ("human/indels.bb", "human/hominini.confidence.bw", "used as a bigBed file"),
        ("hominini/confidence.bw", "murinae/confidence.bw", "confidence.bw: gives 'chr1'"),
        ("hominini/hominini.fa.fai", "murinae/murinae.fa.fai", "fai: gives 'chr1'"),
        ("hominini/chrom.sizes", "tree.nwk", "line 1 is not a contig and its size"),
        ("hominini/chrom.sizes", "murinae/chrom.sizes", "contigs, and index.json says"),
    ],
)
def test_one_file_given_as_another(own_hub, path, other, message):
    overwrite(own_hub, path, (own_hub / other).read_bytes())
    assert message in problems(own_hub)


def test_wrong_contig_names(own_hub):
    path = "human/indels.bb"
    overwrite(own_hub, path, (own_hub / path).read_bytes().replace(b"chr1", b"Chr1", 1))
    assert problems(own_hub) == f"{path}: has the contig 'Chr1', which human lacks"


def test_chains_to_a_contig_that_is_not_there(own_hub):
    path = "chains/humanToHominini.over.chain.gz"
    text = gzip.decompress((own_hub / path).read_bytes())
    overwrite(own_hub, path, gzip.compress(re.sub(rb"(chr1 .*) chr1 ", rb"\1 chrU ", text)))
    assert problems(own_hub) == f"{path}: has the contig 'chrU', which hominini lacks"


def test_a_fasta_that_differs_from_its_2bit(own_hub):
    path = "hominini/hominini.fa"
    overwrite(own_hub, path, (own_hub / path).read_bytes().replace(b"ACG", b"ATG", 1))
    assert f"{path}: differs from hominini/hominini.2bit in chr1:1-" in problems(own_hub)


@pytest.mark.parametrize("size", [0, 5])
def test_only_an_empty_contig_may_be_left_out(own_hub, size):
    path = "hominini/chrom.sizes"
    overwrite(own_hub, path, (own_hub / path).read_bytes() + b"extra\t%d\n" % size)
    assert ("hominini.fa.fai: lacks the contig 'extra'" in problems(own_hub)) == bool(size)


def test_a_link_out_of_the_hub(own_hub, tmp_path):
    (own_hub / "tree.nwk").rename(tmp_path / "tree.nwk")
    (own_hub / "tree.nwk").symlink_to(tmp_path / "tree.nwk")
    assert "tree.nwk: lies outside the hub" in problems(own_hub)


TRACKS = "human/trackDb.txt"


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "message"),
    [
        ("genomes.txt", "^defaultPos .*", "defaultPos chrU:1-9", "not a place in human"),
        ("genomes.txt", "^defaultPos .*", "defaultPos chr1:9-99999999", "not a place"),
        ("human/hub.txt", "^defaultPos .*", "defaultPos chr1:9-1", "not a place"),
        ("genomes.txt", r"human\.2bit", "human.fa", "used as a 2bit file"),
        ("genomes.txt", "chrom.sizes", "sizes", "chromSizes names human/sizes, which is missing"),
        ("genomes.txt", "^organism .*\n", "", "genome human has no organism"),
        ("genomes.txt", "(?s)genome murinae.*?\n\n", "", "lacks the assembly murinae"),
        ("hub.txt", "^email .*\n", "", "has no email"),
        ("hub.txt", "^longLabel .*", "longLabel " + "x" * 77, "line 3: longLabel is longer"),
        ("hub.txt", "(?s).+", "", "does not start with a hub stanza"),
        ("human/hub.txt", "^useOneFile on\n", "", "has no useOneFile"),
        (TRACKS, "^shortLabel .*", "shortLabel " + "x" * 18, "longer than 17"),
        (TRACKS, "^shortLabel .*", "shortLabel Substitutions", "two tracks have the shortLabel"),
        (TRACKS, "^visibility", "visiblity", "unknown setting visiblity: is it visibility?"),
        (TRACKS, "^visibility .*", "visibility shown", "not a visibility"),
        (TRACKS, "^type bigBed", "type bigbed", "not a type of track"),
        (TRACKS, "^type bigBed 9", "type bigBed 19", "fields, not 19"),
        (TRACKS, "^group .*", "group other", "group other is not defined"),
        (TRACKS, r"^filter\.length", "filter.lenght", "field 'lenght', which the file lacks"),
        (TRACKS, "^linkDataUrl .*\n", "", "has no linkDataUrl"),
        (TRACKS, "^summary .*\n", "", "has no summary"),
        (TRACKS, "indels.bb", "../../indels.bb", "outside the hub"),
        (TRACKS, "hominini.confidence", "murinae.confidence", "but index.json says"),
        (TRACKS, "(?s)track age.*", "", "lacks the track age"),
        (TRACKS, "\n\ntrack", "\ntrack", "track is set twice"),
        (TRACKS, "^track age", "track a-ge", "cannot name a track"),
    ],
)
def test_wrong_text(own_hub, path, pattern, replacement, message):
    edit(own_hub / path, pattern, replacement)
    assert message in problems(own_hub)


def test_too_many_open_tracks(own_hub):
    edit(own_hub / TRACKS, "visibility hide", "visibility dense", count=0)
    assert "open at first, more than 10" in problems(own_hub)


def test_an_owner_may_add_tracks_and_save_text_as_windows_does(own_hub):
    shutil.copy(own_hub / "human/age.bb", own_hub / "human/mine.bb")
    text = (own_hub / TRACKS).read_text() + (
        "# mine\ntrack mine\n  type bigBed 9 +\nbigDataUrl\tmine.bb\nshortLabel Mine\n"
        "longLabel My \\\n track\n\ntrack reads\ntype bam\nshortLabel Reads\nlongLabel Reads\n"
        "bigDataUrl https://example.org/a.bam"
    )
    (own_hub / TRACKS).write_text(text, "utf-8-sig", newline="\r\n")
    assert problems(own_hub) == ""
