"""The last stage of a build: runs the tracks' jobs, which write the hub's data files.

A small assembly is encoded and written in one task. A large one is encoded window by window into
scratch files, which a last task copies into place. Windows depend on the assembly alone, so the
bytes do not depend on the executor.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import nullcontext
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.pipeline.executors import without_gil
from trackgen.tracks import load_kind
from trackgen.tracks.base import DataFile, Job

WINDOW = 1 << 25  # bases
WORTH_FORKING = 200_000_000  # bases, weighted by the cost of their jobs


def publish(
    reconstruction: Reconstruction,
    kinds: Iterable[str],
    hub: Path,
    executor: Executor,
    advance: Callable[[float], None] = lambda share: None,
) -> list[DataFile]:
    """`advance` gets each finished task's share of the work; the shares add up to 1."""
    jobs = [job for kind in kinds for job in load_kind(kind)(reconstruction)]
    windows = [reconstruction.assembly(job.node).windows(WINDOW) for job in jobs]
    tasks = [
        (job.cost * (end - start), number, start, end)
        for number, job in enumerate(jobs)
        for start, end in windows[number]
    ]
    total, files = sum(task[0] for task in tasks), dict[int, list[DataFile]]()
    unfinished = [len(each) for each in windows]
    running: dict[Future[Any], tuple[int, float]] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def submit(number: int, work: float, task: Callable[..., Any], *arguments: Any) -> None:
        future = executor.submit(task, jobs[number], *arguments)
        running[future] = number, work
        future.add_done_callback(finished.put)

    hub.mkdir(parents=True, exist_ok=True)
    workers = without_gil(executor, jobs) if total > WORTH_FORKING else nullcontext(executor)
    with TemporaryDirectory(prefix=".parts-", dir=hub) as scratch, workers as executor:
        spools = [
            {start: Path(scratch, f"{number}-{start}") for start, _ in each}
            for number, each in enumerate(windows)
        ]
        try:
            for work, number, start, end in sorted(tasks, key=lambda task: -task[0]):
                if len(windows[number]) == 1:
                    submit(number, work, _write_whole, hub, start, end)
                else:
                    submit(number, work, _spool_window, spools[number][start], start, end)
            while running:
                future = finished.get()
                (number, work), written = running.pop(future), future.result()
                advance(work / total)
                unfinished[number] -= 1
                if written is not None:
                    files[number] = written
                    # Not in the task: a cluster runs it again if its worker dies.
                    for path in spools[number].values():
                        path.unlink(missing_ok=True)
                elif not unfinished[number]:
                    submit(number, 0, _write_spooled, hub, list(spools[number].values()))
        finally:
            wait([future for future in running if not future.cancel()])
    return [file for number in sorted(files) for file in files[number]]


def _write_whole(job: Job, hub: Path, start: int, end: int) -> list[DataFile]:
    return job.write(hub, job.encode(start, end))


def _spool_window(job: Job, path: Path, start: int, end: int) -> None:
    with path.open("wb") as out:
        for part in job.encode(start, end):
            pickle.dump(part, out, pickle.HIGHEST_PROTOCOL)


def _write_spooled(job: Job, hub: Path, paths: list[Path]) -> list[DataFile]:
    return job.write(hub, _read_spools(paths))


def _read_spools(paths: list[Path]) -> Iterator[Any]:
    for path in paths:
        with path.open("rb") as spool:
            while spool.peek(1):
                yield pickle.load(spool)
