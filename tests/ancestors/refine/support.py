"""Sequences, profiles and genomes for tests of refinement."""

import random

import numpy as np

from trackgen.ancestors.refine.model import Guide
from trackgen.ancestors.refine.profile import leaf_profile
from trackgen.phylo.models import Model
from trackgen.trees import parse_tree


def guide_of(newick):
    return Guide.of(parse_tree(newick, "tree"), Model.hky(np.array([0.3, 0.2, 0.2, 0.3]), 3.0))


def profile_of(text, guide):
    letters = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    return leaf_profile(letters, np.full(len(text), -1), np.zeros(len(text) + 1, np.bool_), guide)


def mutated(text, share, seed):
    """With transitions at about this share of sites."""
    rng, other = random.Random(seed), dict(zip("ACGTacgt", "GTACgtac", strict=True))
    return "".join(other[letter] if rng.random() < share else letter for letter in text)
