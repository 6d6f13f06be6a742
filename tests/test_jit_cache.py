import os
import subprocess
import sys

CALLER = """
import logging
from callee import scaled
from trackgen.jit import kernel

@kernel
def outer(x):
    return scaled(x) + 1

logging.basicConfig(level=logging.INFO)
print(outer(2))
"""
CALLEE = """
from trackgen.jit import inner_kernel
FACTOR = {}

@inner_kernel
def scaled(x):
    return FACTOR * x
"""


def start(folder, **environment):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | environment
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, folder / "caller.py"], env=environment, **pipes)


def outcome(process):
    out, err = process.communicate()
    return int(out), "Compiling" in err


def test_compiles_once_and_again_when_a_constant_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(10))
    together = [outcome(process) for process in [start(tmp_path) for _ in range(3)]]
    assert {value for value, _ in together} == {21}
    assert any(compiled for _, compiled in together)
    assert outcome(start(tmp_path)) == (21, False)
    (tmp_path / "callee.py").write_text(CALLEE.format(20))
    assert outcome(start(tmp_path)) == (41, True)


def test_an_install_that_cannot_be_written_uses_the_users_cache(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(10))
    (tmp_path / "__pycache__").write_text("a file in the way, which stops even root")
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    assert [outcome(start(tmp_path, **home)) for _ in range(2)] == [(21, True), (21, False)]
    assert outcome(start(tmp_path, **home | {"XDG_CACHE_HOME": os.devnull})) == (21, True)


def test_a_stored_kernel_can_be_called_by_a_new_one_and_can_raise(tmp_path):
    (tmp_path / "callee.py").write_text(
        "import numpy as np\nfrom trackgen.jit import kernel\n"
        "@kernel\ndef scaled(x):\n    return np.full(10, x).sum() + len(np.empty(x - 2))"
    )
    (tmp_path / "caller.py").write_text("from callee import scaled\nprint(scaled(2))")
    assert outcome(start(tmp_path))[0] == 20
    (tmp_path / "caller.py").write_text(CALLER)
    assert [outcome(start(tmp_path)) for _ in range(2)] == [(21, True), (21, False)]
    (tmp_path / "caller.py").write_text(CALLER.replace("outer(2)", "outer(1)"))
    assert "ValueError: negative dimensions" in start(tmp_path).communicate()[1]
