"""The last stage of a build: runs the tracks' jobs, which write the hub's data files.

A job is encoded and written in one task, unless that would leave workers idle. Then it is encoded
window by window into scratch files, which a last task copies into place. Windows depend on the
assembly alone, so the bytes do not depend on the executor.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import nullcontext
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.hub.survey import measure
from trackgen.pipeline.executors import Threads, without_gil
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
    works = [job.cost * each[-1][1] for job, each in zip(jobs, windows, strict=True)]
    total, files = sum(works), dict[int, list[DataFile]]()
    fair_share = total / executor.count / 2 if isinstance(executor, Threads) else 0
    tasks = [
        (job.cost * (group[-1][1] - group[0][0]), number, group)
        for number, (job, each) in enumerate(zip(jobs, windows, strict=True))
        for group in ([each] if works[number] <= fair_share else ([one] for one in each))
    ]
    unfinished = Counter(number for _, number, _ in tasks)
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
            {window: Path(scratch, f"{number}-{window[0]}") for window in each}
            for number, each in enumerate(windows)
        ]
        try:
            for work, number, group in sorted(tasks, key=lambda task: -task[0]):
                if group == windows[number]:
                    submit(number, work, _write_whole, hub, group)
                else:
                    submit(number, work, _spool_window, spools[number][group[0]], *group[0])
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


def _write_whole(job: Job, hub: Path, windows: list[tuple[int, int]]) -> list[DataFile]:
    return _write(job, hub, (part for window in windows for part in job.encode(*window)))


def _spool_window(job: Job, path: Path, start: int, end: int) -> None:
    with path.open("wb") as out:
        for part in job.encode(start, end):
            pickle.dump(part, out, pickle.HIGHEST_PROTOCOL)


def _write_spooled(job: Job, hub: Path, paths: list[Path]) -> list[DataFile]:
    return _write(job, hub, _read_spools(paths))


def _write(job: Job, hub: Path, parts: Iterator[Any]) -> list[DataFile]:
    return [measure(hub, file) for file in job.write(hub, parts)]


def _read_spools(paths: list[Path]) -> Iterator[Any]:
    for path in paths:
        with path.open("rb") as spool:
            while spool.peek(1):
                yield pickle.load(spool)
