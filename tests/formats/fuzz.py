"""Feeds the readers damaged files. Anything but a result or an InputError ends it with a traceback.

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=... python -m tests.formats.fuzz FOLDER FIRST_SEED COUNT
"""

import random
import re
import shutil
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import trackgen
from tests.mafs import TREE, Row, cut_up, format_maf, random_alignment, scramble
from tests.pipeline.test_genomes import fasta, write_twobit
from tests.pipeline.test_trees import MOD
from tests.support import read
from trackgen import InputError
from trackgen.alignment import tidy
from trackgen.alignment.columns import load_columns
from trackgen.formats import maf_stream
from trackgen.jit import kernel

TOKENS = [
    *b"a s e i q # + - ? . 0 1 -1 4294967295 99999999999999999999 N ( ) , : ; ' [ nan".split(),
    *(b"", b" ", b"\n", b"\n\n", b"\r", b"\0", b"\xff", b"human", b"mouse.chr1", b">"),
]


def damage(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        parts = re.split(rng.choice([rb"(?<=\n)", rb"([ \n])", rb"(?s)(?=.)"]), data)
        at, choice = rng.randrange(len(parts)), rng.random()
        if choice < 0.1:
            del parts[at:]
        else:
            parts[at] = rng.choice(TOKENS if choice < 0.6 else parts)
        data = b"".join(parts)
    return data


def disorder(blocks, rng):
    """Well-formed, but with copies, overlaps, empty rows, dots, e lines and wrong sizes."""
    for block in rng.choices(blocks, k=rng.randrange(20)):
        if block:
            name = f"{rng.choice(['human', 'mouse', 'dog'])}.chr{rng.randint(1, 2)}"
            letters = rng.choice(["A-", "-", "ACGTRn", "A-----", "A."])
            text = "".join(rng.choices(letters, k=len(block[0].text)))
            row = Row(name, rng.randrange(50), rng.choice("++--?"), block[0].total, text)
            absent = f"e {name} 5 5 + {row.total} {rng.choice('CIM')}\n"
            resized = str(row).replace(f" {row.size} {row.strand}", f" 1 {row.strand}")
            block.append(rng.choice([row, row, row, absent, resized]))
    return blocks + rng.choices(blocks, k=rng.randrange(3))


def attempt(folder, seed):
    rng, whole = random.Random(seed), random_alignment(seed, width=120)
    maf_stream.CHUNK, tidy.MAX_WIDTH = rng.choice([500, 1 << 22]), rng.choice([3, 1 << 14])
    (folder / "genomes").mkdir(parents=True)
    contigs = {
        b[0].name[-4:]: f"{'N' * 7}{b[0].text.replace('-', '')}".ljust(170, "n") for b in whole
    }
    write_twobit(folder / "genomes/human.2bit", contigs)
    files = {
        "in.maf": format_maf(disorder(scramble(cut_up(whole, rng), rng), rng)).encode(),
        "in.nwk": TREE.encode(),
        "in.mod": MOD.encode(),
        "in.bed": b"chr1\t10\t40\nchr1\t60\t61\nchr2\t0\t170\n",
        "names": b"fly\t-\nmus\tmouse\n",
        "genomes/human.2bit": (folder / "genomes/human.2bit").read_bytes(),
        "genomes/dog.fa": fasta(dict.fromkeys(contigs, "N" * 170)),
    }
    victim = rng.choice([*files, *["in.maf"] * 5, *[""] * 8])
    for name, data in files.items():
        (folder / name).write_bytes(damage(data, rng) if name == victim else data)
    options = {"model": folder / "in.mod", "rename": folder / "names"}
    if victim.startswith("genomes") or rng.random() < 0.1:
        options["genomes"] = folder / "genomes"
    if victim == "in.bed" or rng.random() < 0.4:
        options["region"] = str(folder / "in.bed")

    def columns(scratch):
        try:
            alignment = read(folder / scratch, folder / "in.maf", folder / "in.nwk", **options)
        except InputError:
            return None
        cut = rng.randint(1, alignment.width)
        cores = [(a, b) for a, b in [(0, cut), (cut, alignment.width)] if a < b]
        parts = map(load_columns, alignment.shards(cores, np.zeros(1, np.int64), rng.randrange(9)))
        return np.hstack([part.text[:, part.core] for part in parts]).tolist()

    (folder / "a").mkdir(), (folder / "b").mkdir()
    found = columns("a")
    with suppress(InputError):
        trackgen.index(folder / "in.maf")
    assert found is None or columns("b") == found, "the index or the shards changed the columns"
    return "refused" if found is None else "read"


def past_the_end(values):
    return values[len(values)]


def main(folder, first, count):
    with pytest.raises(IndexError):  # or bounds are not being checked
        kernel(past_the_end)(np.zeros(1))
    outcomes = Counter()
    for seed in range(int(first), int(first) + int(count)):
        outcomes[attempt(Path(folder, str(seed)), seed)] += 1
        shutil.rmtree(Path(folder, str(seed)))  # so that only the inputs of a failure stay
    print(outcomes["read"], outcomes["refused"])


if __name__ == "__main__":
    main(*sys.argv[1:])
