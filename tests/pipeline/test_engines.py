"""Threads, resumption and Dask give the same bytes."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

import trackgen
from tests.support import EXAMPLE_MAF, EXAMPLE_TREE
from trackgen.pipeline import publish, reconstruct
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol
from trackgen.trees import read_tree

JOB = {"tree": EXAMPLE_TREE, "reference": "human", "shard_width": 1500}


def contents(hub):
    return {path.relative_to(hub): path.read_bytes() for path in hub.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    hub = tmp_path_factory.mktemp("engines") / "hub"
    trackgen.build(EXAMPLE_MAF, hub, threads=1, **JOB)
    return contents(hub)


def test_threads(tmp_path, expected):
    trackgen.build(EXAMPLE_MAF, tmp_path / "hub", threads=5, **JOB)
    assert contents(tmp_path / "hub") == expected


def interrupted(hub):
    def interrupt(stage, done, total):
        if stage == "Reconstructing" and done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trackgen.build(EXAMPLE_MAF, hub, threads=1, progress=interrupt, **JOB)
    assert not hub.exists()
    return len(list(hub.parent.rglob("*.shard")))


def test_an_interrupted_build_computes_only_the_shards_that_are_left(
    tmp_path, expected, monkeypatch
):
    finished, computed, totals = interrupted(tmp_path / "hub"), [], {}
    whole = reconstruct.reconstruct_shard
    monkeypatch.setattr(
        reconstruct, "reconstruct_shard", lambda *a: computed.append(1) or whole(*a)
    )
    trackgen.build(
        EXAMPLE_MAF, tmp_path / "hub", progress=lambda stage, _, n: totals.update({stage: n}), **JOB
    )
    assert finished >= 4
    assert 0 < len(computed) == totals["Reconstructing"] - finished
    assert contents(tmp_path / "hub") == expected
    assert [path.name for path in tmp_path.iterdir()] == ["hub"]


@pytest.mark.parametrize("change", ["indels", "inputs"])
def test_a_changed_job_is_not_resumed(tmp_path, change):
    finished = interrupted(tmp_path / "hub")
    (tmp_path / "tree.nwk").write_text(EXAMPLE_TREE.read_text().replace("murinae", "mice"))
    job = JOB | ({"indels": "greedy"} if change == "indels" else {"tree": tmp_path / "tree.nwk"})
    with pytest.raises(trackgen.InputError, match=f"cannot be resumed, as it differs in: {change}"):
        trackgen.build(EXAMPLE_MAF, tmp_path / "hub", **job)
    assert len(list(tmp_path.rglob("*.shard"))) == finished
    trackgen.build(EXAMPLE_MAF, tmp_path / "hub", force=True, **job)
    trackgen.build(EXAMPLE_MAF, tmp_path / "clean", **job)
    assert contents(tmp_path / "hub") == contents(tmp_path / "clean")


@pytest.mark.parametrize("fatal_stage", ["Reconstructing", "Writing tracks"])
def test_dask_with_a_worker_killed(tmp_path, expected, fatal_stage):
    address = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(module, *options):
            command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--scheduler-file", address, *options]
            process = subprocess.Popen(command, cwd="/", stderr=subprocess.DEVNULL)
            stack.callback(lambda: (process.kill(), process.wait()))
            return process

        start("dask_scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        options = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
        workers = [start("dask_worker", *options) for _ in range(2)]
        client = stack.enter_context(
            Client(scheduler_file=str(address), set_as_default=False, timeout=60)
        )
        client.wait_for_workers(2, timeout=60)

        def kill(stage, done, total):
            if stage == fatal_stage and workers[0].poll() is None:
                os.kill(workers[0].pid, signal.SIGKILL)
                workers[0].wait()

        scheduler = client.scheduler.address
        trackgen.build(EXAMPLE_MAF, tmp_path / "hub", scheduler=scheduler, progress=kill, **JOB)
        assert workers[0].returncode == -signal.SIGKILL
    assert contents(tmp_path / "hub") == expected


def test_shards_held_in_memory(tmp_path, expected, monkeypatch):
    monkeypatch.setattr(reconstruct, "FEW_SHARDS", 1000)
    trackgen.build(EXAMPLE_MAF, tmp_path / "hub", **JOB)
    assert contents(tmp_path / "hub") == expected


@pytest.mark.parametrize("window", [publish.WINDOW, 1])
def test_forked_workers(tmp_path, monkeypatch, window):
    truth = tmp_path / "truth"
    write_simulation(simulate(read_tree(EXAMPLE_TREE), Protocol(4000, chromosomes=3)), truth)
    job = JOB | {"genomes": truth / "genomes", "refine": False}
    monkeypatch.setattr(publish, "WINDOW", window)
    trackgen.build(truth / "multiz.maf.gz", tmp_path / "threads", **job)
    monkeypatch.setattr(publish, "WORTH_FORKING", 0)
    children = set()

    def watch(*progress):
        children.update(multiprocessing.active_children())

    trackgen.build(truth / "multiz.maf.gz", tmp_path / "forks", threads=3, progress=watch, **job)
    assert len(children) == 3
    assert contents(tmp_path / "forks") == contents(tmp_path / "threads")


def test_forked_workers_die_with_their_parent_and_free_the_output(tmp_path, expected):
    script = f"""
import os, trackgen
from trackgen.pipeline import publish
publish.WORTH_FORKING = 0
def die(stage, done, total):
    if stage == "Writing tracks":
        os.kill(os.getpid(), 9)
trackgen.build({str(EXAMPLE_MAF)!r}, "hub", tree={str(EXAMPLE_TREE)!r}, threads=3, progress=die)
"""
    # The pipe stays open for as long as any worker lives.
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, timeout=120
    )
    assert done.returncode == -signal.SIGKILL
    trackgen.build(EXAMPLE_MAF, tmp_path / "hub", **JOB)
    assert contents(tmp_path / "hub") == expected
