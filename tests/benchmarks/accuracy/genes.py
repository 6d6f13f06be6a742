"""Stops and frameshifts that reconstruction puts into real genes: `trackgen evaluate --genes`."""

from tests.benchmarks.accuracy.cases import built
from tests.benchmarks.accuracy.page import write_table
from trackgen.simulate.scoring.evaluate import evaluate_genes


def encode(folder):
    maf, genes = folder / "ENr334-100k.maf.gz", folder / "gencode.ENr334.gp"
    with built(
        maf, None, "hg18", model=folder / "rev.mod", ancestors="all", tracks="alignment"
    ) as hub:
        _write("encode", evaluate_genes(hub.folder, genes))


def zymoseptoria(folder, tree):
    genes = folder / "Mgraminicolav2.FrozenGeneCatalog20080910.gff.gz"
    with built(folder / "tba_refIPO323.maf.gz", tree, "Ztritici_IPO323", tracks="alignment") as hub:
        _write("zymoseptoria", evaluate_genes(hub.folder, genes))


def _write(name, found):
    surveys = {"transcripts": found.transcripts, "exons": found.exons}
    header = [f"In {s.intact:,} intact {unit} of {s.aligned:,}" for unit, s in surveys.items()]
    rows = [
        [ancestor, *("{:,} / {:,} / {:,}".format(*s.ancestors[ancestor]) for s in surveys.values())]
        for ancestor in found.exons.ancestors
    ]
    write_table(name, ["Ancestor", *header], rows)
