"""Trees to simulate on when the user brings none."""

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.newick import MAX_LEAVES
from trackgen.phylo.tree import Tree
from trackgen.trees import parse_tree

# Round figures for neutral DNA: a rapid early radiation, slow apes and fast rodents.
_PLACENTALS = """
(((((((((human:0.0065,chimp:0.007)hominini:0.021,
        (macaque:0.008,baboon:0.0075)cercopithecinae:0.028)catarrhini:0.02,
       marmoset:0.07)simians:0.055,
      (lemur:0.085,galago:0.125)strepsirrhini:0.035)primates:0.017,
     treeshrew:0.19)euarchonta:0.004,
    ((mouse:0.085,rat:0.092)murinae:0.26,rabbit:0.21)glires:0.013)euarchontoglires:0.02,
   ((((cow:0.16,pig:0.13)artiodactyla:0.04,
      ((dog:0.105,cat:0.095)carnivora:0.05,horse:0.11)zooamata:0.005)fereuungulata:0.004,
     bat:0.16)scrotifera:0.011,
    hedgehog:0.28)laurasiatheria:0.02)boreoeutheria:0.022,
  armadillo:0.165)exafroplacentalia:0.005,
 elephant:0.16)eutheria;
"""


def placental_tree() -> Tree:
    """Twenty placental mammals, with named ancestors."""
    return parse_tree(_PLACENTALS)


def random_tree(species: int, seed: int = 1) -> Tree:
    """A pure-birth tree of `sp1`, `sp2` ..., whose lineages drift in their rate of evolution.

    Its total length is that of mammal trees in use: 2.2 for 20 species, 15 for 447.
    """
    if not 2 <= species <= MAX_LEAVES:
        raise InputError(f"a tree needs from 2 to {MAX_LEAVES:,} species, not {species:,}")
    rng = np.random.default_rng(seed)
    parents, born, rates, alive = [-1], [0.0], [1.0], [0]
    split: dict[int, float] = {}
    now = 0.0
    while len(alive) < species:
        parent = alive.pop(rng.integers(len(alive)))
        split[parent] = now
        for _ in range(2):
            alive.append(len(parents))
            parents.append(parent)
            born.append(now)
            rates.append(rates[parent] * rng.lognormal(0, 0.15))
        now += rng.exponential(1 / len(alive))
    lengths = np.array([(split.get(n, now) - born[n]) * rate for n, rate in enumerate(rates)])
    lengths *= 0.36 * species**0.61 / lengths.sum()
    names = {node: f"sp{number}" for number, node in enumerate(alive, 1)}
    return Tree.from_nodes([names.get(n, "") for n in range(len(parents))], parents, list(lengths))
