import os
import subprocess
import sys

from tests.support import EXAMPLE


def test_no_input_crashes_a_reader_or_takes_a_kernel_out_of_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    fuzz = subprocess.run(
        [sys.executable, "-m", "tests.formats.fuzz", tmp_path, "0", "500"],
        cwd=EXAMPLE.parent,
        env=os.environ | checked,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert fuzz.returncode == 0, fuzz.stderr
    read, refused = map(int, fuzz.stdout.split())
    assert min(read, refused) > 100
