import subprocess
import sys

SCRIPT = """
import hashlib, random
from trackgen.formats.compression import zlib_stream
random.seed(1)
digest = hashlib.sha256()
for _ in range(5000):
    digest.update(zlib_stream(bytes(random.choices(b"0123456789\\t\\n", k=60)) * 3))
print(digest.hexdigest())
"""


def test_separate_processes_give_the_same_bytes():
    assert len({subprocess.check_output([sys.executable, "-c", SCRIPT]) for _ in range(3)}) == 1
