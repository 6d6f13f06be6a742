"""The output folder. A hub is made beside it, and moved into place only when it is whole.

.NAME.trackgen/lock      held while a build runs
               shards/   finished shards; all that outlives an interrupted build
               scratch/
               new/      the hub being made; renamed ready/ once the output has room for it
               old/      the hub that it replaces
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trackgen.errors import InputError
from trackgen.formats.checksum import checksum
from trackgen.hub.index import NAME, Index
from trackgen.hub.write import write_hub
from trackgen.tracks.base import DataFile


@dataclass(frozen=True)
class Workspace:
    root: Path
    target: Path
    force: bool

    @property
    def hub(self) -> Path:
        return self.root / "new"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    def finish(self, index: Index, files: Sequence[DataFile]) -> Index:
        """Write the hub's text, with whatever `trackgen hub` had set on the one it replaces."""
        if (self.target / NAME).exists():
            old = Index.read(self.target)
            igv = [f for f in old.files if f.kind == "igv" and (self.target / f.path).is_file()]
            for file in igv:
                shutil.copyfile(self.target / file.path, self.hub / file.path)
            index = replace(index, labels=old.labels)
            files = [*files, *(DataFile(f.path, f.kind, f.format, f.assembly) for f in igv)]
        return write_hub(self.hub, index, files)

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
def staged(output: Path, force: bool, inputs: Sequence[Path] = ()) -> Iterator[Workspace]:
    """On success, the workspace's `hub` becomes `output`."""
    target = Path(os.path.realpath(output))
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename cannot leave a mounted volume, and some users may write only inside their folder.
    cramped = target.is_mount() or (target.is_dir() and not os.access(target.parent, os.W_OK))
    name = os.fsencode(target.name)[:200].decode(errors="ignore")
    root = (target if cramped else target.parent) / f".{name}.trackgen"
    work, done = Workspace(root, target, force), False
    with _locked(root, output):
        try:
            _settle(work, target)
            if old := _old_hub(target, output, force, root):
                _refuse_to_replace_inputs(old, target, inputs)
            work.hub.mkdir()
            work.scratch.mkdir(exist_ok=True)
            yield work
            if old := _old_hub(target, output, force, root):
                _keep_users_files(old, target, work)
                if cramped or Path.cwd() == target:  # a shell would be left in the old folder
                    (root / "old").mkdir()
                    _move(target, root / "old", hub_txt_first=True, leaving=root)
                else:
                    shutil.copymode(target, work.hub)
                    target.rename(root / "old")
            work.hub.rename(root / "ready")
            done = True
        finally:
            _settle(work, target)
            if done or not _has_shards(root):
                shutil.rmtree(root, ignore_errors=True)


def _settle(work: Workspace, target: Path) -> None:
    """Finish a move that is past turning back, undo one that is not, and clear up.

    A build that was killed leaves this to the next.
    """
    ready, old = work.root / "ready", work.root / "old"
    if ready.exists():
        _move(ready, target)
    elif old.exists() and work.hub.exists():
        _move(old, target)
    # Renamed first, so that what a deletion leaves behind is never taken for a hub.
    for folder in (old, work.hub):
        with suppress(FileNotFoundError):
            folder.rename(work.root / f"scratch.{os.urandom(4).hex()}")
    for folder in work.root.glob("scratch*"):
        shutil.rmtree(folder, ignore_errors=True)


def _move(
    source: Path, target: Path, hub_txt_first: bool = False, leaving: Path | None = None
) -> None:
    """In one step if `target` is free. Otherwise hub.txt is only ever beside a whole hub."""
    if not target.exists():
        source.rename(target)
        return
    for entry in sorted(source.iterdir(), key=lambda e: (e.name == "hub.txt") != hub_txt_first):
        if entry != leaving:
            entry.rename(target / entry.name)
    if not leaving:
        source.rmdir()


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


def _old_hub(target: Path, output: Path, force: bool, root: Path) -> Index | None:
    """The hub to replace, if there is one."""
    if os.path.lexists(target) and not target.is_dir():
        raise InputError(f"{output} is a file, not a folder")
    if not target.exists() or all(entry == root for entry in target.iterdir()):
        return None
    try:
        index = Index.read(target)
    except InputError as error:
        raise InputError(f"{output} is not empty, so give another folder. {error}") from None
    if not force:
        raise InputError(f"{output} is not empty: it holds a hub, which --force would replace")
    return index


def _refuse_to_replace_inputs(old: Index, target: Path, inputs: Sequence[Path]) -> None:
    """A hub's own tree or model may be an input. Once a user has edited it, it is theirs."""
    given = {Path(os.path.realpath(path)) for path in inputs}
    for file in old.files:
        if (path := target / file.path) in given and checksum(path) != file.crc32:
            raise InputError(f"{path} has been edited, and --force would replace it: move it first")


def _keep_users_files(old: Index, target: Path, work: Workspace) -> None:
    """Whatever a user added to the old hub gets the same place in the new one."""
    ours = {target / file.path for file in old.files}
    our_folders = {folder for path in ours for folder in path.parents}

    def keep(source: Path, copy: Path) -> None:
        if source.is_dir() and not source.is_symlink():
            if source not in our_folders:
                copy.mkdir(parents=True, exist_ok=True)
            for entry in source.iterdir():
                if entry != work.root:
                    keep(entry, copy / entry.name)
            if source not in our_folders:
                shutil.copymode(source, copy)
        elif source not in ours:
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source, copy, follow_symlinks=False)
            except FileExistsError:
                raise
            except OSError:  # the file system has no hard links, or the file is someone else's
                shutil.copy2(source, copy, follow_symlinks=False)

    try:
        keep(target, work.hub)
    except FileExistsError as error:
        name = Path(error.filename2 or error.filename).relative_to(work.hub)
        raise InputError(
            f"{target / name} is not the old hub's, and the new one needs that name: move it"
        ) from None
