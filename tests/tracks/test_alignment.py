from io import StringIO

import numpy as np
from Bio import AlignIO
from Bio.Seq import reverse_complement

from tests.tracks.toy import REFERENCE, TREE

ROWS = ["ref", "young", "b", "c", "root", "aside", "d", "e"]


def test_blocks_hold_each_genome_at_its_own_coordinates(toy, hub):
    genomes = {name: toy.genome(TREE.number[name]) for name in ROWS}
    shown = {name: np.full(len(genomes["ref"]), "?") for name in ROWS}
    for row in hub.rows(REFERENCE, "alignment.bb"):
        block = AlignIO.read(StringIO(row["mafBlock"].replace(";", "\n")), "maf")
        names = [record.id.split(".")[0] for record in block]
        assert names == [name for name in ROWS if name == "ref" or name in names]
        on_reference = np.array(block[0].seq) != "-"
        for name, record in zip(names, block, strict=True):
            notes = record.annotations
            at = toy.linear(TREE.number[name], record.id.split(".")[1], 0)
            contig = genomes[name][at : at + notes["srcSize"]]
            strand = contig if notes["strand"] == 1 else reverse_complement(contig)
            assert record.seq.replace("-", "") == strand[notes["start"] :][: notes["size"]]
            shown[name][row["start"] : row["end"]] = np.array(record.seq)[on_reference]
    for name in ROWS:
        node = TREE.number[name]
        want = toy.along(REFERENCE, toy.text[node], toy.state[node] < 2, np.uint8(ord("?")))
        assert "".join(shown[name]) == want.tobytes().decode()


def test_summary_scores_identity(toy, hub):
    rows = hub.rows(REFERENCE, "alignment.summary.bb")
    for name in ROWS[1:]:
        same = toy.text[TREE.number[name]] | 32 == toy.text[REFERENCE] | 32
        same = toy.along(REFERENCE, same, fill=False)
        for row in (row for row in rows if row["src"] == name):
            span = same[row["start"] : row["end"]]
            assert 0 <= span.mean() - float(row["score"]) < 0.001
            span[:] = False
        assert not same.any()
