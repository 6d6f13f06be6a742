"""A build never harms what is there."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mafs import TREE, build_hub, contents, format_maf, random_alignment
from tests.support import as_file
from trackgen import InputError, check_hub
from trackgen.pipeline.folder import staged

OLD, NEW = (format_maf(random_alignment(seed, contigs=1)) for seed in (0, 1))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    build_hub(folder, OLD, output="old", ancestors="root,murinae")
    build_hub(folder, NEW, output="new", ancestors="root,hominini")
    return folder


@pytest.fixture
def hub(tmp_path, made):
    return Path(shutil.copytree(made / "old", tmp_path / "hub"))


def rebuild(folder, output="hub", text=NEW, **options):
    return build_hub(folder, text, output=output, ancestors="root,hominini", force=True, **options)


def leftovers(folder):
    return list(folder.rglob(".*"))


@pytest.mark.parametrize("name", ["hub/thesis.txt", "hub/hub.txt", "hub/index.json", "hub"])
@pytest.mark.parametrize("force", [False, True])
def test_what_trackgen_did_not_make_is_refused(tmp_path, name, force):
    path = as_file((tmp_path / name).parent, Path(name).name, "{}")
    with pytest.raises(InputError, match=r"is not empty|is a file"):
        build_hub(tmp_path, NEW, force=force)
    assert path.read_text() == "{}"
    assert not leftovers(tmp_path)


def test_a_hub_is_replaced_only_by_force_and_only_by_a_whole_one(tmp_path, hub, made):
    with pytest.raises(InputError, match="--force would replace"):
        build_hub(tmp_path, NEW)
    with pytest.raises(InputError, match="cut off"):
        rebuild(tmp_path, text=NEW[:-9])
    assert contents(hub) == contents(made / "old")
    rebuild(tmp_path)
    assert contents(hub) == contents(made / "new")
    assert not leftovers(tmp_path)
    assert not (hub / "murinae").exists()


@pytest.mark.parametrize("inside", [False, True])
def test_users_files_and_inputs_in_the_old_hub_stay(tmp_path, hub, made, monkeypatch, inside):
    theirs = {"notes.txt": "a", "murinae/genes.bed": "b", "data/in.maf": NEW}
    for name, text in theirs.items():
        as_file((hub / name).parent, Path(name).name, text)
    (hub / "empty").mkdir()
    (hub / "link").symlink_to(made)
    monkeypatch.chdir(hub if inside else tmp_path)
    rebuild(tmp_path, text=hub / "data/in.maf")
    assert contents(hub) == contents(made / "new") | {n: t.encode() for n, t in theirs.items()}
    assert (hub / "empty").is_dir()
    assert (hub / "link").readlink() == made
    assert Path.cwd().exists()


def test_a_user_s_file_is_not_overwritten_by_a_new_one(tmp_path, hub):
    as_file(hub / "hominini", "chrom.sizes", "mine")
    before = contents(hub)
    with pytest.raises(InputError, match=r"hominini/chrom\.sizes is not the old hub's"):
        rebuild(tmp_path)
    assert contents(hub) == before


def test_the_old_hub_s_tree_is_an_input_until_it_is_edited(tmp_path, hub):
    rebuild(tmp_path, tree=hub / "tree.nwk", model=hub / "model.mod")
    (hub / "tree.nwk").write_text(TREE)
    with pytest.raises(InputError, match=r"tree\.nwk has been edited"):
        rebuild(tmp_path, tree=hub / "tree.nwk")
    assert (hub / "tree.nwk").read_text() == TREE


def test_the_output_may_be_a_link(tmp_path, hub, made):
    (tmp_path / "link").symlink_to(hub)
    rebuild(tmp_path, "link")
    assert (tmp_path / "link").is_symlink()
    assert contents(hub) == contents(made / "new")


def test_the_output_may_be_the_working_folder(tmp_path, made, monkeypatch):
    (here := tmp_path / ("\u7956" * 80)).mkdir()
    monkeypatch.chdir(here)
    for _ in range(2):
        rebuild(Path(), ".", made / "in.maf", tree=made / "in.nwk")
        assert contents(Path()) == contents(made / "new")


def test_two_builds_do_not_mix(tmp_path, made):
    (tmp_path / "link").symlink_to("hub")

    def second_build(stage, done, total):
        with pytest.raises(InputError, match="another build is writing"):
            rebuild(tmp_path, "link", made / "in.maf", tree=made / "in.nwk")

    rebuild(tmp_path, progress=second_build)
    assert contents(tmp_path / "hub") == contents(made / "new")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("inside", [False, True])
def test_a_kill_at_any_rename_leaves_one_whole_hub(tmp_path, made, inside):
    whole = [contents(made / name) | {"mine": b"x"} for name in ("old", "new")]
    for step in itertools.count():
        hub = Path(shutil.copytree(made / "old", tmp_path / str(step) / "hub"))
        (hub / "mine").write_text("x")
        if not (child := os.fork()):
            replace_and_die(hub, made / "new", step, inside)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        assert not (hub / "hub.txt").exists() or contents(hub) in whole
        with pytest.raises(InputError, match="holds a hub"), staged(hub, force=False):
            pass
        assert contents(hub) in whole
        assert not leftovers(hub.parent)
        if not status:
            break
    assert step > 3
    assert contents(hub) == whole[1]


def replace_and_die(hub, new, step, inside):
    count, rename, status = itertools.count(), Path.rename, 1

    def dying(source, target):
        if next(count) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return rename(source, target)

    try:
        Path.rename = dying
        os.chdir(hub if inside else new)
        with staged(hub, force=True) as work:
            shutil.copytree(new, work.hub, dirs_exist_ok=True)
        status = 0
    finally:
        os._exit(status)


def command(folder, alignment):
    tree = as_file(folder, "in.nwk", TREE)
    return [sys.executable, "-m", "trackgen", "build", alignment, "--tree", tree, "--force", "-o"]


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_leaves_the_old_hub(tmp_path, hub, made, stop, status):
    os.mkfifo(pipe := tmp_path / "pipe")
    build = subprocess.Popen(
        [*command(tmp_path, pipe), hub],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with pipe.open("w"):  # returns once the build is reading
        build.send_signal(stop)
    assert (build.communicate()[1].strip(), build.returncode) == (b"", status)
    assert contents(hub) == contents(made / "old")
    assert bool(leftovers(tmp_path)) == (stop == signal.SIGKILL)
    rebuild(tmp_path)
    assert (check_hub(hub), leftovers(tmp_path)) == ([], [])


def test_a_full_disk_leaves_the_old_hub(tmp_path, hub, made):
    """The reference's FASTA is the first file that does not fit."""
    alignment = as_file(tmp_path, "in.maf", NEW.replace(" 650 ", " 9000000 "))
    failed = subprocess.run(
        [*command(tmp_path, alignment), hub, "--tracks", "fasta"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000)),
    )
    assert (failed.returncode, failed.stderr) == (1, "trackgen: File too large\n")
    assert contents(hub) == contents(made / "old")
    assert not list(tmp_path.glob(".*/**/*.fa"))
