"""Commands on labs of 10,000, 100,000 and 1,000,000 stored runs.

Needs the lab generator: `cargo build --release --example synthetic_lab`.
"""

import shutil
import tempfile
from pathlib import Path

from usage import PLANALYZE, ROOT, Usage, measure, median, new_lab, write

GENERATOR = PLANALYZE.parent / "examples/synthetic_lab"


def small_report(lab: Path) -> float:
    """Adds a small experiment, runs it, and gives the milliseconds that its report takes."""
    for entry in ("planners/baseline", "domains/towers"):
        shutil.copytree(ROOT / "catalog" / entry, lab / "catalog" / entry)
    keys = 'planners = ["baseline:bfs", "baseline:greedy"]\ntasks = ["towers/p0[1-3]"]\n'
    write(lab / "experiments/small.toml", keys)
    measure(PLANALYZE, "-C", lab, "run", "small")
    return 1000 * median(PLANALYZE, "-C", lab, "report", "small", times=21).cpu


def cell(usage: Usage) -> str:
    return f"{usage.cpu:.2f} s, {usage.megabytes:.0f} MB"


def main(scratch: Path) -> None:
    print("| stored runs | `status` | first `report` | `report` | a small experiment's `report` |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    print(f"| 0 | | | | {small_report(new_lab(scratch / 'empty')):.1f} ms |")
    for tasks, repeats in [(20, 1), (200, 1), (200, 10)]:
        lab = scratch / "lab"
        measure(GENERATOR, lab, "--tasks", str(tasks), "--repeats", str(repeats))
        first = measure(PLANALYZE, "-C", lab, "report", "synthetic")
        status = median(PLANALYZE, "-C", lab, "status")
        report = median(PLANALYZE, "-C", lab, "report", "synthetic")
        cells = " | ".join(cell(usage) for usage in (status, first, report))
        print(f"| {500 * tasks * repeats:,} | {cells} | {small_report(lab):.1f} ms |", flush=True)
        shutil.rmtree(lab)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
