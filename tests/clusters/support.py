"""Clusters put together by hand, from named random segments."""

import random

import numpy as np

from trackgen.clusters.dotplot import Sequences
from trackgen.clusters.reconstruct import Settings, reconstruct
from trackgen.pipeline.cluster.lastz import align
from trackgen.trees import parse_tree


def dna(name, size=1000):
    return "".join(random.Random(name).choices("ACGT", k=size))


def turn(text):
    return text.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


def spell(layout):
    """Each letter is 1,000 bases, reverse-complemented in upper case."""
    return "".join(dna(c) if c.islower() else turn(dna(c.lower())) for c in layout)


def mutate(text, rate, seed):
    rng = random.Random(seed)
    return "".join(rng.choice("ACGT".replace(b, "")) if rng.random() < rate else b for b in text)


def as_sequences(genomes):
    letters = [np.frombuffer(text.encode(), np.uint8) for text in genomes.values()]
    return Sequences.of(list(genomes), letters)


def history_of(genomes, tree=None, **settings):
    sequences = as_sequences(genomes)
    given = tree and parse_tree(tree)
    return reconstruct(sequences, align(sequences, 1), given, Settings(**settings))[0]


def diverged(**layouts):
    return {name: mutate(spell(layout), 0.01, name) for name, layout in layouts.items()}


def events(history):
    """Type, branch and length to the nearest 100, without the speciations."""
    names = history.evidence.phylogeny.names
    found = (e for e in history.events if e.type != "speciation")
    return sorted((e.type, names[e.branch], round(e.length, -2)) for e in found)


def write_fastas(folder, genomes, headers=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in genomes.items():
        (folder / f"{name}.fa").write_text(f">{(headers or {}).get(name, 'locus')}\n{text}\n")
    return [folder / f"{name}.fa" for name in genomes]
