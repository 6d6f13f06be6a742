"""Damaged MAFs, and files that are not MAFs: one message, with file and line."""

import gzip
import re

import pysam
import pytest
from xopen import xopen

from tests.mafs import build_hub, maf, seen
from trackgen import InputError
from trackgen.formats import maf_stream
from trackgen.formats.bgzf import END_MARKER

GOOD = maf(*(f"human {at} ACGT; mouse {at} ACGA" for at in range(0, 400, 4)))  # 401 lines
ROW = "a\ns human.chr1 500 4 + 1000 ACGT\n"


@pytest.mark.parametrize("chunk", [2560, 1 << 22])
@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (ROW + "s mouse.chr1 500 3 + 1000 ACG\n", "404: this row's text is not as long"),
        (ROW + "s mouse.chr1 500 4 + 1000 AC", "404: the file is cut off"),
        (ROW + "s mouse.chr1 5", "404: the file is cut off"),
        (ROW + "i human.chr1 C 0", "404: the file is cut off"),
        (ROW + "q human.chr1 99", "404: the file is cut off"),
        (ROW + "\na score=1", "405: the file is cut off"),
        (ROW[:-2], "403: the file is cut off"),
        (ROW + "s mouse.chr1 997 4 + 1000 ACGT\n", "404: the row lies past the end"),
        (ROW + "s mouse.chr1 1001 9 - 1000 ACGT\n", "404: the row lies past the end"),
        (ROW + "s mouse.chr9 0 0 + 0 ACGT\n", "404: the row lies past the end"),
        (ROW + "s mouse.chr1 500 4 + 999 ACGT\n", "404: an earlier row gave this contig another"),
        (ROW + "s mouse.chr1 -5 4 + 1000 ACGT\n", "404: start, size and source size"),
        (ROW + "s mouse.chr1 500 4 x 1000 ACGT\n", "404: the strand must be"),
        (ROW + "s mouse.chr1 500 4 + ACGT\n", "404: a row needs six fields"),
        (ROW + "s mouse.chr1 500 4 + 1000 ACGE\n", "404: the text has a character"),
        (ROW + "\ns mouse.chr1 500 4 + 1000 ACGT\n", "405: a row outside any block"),
        (ROW + "ACGT\n", "404: not a MAF line"),
        (ROW + "s mouse.a\u2028b 0 4 + 9 ACGT\n", "404: the name .* is not printable"),
        (ROW + f"s mouse.x 0 4 + {2**32} ACGT\n", "404: the contig is longer than the limit"),
        (ROW + f"s mouse.x 0 4 + {10**40} ACGT\n", "404: the contig is longer than the limit"),
        (ROW + f"s mouse.{'x' * 250} 0 4 + 9 ACGT\n", "404: the name is longer than the limit"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_damage_gives_its_line_and_no_hub(tmp_path, monkeypatch, chunk, ending, message):
    monkeypatch.setattr(maf_stream, "CHUNK", chunk)
    with pytest.raises(InputError, match=f"in.maf, line {message}"):
        build_hub(tmp_path, GOOD + ending, threads=2)
    assert {path.name for path in tmp_path.iterdir()} == {"in.maf", "in.nwk"}


@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.99])
def test_a_cut_off_compressed_file(tmp_path, form, kept):
    with xopen(path := tmp_path / f"in.{form}", "w", threads=0) as out:
        out.write(GOOD)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"line \d+: the file is cut off or damaged"):
        seen(tmp_path, path)


def test_bgzf_cut_off_between_its_members(tmp_path):
    with pysam.BGZFile(str(path := tmp_path / "in.gz"), "wb") as out:
        out.write(GOOD.encode())
    path.write_bytes(path.read_bytes().removesuffix(END_MARKER))
    with pytest.raises(InputError, match="lacks BGZF's end marker"):
        seen(tmp_path, path)


def test_joined_gzip_files_are_one(tmp_path):
    (path := tmp_path / "in.gz").write_bytes(gzip.compress(GOOD.encode()) + gzip.compress(b"#\n"))
    assert seen(tmp_path, path)[0]["mouse"] == "ACGA" * 100


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"#version 2.4\nHugo_Symbol\tEntrez_Gene_Id\n", "is a mutation annotation file"),
        (b"\x89HDF\r\n\x1a\n\0\0", "is a HAL file; export it with"),
        (b"\xeb\xf2\x89\x87\4\0", "is a bigMaf file; convert it with"),
        (b"#taf version:1\n", "is a TAF file"),
        (b">human\nACGT\n", "is FASTA"),
        (GOOD.encode("utf-16"), "is UTF-16"),
        (GOOD.replace("\n", "\r").encode(), "lines end in CR alone"),
        (b"", "no alignment blocks"),
        (b"##maf version=1\n", "no alignment blocks"),
        (maf("mouse 0 AC; rat 0 AC").encode(), "no block has sequence of the reference, human"),
        (maf("human 0 AC").encode(), "only human has sequence"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mix_ups_are_named(tmp_path, data, message):
    (path := tmp_path / "in.maf").write_bytes(data)
    with pytest.raises(InputError, match=re.escape(message)):
        seen(tmp_path, path)
