"""`make bench`, or `make bench BENCH="peers small"` for some parts. Prints Markdown tables.

prequel and phyloFit are taken from PATH. Run nothing else meanwhile.
"""

import os
import sys

from tests.benchmarks import commands, size, stages, targets

PARTS = {
    "peers": targets.peers,
    "scaling": targets.scaling,
    "small": targets.small,
    "stages": stages.stages,
    "commands": commands.commands,
    "size": size.size,
}

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its byte code
for name in sys.argv[1:] or PARTS:
    print(f"\n### {PARTS[name].__doc__}\n")
    for number, row in enumerate(PARTS[name]()):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if not number:
            print("|", " | ".join("---" for _ in row), "|")
