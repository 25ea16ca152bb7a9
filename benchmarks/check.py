"""`check` over 5,000 tasks, beside VAL loading them.

Needs VAL's `Validate` on PATH, and ../shared/pddl, which is imported under several names.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from usage import PLANALYZE, SHARED, measure, median, new_lab

TASKS = 5_000


def tasks(lab: Path) -> list[tuple[Path, Path]]:
    listed = subprocess.check_output([PLANALYZE, "-C", lab, "list", "tasks"], text=True)
    rows = [line.split() for line in listed.splitlines()[1:]]
    problems = [(lab / f"catalog/domains/{task}.pddl", domain) for task, domain in rows]
    return [(problem.parent / domain, problem) for problem, domain in problems]


def main(scratch: Path) -> None:
    lab, importing, copy = new_lab(scratch / "lab"), 0.0, 0
    while len(tasks(lab)) < TASKS:
        copy += 1
        for kind in ("classical", "numeric", "fond"):
            arguments: list[str | Path] = [SHARED / "pddl" / kind, "--prefix", f"copy{copy}-"]
            importing += measure(PLANALYZE, "-C", lab, "import", *arguments).cpu
    pairs = tasks(lab)
    time.sleep(4)  # A file that has only just changed is never taken from the cache.

    def cold() -> float:
        shutil.rmtree(lab / ".git/planalyze/cache", ignore_errors=True)
        return measure(PLANALYZE, "-C", lab, "check").cpu

    first = sorted(cold() for _ in range(3))[1]
    again = median(PLANALYZE, "-C", lab, "check").cpu
    theirs = sum(measure("Validate", *pair, check=False).cpu for pair in pairs)
    print(f"| {len(pairs)} tasks | CPU | VAL / ours |\n| --- | ---: | ---: |")
    for name, cpu in [
        ("VAL, one process for each", theirs),
        ("`import`", importing),
        ("`check` with no cache", first),
        ("`check` with nothing changed", again),
    ]:
        print(f"| {name} | {cpu:.2f} s | {theirs / cpu:.1f}x |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
