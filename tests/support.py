"""Small alignments and reconstructions for tests."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from trackgen.pipeline.options import Inputs, Report, Settings, no_progress
from trackgen.pipeline.read import read_alignment
from trackgen.pipeline.reconstruct import merge_shards, plan, run_shards
from trackgen.tracks import BUILT_IN

EXAMPLE = Path(__file__).parent.parent / "hub"
EXAMPLE_MAF, EXAMPLE_TREE = EXAMPLE / "alignment.maf.gz", EXAMPLE / "tree.nwk"


def as_file(folder, name, content):
    """A path as it is, or text written into the folder."""
    if not isinstance(content, str):
        return content
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content)
    return folder / name


def read(folder, maf, tree, reference="human", report=None, **options):
    """The Alignment of a MAF and a tree, each a path or text."""
    maf, tree = as_file(folder, "in.maf", maf), as_file(folder, "in.nwk", tree)
    inputs = Inputs([maf], tree, reference, **options)
    return read_alignment(inputs, folder, 1, no_progress, report or Report())


def reconstruct(folder, maf=EXAMPLE_MAF, tree=EXAMPLE_TREE, reference="human", **settings):
    """A Reconstruction of all ancestors, for every kind of track. `folder` must be its own."""
    settings = Settings(**{"ancestors": ["all"], "tracks": BUILT_IN, **settings})
    planned = plan(read(folder, maf, tree, reference), settings)
    with ThreadPoolExecutor(1) as executor:
        return merge_shards(planned, run_shards(planned, folder / "shards", executor, no_progress))


def unmeasured(files):
    """Without sizes and checksums, which depend on where sections are cut."""
    return [replace(file, size=None, crc32=None) for file in files]
