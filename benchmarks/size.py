"""What a real run costs in the repository: Fast Downward in Docker on small competition tasks.

Needs Docker, the image of .ci/base-image, and ../shared/pddl.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from usage import PLANALYZE, ROOT, SHARED, git, measure, new_lab, write

DOMAINS = ["gripper", "blocks", "logistics00", "miconic", "depot"]
TASKS = [
    "gripper/prob0[1-4]",
    "blocks/probBLOCKS-[4-7]-*",
    "logistics00/probLOGISTICS-[4-6]-*",
    "miconic/s[1-5]-*",
    "depot/p0[12]",
]


def main(scratch: Path) -> None:
    lab, remote = new_lab(scratch / "lab"), scratch / "remote.git"
    for domain in DOMAINS:
        measure(PLANALYZE, "-C", lab, "import", SHARED / "pddl/classical" / domain)
    entry = lab / "catalog/planners/fast-downward/planner.toml"
    shutil.copytree(ROOT / entry.parent.relative_to(lab), entry.parent)
    based = 'build_args = { BASE = "planalyze-test-base:1", '
    write(entry, entry.read_text().replace("build_args = { ", based))
    planners = ["fast-downward:lama-first", "fast-downward:lmcut"]
    keys = f'planners = {planners}\ntasks = {TASKS}\nshare = "public"\n[limits]\ntime = "10s"\n'
    write(lab / "experiments/e.toml", keys)
    git(scratch, "init", "--quiet", "--bare", "--initial-branch=main", remote)
    git(lab, "remote", "add", "origin", remote)
    git(lab, "add", "--all")
    git(lab, "commit", "--quiet", "--message", "Add an experiment")
    git(lab, "push", "--quiet", "origin", "main")
    measure(PLANALYZE, "-C", lab, "run", "--publish")

    listed = subprocess.check_output([PLANALYZE, "-C", lab, "runs", "e", "--format", "json"])
    runs = len(json.loads(listed))
    everything = int(git(remote, "rev-list", "--disk-usage", "--objects", "--all"))
    lab_alone = int(git(remote, "rev-list", "--disk-usage", "--objects", "main"))
    print("| runs | bytes added to the remote | for each run |\n| ---: | ---: | ---: |")
    print(f"| {runs} | {everything - lab_alone:,} | {(everything - lab_alone) / runs:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
