"""The output folder. A hub is made beside it, and moved into place only when it is whole.

.NAME.trackgen/lock      held while a build runs
               shards/   finished shards; all that outlives an interrupted build
               scratch/  new/  old/
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trackgen.errors import InputError
from trackgen.hub.index import Index


@dataclass(frozen=True)
class Workspace:
    root: Path
    force: bool

    @property
    def hub(self) -> Path:
        return self.root / "new"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    def shards(self, job: Mapping[str, Any]) -> Path:
        """The folder of shards, which keeps those of an interrupted run of the same job."""
        folder, wanted = self.root / "shards", json.loads(json.dumps(job))
        if _has_shards(self.root):
            earlier = json.loads((folder / "job.json").read_text())
            if earlier == wanted:
                return folder
            if not self.force:
                changed = ", ".join(key for key in wanted if earlier.get(key) != wanted[key])
                raise InputError(
                    f"an interrupted build in {self.root} cannot be resumed, as it differs in: "
                    f"{changed}. Run it as it was, or start afresh with --force"
                )
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "job.json").write_text(json.dumps(wanted))
        return folder


@contextmanager
def staged(output: Path, force: bool) -> Iterator[Workspace]:
    """On success, the workspace's `hub` becomes `output`."""
    target = output.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename cannot leave a mounted volume, and some users may write only inside their folder.
    cramped = target.is_mount() or (target.is_dir() and not os.access(target.parent, os.W_OK))
    root = (target if cramped else target.parent) / f".{target.name[:200]}.trackgen"
    work, done = Workspace(root, force), False
    with _locked(root, output):
        try:
            if (root / "old").exists() and not target.exists():  # killed between two renames
                (root / "old").rename(target)
            if _check_target(target, output, force, root) and cramped:
                raise InputError(f"{output} cannot be replaced as a whole: build into a subfolder")
            for folder in (work.hub, work.scratch, root / "old"):
                shutil.rmtree(folder, ignore_errors=True)
            work.hub.mkdir()
            work.scratch.mkdir()
            yield work
            if _check_target(target, output, force, root):
                _replace(work, target)
            else:
                _fill(work, target)
            done = True
        finally:
            if not target.exists() and (root / "old").exists():
                (root / "old").rename(target)
            for folder in (work.hub, work.scratch, root / "old"):
                shutil.rmtree(folder, ignore_errors=True)
            if done or not _has_shards(root):
                shutil.rmtree(root, ignore_errors=True)


def _has_shards(root: Path) -> bool:
    return any((root / "shards").glob("*.shard"))


@contextmanager
def _locked(root: Path, output: Path) -> Iterator[None]:
    busy = InputError(f"another build is writing {output}")
    root.mkdir(exist_ok=True)
    with (root / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The build before may have removed this lock file just after it was opened.
            if not os.path.samestat(os.fstat(lock.fileno()), (root / "lock").stat()):
                raise busy
        except (BlockingIOError, FileNotFoundError):
            raise busy from None
        yield


def _check_target(target: Path, output: Path, force: bool, root: Path) -> bool:
    """Whether there is a hub to replace."""
    if target.exists() and not target.is_dir():
        raise InputError(f"{output} is a file, not a folder")
    if not target.exists() or all(entry == root for entry in target.iterdir()):
        return False
    try:
        Index.read(target)
    except InputError as error:
        raise InputError(f"{output} is not empty, so give another folder. {error}") from None
    if not force:
        raise InputError(f"{output} is not empty: it holds a hub, which --force would replace")
    return True


def _fill(work: Workspace, target: Path) -> None:
    if not target.exists():
        work.hub.rename(target)
        return
    for entry in sorted(work.hub.iterdir(), key=lambda entry: entry.name == "hub.txt"):
        entry.rename(target / entry.name)


def _replace(work: Workspace, target: Path) -> None:
    """Files that a user added to the old hub stay in the new one."""
    ours = {file.path for file in Index.read(target).files}
    for old in sorted(target.rglob("*")):
        name = old.relative_to(target).as_posix()
        if name in ours or (old.is_dir() and not old.is_symlink()):
            continue
        if os.path.lexists(work.hub / name):
            raise InputError(
                f"{old} is not the old hub's, and the new one needs that name: move it"
            )
        (work.hub / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old, work.hub / name, follow_symlinks=False)
    with suppress(PermissionError):
        shutil.copymode(target, work.hub)
    target.rename(work.root / "old")
    work.hub.rename(target)
