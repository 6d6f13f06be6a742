"""Input past a limit is refused before it fills memory, and large input below the limits works."""

import os
import resource
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.mafs import TREE, Row, bases, build_hub, format_maf, maf, sequences
from tests.support import as_file
from trackgen import InputError
from trackgen.formats import maf_stream

CAP = 1200 << 20
ROW = b"s human.chr1 0 1 + 9 A\n"


@pytest.mark.parametrize(
    ("option", "start", "endless", "message"),
    [
        (None, b"a\ns human.chr1 0 1 + 9 ", b"A", "line 2: a line is over the limit"),
        (None, b"a\n", ROW, "line 1: a block is over the limit of 1,000,000 rows"),
        (None, b"", b"no MAF\n", "line 1: not a MAF line"),
        ("--tree", b"", b"(", "over the limit of 20,000,000 characters"),
        ("--region", b"", b"chr1", "line 1: over the limit"),
    ],
    ids=["line", "rows", "text", "tree", "bed"],
)
def test_endless_input_under_a_cap_on_memory(tmp_path, option, start, endless, message):
    files = {None: as_file(tmp_path, "in.maf", maf("human 0 A; mouse 0 A"))}
    files |= {"--tree": as_file(tmp_path, "in.nwk", TREE), option: "/dev/stdin"}
    words = [word for pair in files.items() for word in pair if word]
    with subprocess.Popen(
        [sys.executable, "-m", "trackgen", "build", *words, "--threads=1", "-o", tmp_path / "hub"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    ) as build:
        with suppress(BrokenPipeError):
            build.stdin.write(start)
            while True:
                build.stdin.write(endless * 100_000)
        [said] = build.stderr.read().decode().splitlines()
    assert build.returncode == 1
    assert message in said


def test_a_block_of_too_many_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(maf_stream, "CHUNK", 100)
    monkeypatch.setattr(maf_stream, "MAX_BLOCK", 1000)
    with pytest.raises(InputError, match="line 2: a block is over the limit"):
        build_hub(tmp_path, maf(";".join(["human 0 ACGT"] * 100)))


def test_a_block_that_copies_of_the_reference_would_multiply(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* 20,000 copies of the reference"):
        build_hub(tmp_path, maf(";".join(["human 0 A; mouse 0 A"] * 20_000)))


def test_one_wide_block(tmp_path):
    text = bases(1000) * 3000
    block = [Row(f"{name}.chr1", 0, "+", len(text), text) for name in ("human", "mouse", "dog")]
    assert sequences(build_hub(tmp_path, format_maf([block])))["root"] == {"chr1": text}


def test_many_contigs(tmp_path):
    contigs = {f"s{number}": bases(12, number) for number in range(10_000)}
    blocks = [
        [Row(f"{species}.{name}", 0, "+", 12, text) for species in ("human", "dog")]
        for name, text in contigs.items()
    ]
    found = sequences(build_hub(tmp_path, format_maf(blocks[::-1])))
    assert list(found["root"].items()) == list(contigs.items())
