"""Builds that recover, realign, or mark what is unknown."""

import gzip
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import edlib
import numpy as np
import pytest
from Bio import SeqIO

from tests.ancestors.refine.support import mutated
from tests.docs import run_page
from tests.mafs import (
    TREE,
    Row,
    bases,
    build_hub,
    contents,
    cut_up,
    format_maf,
    random_alignment,
    reverse_complement,
    scramble,
    sequences,
)
from tests.support import read
from trackgen.ancestors.refine.sequences import _span, read_bases
from trackgen.hub.index import Index
from trackgen.pipeline import realign
from trackgen.pipeline.options import Inputs, Settings, no_progress
from trackgen.pipeline.refine import refine_alignment
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol

LEFT, LOST, RIGHT = bases(400, 1), bases(150, 2), bases(400, 3)
OTHERS = ("chimp", "mouse", "rat", "dog")


def write_genomes(folder, genomes):
    """From the text of `species.contig`."""
    (folder / "genomes").mkdir()
    for name, text in genomes.items():
        species, contig = name.split(".")
        with (folder / "genomes" / f"{species}.fa").open("a") as handle:
            handle.write(f">{contig}\n{text}\n")
    return folder / "genomes"


def projected(middles):
    """A MAF of two blocks, which leaves out what some species have between them; and genomes."""
    blocks, genomes = [[], []], {}
    for seed, name in enumerate(("human", *OTHERS)):
        text = mutated(LEFT + middles.get(name, "") + RIGHT, 0.02, seed)
        strand = "-" if name == "rat" else "+"
        genomes[f"{name}.chr1"] = reverse_complement(text) if name == "rat" else text
        for block, start in zip(blocks, (0, len(text) - 400), strict=True):
            block.append(Row(f"{name}.chr1", start, strand, len(text), text[start : start + 400]))
    return format_maf(blocks), genomes


def counts(built):
    return {name: each.count for name, each in built.index.refined.items()}


def distance(a, b):
    return edlib.align(a.upper().replace("N", ""), b.upper())["editDistance"]


def chained(built, ending):
    """Aligned bases in a chain file."""
    [path] = (built.folder / "chains").glob(f"{ending}.over.chain.gz")
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return sum(int(line.split()[0]) for line in lines if line[:1].isdigit())


def test_what_the_reference_lost_is_recovered(tmp_path):
    text, genomes = projected(dict.fromkeys(OTHERS, LOST))
    built = build_hub(tmp_path, text, genomes=write_genomes(tmp_path, genomes), tracks="default")
    assert distance(sequences(built)["glires"]["chr1"], LEFT + LOST + RIGHT) < 5
    assert counts(built) == {"recovered_bases": 600, "realigned_columns": 800}
    assert (chained(built, "murinaeToRat"), chained(built, "gliresToHuman")) == (950, 800)


def test_genomes_for_only_some_species(tmp_path):
    text, genomes = projected(dict.fromkeys(OTHERS, LOST))
    some = write_genomes(tmp_path, {name: genomes[name] for name in ("rat.chr1", "dog.chr1")})
    ancestor = sequences(build_hub(tmp_path, text, genomes=some))["glires"]["chr1"]
    assert "N" not in ancestor
    assert distance(ancestor, LEFT + LOST + RIGHT) < 12


def test_an_assembly_gap_is_not_recovered(tmp_path):
    text, genomes = projected(dict.fromkeys(OTHERS, LOST))
    mouse = genomes["mouse.chr1"]
    genomes["mouse.chr1"] = mouse[:440] + "N" * 70 + mouse[510:]
    built = build_hub(tmp_path, text, genomes=write_genomes(tmp_path, genomes))
    assert counts(built)["recovered_bases"] == 530
    assert distance(sequences(built)["murinae"]["chr1"], LEFT + LOST + RIGHT) < 12


@pytest.mark.parametrize(("reference_goes_on", "length"), [(False, 6800), (True, 800)])
def test_flanks_are_recovered_unless_the_maf_is_an_excerpt(tmp_path, reference_goes_on, length):
    rows, genomes = [], {}
    for name in ("human", *OTHERS):
        flank = bases(6000, 4) * (reference_goes_on or name != "human")
        text = genomes[f"{name}.chr1"] = mutated(LEFT + RIGHT + flank, 0.02, name)
        rows.append(Row(f"{name}.chr1", 0, "+", len(text), text[:800]))
    built = build_hub(tmp_path, format_maf([rows]), genomes=write_genomes(tmp_path, genomes))
    assert len(sequences(built)["glires"]["chr1"]) == length


def test_nothing_is_recovered_outside_a_region(tmp_path):
    text, genomes = projected({})
    folder = write_genomes(tmp_path, genomes)
    built = build_hub(tmp_path, text, genomes=folder, region="chr1:101-300")
    assert len(sequences(built)["glires"]["chr1"]) == 200


@pytest.mark.parametrize("with_genomes", [False, True])
def test_like_jumps_become_n(tmp_path, with_genomes):
    text, genomes = projected({"chimp": LOST, "mouse": LOST[:140], "rat": LOST, "dog": LOST * 3})
    options = {"genomes": write_genomes(tmp_path, genomes), "refine": False} if with_genomes else {}
    built = build_hub(tmp_path, text, tracks="default", **options)
    ancestor = sequences(built)["glires"]["chr1"]
    assert (ancestor.find("N"), ancestor.count("N"), len(ancestor)) == (400, 150, 950)
    assert counts(built) == {"unknown_stretches": 1, "unknown_columns": 150}
    pairs = ("gliresToHuman", "homininiToChimp", "murinaeToRat", "rootToDog")
    assert {chained(built, pair) for pair in pairs} == {800}


@pytest.mark.parametrize("middles", [{"mouse": LOST}, {"mouse": LOST[:20], "dog": LOST}])
def test_lone_or_unlike_jumps_add_nothing(tmp_path, middles):
    built = build_hub(tmp_path, projected(middles)[0])
    assert {len(each["chr1"]) for each in sequences(built).values()} == {800}


def test_a_clade_s_jump_adds_n_only_to_its_own_ancestor(tmp_path):
    found = sequences(build_hub(tmp_path, projected({"mouse": LOST, "rat": LOST})[0]))
    assert [found[name]["chr1"].count("N") for name in ("murinae", "glires")] == [150, 0]


def test_a_jump_over_what_is_aligned_elsewhere_adds_nothing(tmp_path):
    text, _ = projected(dict.fromkeys(OTHERS, LOST))
    moved = [Row("human.chr2", 0, "+", 150, LOST)]
    moved += [Row(f"{name}.chr1", 400, "+-"[name == "rat"], 950, LOST) for name in OTHERS]
    assert not counts(build_hub(tmp_path, text + format_maf([moved]).split("\n", 1)[1]))


def test_realignment_without_genomes_mends_a_shifted_species(tmp_path):
    root = LEFT + RIGHT
    texts = {name: mutated(root, 0.02, name) for name in ("human", *OTHERS)}
    rows = {name: text[:500] + "-" * 9 + text[500:] for name, text in texts.items()}
    for name in ("mouse", "rat"):
        rows[name] = texts[name][:300] + "-" * 9 + texts[name][300:]
    text = format_maf([[Row(f"{name}.chr1", 0, "+", 800, row) for name, row in rows.items()]])
    built = build_hub(tmp_path, text, refine=True, tracks="default")
    assert counts(built) == {"realigned_columns": 809}
    assert chained(built, "murinaeToMouse") == 800


def test_plain_builds_do_not_import_the_aligner():
    code = "import sys, trackgen.pipeline.build; sys.exit('refine.pair' in str(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(realign, "window_step", lambda _: 200)


def test_blocks_and_threads_make_no_difference(tmp_path, small_windows):
    blocks, rng, genomes = random_alignment(1), random.Random(1), {}
    for block in blocks:
        for index, row in enumerate(block):
            letters = row.text.replace("-", "")
            text = (bases(7) + letters + bases(row.total, 9))[: row.total]
            genomes[row.name] = reverse_complement(text) if row.strand == "-" else text
            if row.name.startswith("mouse"):  # misaligned
                block[index] = row._replace(text=letters.ljust(len(row.text), "-"))
    options = {"genomes": write_genomes(tmp_path, genomes), "tracks": "default"}
    whole = build_hub(tmp_path, format_maf(blocks), output="whole", **options)
    parts = format_maf(scramble(cut_up(blocks, rng, 100), rng))
    other = build_hub(tmp_path, parts, threads=3, **options)
    assert counts(whole) == counts(other)
    assert counts(whole)["realigned_columns"] > 600
    but = ("index.json", "index.html")
    assert contents(whole.folder, but) == contents(other.folder, but)


class Pickling(ThreadPoolExecutor):
    """Passes tasks and results as a cluster would."""

    def submit(self, function, *arguments):
        def copy(value):
            return pickle.loads(pickle.dumps(value))

        return super().submit(lambda: copy(function(*copy(arguments))))


@pytest.mark.parametrize("seed", [*range(6), 61, 68])  # these two step across contigs
def test_each_base_is_used_once_and_is_the_genome_s(tmp_path, small_windows, seed):
    """Rows are dropped, inverted, moved to other places and contigs, and filled with N."""
    rng, genomes, blocks = random.Random(seed), {}, [[] for _ in range(30)]
    pieces = [bases(rng.randint(1, 90), 100 * seed + index) for index in range(30)]
    for name in ("human", *OTHERS):
        order, rows, contig = list(range(30)), [], 0
        for _ in range(0 if name == "human" else 3):
            order.insert(rng.randrange(30), order.pop(rng.randrange(30)))
        for index in order:
            contig += rng.random() < 0.08
            source, text = f"{name}.chr{contig}", mutated(pieces[index], 0.05, rng.random())
            text = "N" * len(text) if rng.random() < 0.05 else text
            flipped = name != "human" and rng.random() < (0.9 if name == "rat" else 0.1)
            rows.append((index, source, len(genomes.setdefault(source, "")), flipped, text))
            genomes[source] += reverse_complement(text) if flipped else text
        for index, source, start, flipped, text in rows:
            row = Row(source, start, "+", len(genomes[source]), text)
            row = row._replace(text=reverse_complement(text)).flipped() if flipped else row
            if rng.random() < 0.8:
                blocks[index].append(row)
    text, folder = (
        format_maf(scramble([*filter(None, blocks)], rng)),
        write_genomes(tmp_path, genomes),
    )
    before = read(tmp_path, text, TREE, genomes=folder)
    with Pickling(1) as executor:
        after, found = refine_alignment(
            before, Inputs([]), Settings(refine=True), executor, no_progress
        )

    def held(alignment):
        table, sources = alignment.order.blocks, alignment.sources
        for each in read_bases(alignment.spool.load(table), table["flip"].copy(), np.arange(5)):
            each = each.take(each.places >= 0)
            places = zip(*_span(each.places, 1), each.letters.tobytes().decode(), strict=True)
            for source, position, falling, letter in places:
                name = (
                    f"{alignment.full_tree.names[sources.leaves[source]]}.{sources.contigs[source]}"
                )
                assert genomes[name][position] == (
                    reverse_complement(letter) if falling else letter
                )
                yield name, position

    old, new = set(held(before)), list(held(after))
    assert len(new) == len(set(new)) == len(old) + found["recovered_bases"]
    assert old < set(new)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refine") / "truth"
    write_simulation(simulate(protocol=Protocol(length=8000, seed=5)), folder)
    return folder


def build_simulated(simulated, tmp_path, name, output, **options):
    maf, tree = simulated / f"{name}.maf.gz", simulated / "tree.nwk"
    return sequences(build_hub(tmp_path, maf, tree, output, **options))


def test_a_true_alignment_is_left_as_it_is(simulated, tmp_path):
    refined = build_simulated(simulated, tmp_path, "true", "a", genomes=simulated / "genomes")
    assert refined == build_simulated(simulated, tmp_path, "true", "b")


def test_a_projection_with_genomes_is_nearly_as_good_as_the_truth(simulated, tmp_path):
    with gzip.open(simulated / "ancestors.fa.gz", "rt") as handle:
        truth = {record.id: str(record.seq) for record in SeqIO.parse(handle, "fasta")}

    below_root = set(truth) - {"eutheria"}

    def errors(*arguments, **options):
        found = build_simulated(simulated, tmp_path, *arguments, **options)
        return sum(distance("".join(found[name].values()), truth[name]) for name in below_root)

    refined = errors("multiz", "a", genomes=simulated / "genomes")
    assert refined < 1.6 * errors("true", "b")
    assert refined < 0.5 * errors("multiz", "c")


def test_the_commands_of_the_manual(tmp_path):
    run_page("docs/refinement.md", tmp_path)
    assert Index.read(tmp_path / "refined").refined["recovered_bases"].count > 0
