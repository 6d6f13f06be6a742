import gzip
import re
import subprocess
from typing import get_args

import pytest
from typer.testing import CliRunner

import trackgen
from tests.docs import ROOT, run_page
from tests.hub.convert.truth import records
from tests.hub.hubs import COMMAND, ODD_ANCESTOR
from tests.support import EXAMPLE_MAF, EXAMPLE_TREE
from trackgen import InputError
from trackgen.cli import app
from trackgen.cli.convert import Format
from trackgen.hub.convert import FORMATS
from trackgen.hub.convert.output import file_name


def test_the_manual_runs(tmp_path):
    page = (ROOT / "docs/convert.md").read_text("utf-8")
    shown = re.search(r"```text\n(.*?)```", page, re.S)[1]
    assert run_page("docs/convert.md", tmp_path).split() == shown.split()
    assert list(get_args(Format)) == list(FORMATS)
    assert all(f"| `{name}` |" in page for name in FORMATS)


def test_the_python_examples_run(tmp_path, monkeypatch):
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in trackgen._PUBLIC if f"trackgen.{name}(" not in page] == []
    (tmp_path / "hub").symlink_to(EXAMPLE_MAF.parent)
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), {})


def test_an_ancestor_goes_by_its_name_or_its_descendants(toy_hub):
    hub = trackgen.open_hub(toy_hub)
    assert [hub.ancestor(name).name for name in ("young", "b+ref", "b + e")] == [
        "young",
        "young",
        "root",
    ]
    for name, message in [
        ("yung", "did you mean young"),
        ("b+c", "no ancestor middle.* has the ancestors root, aside, young"),
        ("b+x", "tree has no x"),
        (None, "choose one with --ancestor"),
    ]:
        with pytest.raises(InputError, match=message):
            hub.ancestor(name)


@pytest.mark.parametrize(
    "region, message",
    [("chrX:1-5", "names chrX, but ref has chr2"), ("chr1:900001-900002", "not on")],
)
def test_a_region_must_be_on_the_genome(toy_hub, region, message):
    with pytest.raises(InputError, match=message):
        trackgen.convert(toy_hub, to="fasta", ancestor="root", region=region)


def test_a_contig_that_only_the_ancestor_has_needs_no_option(toy_hub):
    hub = trackgen.open_hub(toy_hub)
    own = [(a, c) for a in map(hub.ancestor, hub.ancestors) for c in a.contigs.keys() - hub.contigs]
    assert own
    assert [len(a.sequence(contig)) for a, contig in own] == [a.contigs[c] for a, c in own]


def test_intervals_on_other_contigs_are_reported(toy_hub, tmp_path):
    region = [("chrX", 0, 9), ("chr1", 0, 9)]
    notes = trackgen.convert(toy_hub, tmp_path / "o", to="bed", ancestor="root", region=region)
    assert notes == ["Left out the region's intervals on chrX, which ref lacks."]


def test_nothing_is_replaced_without_force(toy_hub, tmp_path):
    options = {"to": "aligned-fasta", "ancestor": "root"}
    (tmp_path / "chr10.fa").write_text("mine")
    (tmp_path / "other").write_text("mine")
    for output, split in ((tmp_path / "chr10.fa", False), (tmp_path, True)):
        with pytest.raises(InputError, match="--force"):
            trackgen.convert(toy_hub, output, split=split, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * 2
    trackgen.convert(toy_hub, tmp_path, split=True, force=True, **options)
    trackgen.convert(toy_hub, tmp_path / "new" / "all.fa.gz", **options)
    parts = b"".join((tmp_path / f"{c}.fa").read_bytes() for c in ("chr2", "chr10", "chr1"))
    assert parts == gzip.decompress((tmp_path / "new" / "all.fa.gz").read_bytes())
    assert len(list(tmp_path.iterdir())) == 5


def test_names_stay_text(odd_hub, tmp_path):
    trackgen.convert(odd_hub, tmp_path, to="aligned-fasta", ancestor=ODD_ANCESTOR, split=True)
    (path,) = tmp_path.iterdir()
    assert {n: len(s) for n, s in records(path.read_text())} == trackgen.open_hub(odd_hub).contigs
    names = [file_name(name, ".fa") for name in ("..", "../x", "..%2Fx", "chr1.1")]
    assert names == ["%2E..fa", "%2E.%2Fx.fa", "%2E.%252Fx.fa", "chr1.1.fa"]


def test_a_hosted_reference_is_read_from_2bit(odd_hub, example_hub, tmp_path):
    for hub, name in ((odd_hub, "a"), (example_hub, "b")):
        trackgen.convert(hub, tmp_path / name, to="paf", ancestor="catarrhini")
    a, b = ([row.split()[9] for row in (tmp_path / n).read_text().splitlines()] for n in "ab")
    assert a == b != []


def test_a_lacking_track_is_named_with_the_way_to_build_it(tmp_path):
    hub = tmp_path / "hub"
    trackgen.build(EXAMPLE_MAF, hub, tree=EXAMPLE_TREE, ancestors="murinae", tracks="fasta")
    trackgen.convert(hub, tmp_path / "whole.fa", to="fasta")
    asked = [{"to": to} for to in FORMATS if to not in ("fasta", "vcf")]
    asked += [{"to": "fasta", "region": "chr1"}, {"to": "fasta", "min_confidence": 9}]
    for options in [*asked, {"to": "vcf", "vcf": "in.vcf"}]:
        tracks = "default,posteriors" if options["to"] == "probs" else "default"
        with pytest.raises(InputError, match=f"--tracks {tracks}$"):
            trackgen.convert(hub, tmp_path / "out", **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hub", "whole.fa"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:2000] + bytes(99) + data[2099:]]
)
def test_a_damaged_hub_leaves_the_old_output(own_hub, tmp_path, damage):
    path = own_hub / "human" / "substitutions.bb"
    path.write_bytes(damage(path.read_bytes()))
    (tmp_path / "out").write_text("old")
    with pytest.raises(InputError, match=r"substitutions\.bb cannot be read"):
        trackgen.convert(own_hub, tmp_path / "out", to="tsv", ancestor="murinae", force=True)
    assert (tmp_path / "out").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "options",
    [
        "--to gff",
        "--to vcf",
        "--to fasta --vcf in.vcf",
        "--to fasta --split",
        "--to fasta --min-confidence 61",
        "--to fasta --events indels",
        "--to maf --coordinates ancestor",
    ],
)
def test_options_that_do_not_go_together_are_a_usage_error(toy_hub, options):
    assert CliRunner().invoke(app, ["convert", str(toy_hub), *options.split()]).exit_code == 2


def test_a_closed_pipe_is_quiet(toy_hub):
    command = [*COMMAND, "convert", toy_hub, "--ancestor", "root", "--to", "probs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"#p(A)\tp(C)\tp(G)\tp(T)\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
