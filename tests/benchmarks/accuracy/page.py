"""docs/accuracy.md, whose tables stand between `<!-- name -->` and `<!-- end -->`."""

import fcntl
import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "accuracy.md"
FIGURES = PAGE.with_name("figures")


def write_table(name, header, rows):
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows)]
    table = "".join(lines)
    place = re.compile(f"(<!-- {name} -->).*?(<!-- end -->)", re.DOTALL)
    with PAGE.open("r+", encoding="utf-8") as page:
        fcntl.flock(page, fcntl.LOCK_EX)  # parts run side by side
        text, found = place.subn(lambda at: f"{at[1]}\n\n{table}\n{at[2]}", page.read())
        if found != 1:
            raise SystemExit(f"{PAGE} must have one place for the table {name}")
        page.seek(0)
        page.write(text)
        page.truncate()
    print(name, table, sep="\n", flush=True)
