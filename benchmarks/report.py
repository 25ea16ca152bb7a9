"""`report` and `site` beside Downward Lab's AbsoluteReport, on the same 100,000 runs.

Needs `lab` in the Python environment, and a lab made by
`cargo run --release --example synthetic_lab -- DIR`. Usage: report.py DIR
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from usage import PLANALYZE, Usage, git, measure, median

METRICS = [
    "execution_time",
    "search_time",
    "solution_size",
    "expansions",
    "evaluations",
    "generated",
    "dead_ends",
    "reopened",
]
LAB_REPORT = f"""
import sys
from downward.reports.absolute import AbsoluteReport
AbsoluteReport(attributes={METRICS})(sys.argv[1], sys.argv[2])
"""


def megabytes(path: Path) -> float:
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files) / 1e6


def first_view(page: Path) -> float:
    """The kilobytes of a page with its styles, scripts and icon, uncompressed."""
    assets = set(re.findall(r'(?:src|href)="([^"?]+)\?', page.read_text().replace("&#x2f;", "/")))
    return 1000 * sum(megabytes(file) for file in [page, *(page.parent / name for name in assets)])


def publish(lab: Path, scratch: Path) -> Usage:
    """Publishes a copy of the lab to a bare remote, and clones that as `clone`."""
    copy, remote = shutil.copytree(lab, scratch / "copy"), scratch / "remote.git"
    git(copy, "init", "--quiet", "--bare", "--initial-branch=main", remote)
    git(copy, "checkout", "--quiet", "-B", "main")
    git(copy, "add", "--all")
    git(copy, "-c", "gc.auto=0", "commit", "--quiet", "--message=Start")
    git(copy, "remote", "add", "origin", remote)
    git(copy, "push", "--quiet", "origin", "main")
    cost = measure(PLANALYZE, "-C", copy, "run", "--publish")
    git(copy, "clone", "--quiet", remote, scratch / "clone")
    return cost


def main(lab: Path, scratch: Path) -> None:
    publishing = publish(lab, scratch)
    ours: list[str | Path] = [PLANALYZE, "-C", scratch / "clone"]
    text, page, site = scratch / "report.txt", scratch / "lab.html", scratch / "site"
    first = measure(*ours, "report", "synthetic", output=text)
    measure(*ours, "report", "synthetic", "--format", "lab", output=scratch / "properties")
    peer = measure(sys.executable, "-c", LAB_REPORT, scratch, page)

    def row(name: str, cost: Usage, written: Path) -> None:
        ratio, size = peer.cpu / cost.cpu, megabytes(written)
        print(
            f"| {name} | {cost.cpu:.2f} s | {ratio:.1f}x | {cost.megabytes:.0f} MB | {size:.2f} MB |"
        )

    print("| job | CPU | Lab / ours | peak memory | output |")
    print("| --- | ---: | ---: | ---: | ---: |")
    row("Lab's AbsoluteReport", peer, page)
    row("`report`, the first in a fresh clone", first, text)
    row("`report`", median(*ours, "report", "synthetic"), text)
    row("`site --no-logs`", median(*ours, "site", "--no-logs", "--out", site), site)
    row("`site`", measure(*ours, "site", "--out", site), site)
    size = first_view(site / "experiments/synthetic/index.html")
    print(f"\nThe first view is {size:.0f} KB before charts, uncompressed.")
    print(f"Publishing, which judged every run once, took {publishing.cpu:.1f} s of CPU.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
