"""What the tests of hub text, pages and serving share."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

ODD_ANCESTOR = '<img src=x onerror=window.ran=1> "猿" it\'s $db ../ x\\'
ODD_CONTIG = "<img/src='x'onerror='window.ran=1'>"
COMMAND = [sys.executable, "-m", "trackgen"]


def stanzas(path):
    blocks = path.read_text("utf-8").strip().split("\n\n")
    return [dict(line.split(" ", 1) for line in block.split("\n")) for block in blocks if block]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@contextmanager
def served(hub):
    """The address of `trackgen serve`, which must end quietly on Ctrl-C."""
    command = [*COMMAND, "serve", hub, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.stderr.read()
            assert server.wait() == 0
        finally:
            server.kill()
