import html
import re

import numpy as np
import py2bit
import pyBigWig
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trackgen
from tests.hub.hubs import ODD_ANCESTOR, stanzas
from tests.support import EXAMPLE_TREE
from trackgen.alignment.assembly import Assembly
from trackgen.formats.bbi import BbiWriter, BedRows, BigBedEncoder, Contigs
from trackgen.hub.index import Exhibit, Genome, Index
from trackgen.hub.labels import distinct_labels
from trackgen.hub.survey import measure, survey
from trackgen.hub.tree_layout import lay_out
from trackgen.hub.write import write_hub
from trackgen.tracks.base import DataFile
from trackgen.tracks.outputs import autosql
from trackgen.trees import parse_tree


def place(position):
    contig, first, last = re.fullmatch(r"(.+):(\d+)-(\d+)", position).groups()
    return contig, int(first) - 1, int(last)


def test_ucsc_and_igv_get_the_same_tracks(example_hub):
    genomes = stanzas(example_hub / "genomes.txt")
    assert len(genomes) == 9
    for genome in genomes:
        head, alone, *tracks = stanzas(example_hub / genome["genome"] / "hub.txt")
        assert head["useOneFile"] == "on"
        assert f"{alone['genome']}/{alone['twoBitPath']}" == genome["twoBitPath"]
        assert tracks == stanzas(example_hub / genome["trackDb"])


def test_ten_tracks_open_and_ancestors_follow_the_tree(own_hub):
    index = own_hub / "index.json"
    index.write_text(index.read_text().replace('"hide"', '"dense"'))
    trackgen.rewrite_hub(own_hub)
    tracks = stanzas(own_hub / "human/trackDb.txt")
    assert sum(track["visibility"] != "hide" for track in tracks) == 10
    names = [t["track"] for t in tracks if t["group"] == "trackgen_Confidence"]
    wanted = ["hominini", "catarrhini", "euarchontoglires", "boreoeutheria", "eutheria"]
    places = [names.index(f"confidence_{name}") for name in wanted]
    assert places == sorted(places)


def test_each_assembly_opens_on_events(example_hub):
    for genome in stanzas(example_hub / "genomes.txt"):
        with pyBigWig.open(str(example_hub / genome["genome"] / "indels.bb")) as events:
            assert len(events.entries(*place(genome["defaultPos"]))) >= 3


def test_events_are_found_on_one_small_contig_of_many(tmp_path):
    names, sizes = [f"c{number}" for number in range(3000)], np.full(3000, 10**8)
    sizes[1234], starts = 10**6, np.arange(700_000, 1_000_000, 2)
    contigs, encoder = Contigs(names, sizes), BigBedEncoder(Contigs(names, sizes))
    with BbiWriter(tmp_path / "a.bb", contigs, autosql("gaps")) as writer:
        writer.add(encoder.add(BedRows(starts * 0 + 1234, starts, starts + 1, ["x", 1])))
        writer.add(encoder.finish())
        writer.finish()
    files = [measure(tmp_path, DataFile("a.bb", "indels", "bigBed", "a"))]
    genome = survey(tmp_path, Genome.of(Assembly("a", "a", names, sizes), "reference"), files)
    contig, start, end = place(genome.position)
    assert contig == "c1234" and 700_000 < start < end <= 1_000_000


def test_mean_confidence_is_that_of_the_values(example_hub):
    genome = Index.read(example_hub).assemblies[1]
    with pyBigWig.open(str(example_hub / genome.folder / "confidence.bw")) as track:
        values = np.concatenate([track.values(name, 0, n) for name, n in track.chroms().items()])
    assert genome.confidence == pytest.approx(np.nanmean(values), abs=0.051)


def test_a_hub_without_tracks_is_valid_and_opens_on_known_bases(tmp_path):
    rows = [f"s {name}.c 90000 900 + 100000 {'ACG' * 300}\n" for name in ("human", "dog", "mouse")]
    (tmp_path / "in.maf").write_text("a\n" + "".join(rows))
    hub = tmp_path / "hub"
    trackgen.build(tmp_path / "in.maf", hub, tree=EXAMPLE_TREE, reference="human", tracks="fasta")
    assert trackgen.check_hub(hub) == []
    for genome in stanzas(hub / "genomes.txt"):
        with py2bit.open(str(hub / genome["twoBitPath"])) as sequence:
            assert set(sequence.sequence(*place(genome["defaultPos"]))) == set("ACG")


def test_a_hosted_reference_goes_by_name_except_for_igv(odd_hub):
    genome = stanzas(odd_hub / "genomes.txt")[0]
    assert genome["genome"] == "hg38" and "twoBitPath" not in genome
    assert stanzas(odd_hub / "hg38/hub.txt")[1]["twoBitPath"] == "hg38.2bit"


def test_names_stay_text(odd_hub):
    assert trackgen.check_hub(odd_hub) == []
    for path in odd_hub.rglob("*.txt"):
        for stanza in stanzas(path):
            stanza.pop("defaultPos", None)  # a contig's name must stay exact
            assert not re.search(r'[<>"\\]', "".join(stanza.values())), path
    for path in odd_hub.rglob("*.html"):
        assert "<img" not in path.read_text("utf-8"), path
    folder = next(g.folder for g in Index.read(odd_hub).assemblies if g.name == ODD_ANCESTOR)
    page = (odd_hub / folder / "description.html").read_text("ascii")
    assert ODD_ANCESTOR in html.unescape(page) and "$" not in page


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=30), max_size=6), st.integers(1, 12))
def test_labels_are_short_distinct_and_on_one_line(texts, copies):
    labels = distinct_labels(texts * copies, 17)
    assert len(set(labels)) == len(texts) * copies
    for label in labels:
        assert 0 < len(label.encode()) <= 17 and label.isprintable() and label == label.strip()


def test_a_hub_of_leaves_needs_no_tree_or_reference(own_hub):
    old = Index.read(own_hub)
    (own_hub / "events.tsv").write_text("kind\tnote\n" + 'copy\t"a\t<b>"\n' * 60)
    (own_hub / "plot.svg").write_text("<svg/>")
    files = [DataFile(f.path, f.kind, f.format, f.assembly) for f in old.files if f.kind == "fasta"]
    files += [DataFile(path, "cluster", path[-3:], "") for path in ("events.tsv", "plot.svg")]
    index = Index(
        command="cluster",
        assemblies=[Genome(**vars(genome) | {"role": "leaf"}) for genome in old.assemblies],
        figures=[Exhibit("plot.svg", "Dot plot")],
        tables=[Exhibit("events.tsv", "Events")],
    )
    write_hub(own_hub, index, files)
    assert trackgen.check_hub(own_hub) == []
    page = (own_hub / "index.html").read_text("utf-8")
    assert page.count("<td>a\t&lt;b&gt;</td>") == 50 and "first 50 rows" in page
    assert '<img src="plot.svg"' in page and 'id="tree"' not in page


@pytest.mark.parametrize(
    ("newick", "across"),
    [
        ("((a:1,b:3)x:1,c:1,d:2)r;", [0.5, 0.25, 1, 0, 0.25, 0.5]),
        ("((a,b)x,c,d)r;", [1, 0.5, 1, 0, 0.5, 0.5]),
    ],
)
def test_the_tree_is_laid_out_in_order_and_to_scale(newick, across):
    nodes = lay_out(parse_tree(newick))
    assert "".join(node.name for node in nodes) == "axbrcd"
    assert "".join(nodes[node.parent_row].name for node in nodes) == "xrxrrr"
    assert [node.x for node in nodes] == across
