"""Runs the commands of a page of the manual: its ```sh blocks, in order, as one script.

Commands that never end or need the network go in ```console blocks, which are not run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run_page(page, folder):
    """`page` is a path from the root of the repository. Commands run in `folder`, which gets the
    example's inputs in hub/, as a checkout has them. Returns their standard output."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
    assert blocks, f"{page} has no commands"
    shutil.copytree(ROOT / "hub", folder / "hub", ignore=shutil.ignore_patterns("*build*"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", "".join(blocks)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
