"""The histories that confidence is calibrated on. None has the tree of four apes."""

from tests.benchmarks.simulated import aligned, simulated
from trackgen.simulate.mammals import placental_tree, random_tree

TEN = [
    "human",
    "macaque",
    "galago",
    "mouse",
    "rabbit",
    "cow",
    "dog",
    "bat",
    "armadillo",
    "elephant",
]
FIVE = ["human", "mouse", "cow", "dog", "elephant"]


def training_sets():
    mammals = placental_tree()
    sets = [
        (mammals, {"indel_scale": 0.6}),
        (mammals, {"indel_scale": 0.5, "rate_scale": 1.1}),
        (mammals, {"indel_scale": 1.0, "rate_scale": 0.8, "cpg_factor": 1}),
        (mammals, {"indel_scale": 0.7, "rate_scale": 0.4}),
        (mammals.pruned(TEN), {"indel_scale": 0.9}),
        (mammals.pruned(TEN), {"indel_scale": 0.5, "gamma_shape": 3}),
        (mammals.pruned(FIVE), {"indel_scale": 0.7}),
        (random_tree(14, 1), {"indel_scale": 0.7}),
        (random_tree(8, 2), {"rate_scale": 0.3, "length": 80_000}),
        (random_tree(6, 3), {"rate_scale": 0.1, "length": 150_000}),
        (random_tree(5, 4), {"rate_scale": 0.04, "length": 200_000, "indel_scale": 0.7}),
        (mammals, {"transposon_scale": 0.4}),
        (mammals, {"transposon_scale": 0.5, "indel_scale": 1.3, "rate_scale": 0.9}),
        (mammals, {"transposon_scale": 0.25, "indel_scale": 1.2}),
        (mammals.pruned(TEN), {"transposon_scale": 0.4}),
        (random_tree(4, 5), {"rate_scale": 0.05, "length": 700_000}),
        (random_tree(5, 6), {"rate_scale": 0.08, "length": 500_000, "transposon_scale": 0.5}),
        (mammals.pruned(TEN), {"rate_scale": 0.7, "transposon_scale": 0.7}),
    ]
    return [
        aligned(simulated(f"training{seed}", tree, seed=seed, **{"length": 40_000, **protocol}))
        for seed, (tree, protocol) in enumerate(sets, 201)
    ]
