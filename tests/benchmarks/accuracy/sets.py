"""The simulated histories that accuracy is measured on. No seed is one that training uses."""

from tests.benchmarks.simulated import aligned, simulated
from trackgen.simulate.mammals import placental_tree, random_tree
from trackgen.trees import parse_tree

APES = "(((human:0.0065,chimp:0.007)hominini:0.002,gorilla:0.009)homininae:0.009,orangutan:0.018);"
MAMMAL_SEEDS = (901, 902)
EXPERIMENT = {"seed": 906, "length": 200_000}
# The branches between the orders of placental mammals.
EARLY = (
    *("exafroplacentalia", "boreoeutheria", "euarchontoglires", "euarchonta", "glires"),
    *("laurasiatheria", "scrotifera", "fereuungulata", "zooamata"),
)


def mammals():
    return [aligned(simulated(f"mammals{seed}", seed=seed)) for seed in MAMMAL_SEEDS]


def apes_true():
    """Close species make so few errors that counting them takes a long sequence."""
    return simulated("apes903", parse_tree(APES), seed=903, length=1_500_000)


def apes_aligned():
    return aligned(simulated("apes904", parse_tree(APES), seed=904, length=600_000))


def random_ten():
    return aligned(simulated("random905", random_tree(10, 905), seed=905, rate_scale=0.7))


def experiment(early=1, rate=1):
    tree = placental_tree()
    lengths = tree.lengths * [early if name in EARLY else 1 for name in tree.names]
    name = f"early{early}-rate{rate}"
    return simulated(name, tree.with_lengths(lengths), rate_scale=rate, **EXPERIMENT)


def site_rates(gamma_shape):
    return simulated(f"gamma{gamma_shape}", seed=907, length=100_000, gamma_shape=gamma_shape)
