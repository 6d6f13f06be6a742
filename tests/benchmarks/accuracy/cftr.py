"""Gain and loss since Boreoeutheria in the real CFTR region, as in the paper's Table 2."""

from typing import NamedTuple

import numpy as np

from tests.benchmarks.accuracy import sets
from tests.benchmarks.accuracy.cases import TARGET, built, method_options
from tests.benchmarks.accuracy.descent import Descent
from tests.benchmarks.accuracy.events import events_below
from tests.benchmarks.accuracy.page import write_table

MOST_ABSENT = 2  # species without sequence
SMALL = 10
PAPER = {
    "human": "8.6 / 21.7 / 11.3",
    "mouse": "differs at 55 to 60, lost 39",
    "rat": "differs at 55 to 60, lost 39",
    "hedgehog": "differs at 58, lost 50",
}
SHOWN = ("human", "mouse", "hedgehog")


class Survey(NamedTuple):
    size: int  # of the ancestor, where enough species have sequence
    changes: dict  # by species
    small: np.recarray  # indels


def survey(folder, maf, method="default"):
    options = {"ancestors": "all", "tracks": "chains,indels"} | method_options(method, folder)
    with built(folder / f"{maf}.maf.gz", folder / "tree.nwk", **options) as hub:
        descent = Descent(hub, folder / "genomes", TARGET)
        tree, top = descent.tree, descent.tree.number[TARGET]
        ways = {tree.names[leaf]: descent.of(leaf) for leaf in tree.leaves}
        region = np.sum([~way.covered() for way in ways.values()], axis=0) <= MOST_ABSENT
        changes = {name: ways[name].changes(region) for name in tree.names[slice(*tree.spans[top])]}
        younger = [tree.names[node] for node in tree.ancestors if top in tree.lineage(node)]
        return Survey(region.sum(), changes, _small_indels(hub, younger))


def _small_indels(hub, ancestors):
    events = [events_below(hub.ancestor(name), "indels") for name in ancestors]
    events = np.concatenate(events).view(np.recarray)
    return events[events.length <= SMALL]


def lineages(folder):
    surveys = {
        "TBA": survey(folder, "tba"),
        "TBA, `--genomes`": survey(folder, "tba", "--genomes"),
        "TBA, `--indels greedy`": survey(folder, "tba", "--indels greedy"),
        "projected": survey(folder, "human"),
    }
    plain, refined = surveys["TBA"], surveys["TBA, `--genomes`"]
    rows = [
        [
            name,
            *(_shares(each.changes[name]) for each in (plain, refined)),
            PAPER.get(name, ""),
            _ratio(plain.small[plain.small.branch == name]),
        ]
        for name in plain.changes
    ]
    header = ["Species", "Default", "`--genomes`", "Paper", "Small deletions per insertion"]
    write_table("cftr", header, rows)
    _write_evidence("cftr-evidence", surveys)
    control = sets.mammals()[0]
    _write_evidence(
        "cftr-control",
        {
            "true": survey(control, "true"),
            "TBA": survey(control, "tba"),
            "TBA, `--genomes`": survey(control, "tba", "--genomes"),
        },
    )


def _write_evidence(name, surveys):
    columns = [_evidence(each) for each in surveys.values()]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    write_table(name, ["Alignment", *surveys], rows)


def _evidence(found):
    cells, small = {"Ancestor in the region, kb": f"{found.size / 1000:,.0f}"}, found.small
    for name in SHOWN:
        counts = found.changes[name]
        inserted = [
            counts[f"inserted {where}"] / counts["species"] for where in ("in repeats", "opposite")
        ]
        cells[f"{name}: inserted, in repeats, opposite"] = _percents(
            counts["inserted"] / counts["species"], *inserted
        )
        cells[f"{name}: deleted, opposite"] = _percents(
            *(counts[key] / counts["ancestor"] for key in ("deleted", "deleted opposite"))
        )
    return cells | {
        "Small deletions per insertion": _ratio(small),
        "the same, on branches to species": _ratio(
            small[np.isin(small.branch, list(found.changes))]
        ),
    }


def _shares(counts):
    gained = (counts[key] / counts["species"] for key in ("substituted", "inserted"))
    return _percents(*gained, counts["deleted"] / counts["ancestor"])


def _percents(*shares):
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def _ratio(indels):
    return f"{(indels.type == 'deletion').sum() / (indels.type == 'insertion').sum():.2f}"
