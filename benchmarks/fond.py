"""The FOND planner's strong-cyclic coverage at 30 s, through the platform.

Needs ../shared/pddl. Arguments, such as `faults 'blocksworld/p?'`, choose fewer tasks.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import PLANALYZE, SHARED, new_lab

DOMAINS = ["triangle-tireworld", "blocksworld", "faults", "first-responders"]
ENTRY = "catalog/planners/fond-symbolic"
OUTCOMES = ["solved", "unsolvable", "timeout"]


def main(scratch: Path) -> None:
    lab = new_lab(scratch / "lab")

    def planalyze(*arguments: str | Path) -> bytes:
        return subprocess.check_output([PLANALYZE, "-C", lab, *arguments])

    for domain in DOMAINS:
        planalyze("import", SHARED / "pddl/fond" / domain)
    shutil.copytree(Path(__file__).parent.parent / ENTRY, lab / ENTRY)
    (lab / "experiments").mkdir(exist_ok=True)
    (lab / "experiments/fond.toml").write_text(
        'planners = ["fond-symbolic@1:strong-cyclic"]\n'
        f"tasks = {json.dumps(sys.argv[1:] or DOMAINS)}\n"
        '[limits]\ntime = "30s"\nwall_time = "15m"\nmemory = "2GiB"\n'
    )
    planalyze("run", "fond")
    runs = json.loads(planalyze("runs", "fond", "--format", "json"))

    print(f"| domain | tasks run | {' | '.join(OUTCOMES)} | slowest solved |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for domain in DOMAINS:
        rows = [run for run in runs if run["domain"] == domain]
        counts = [str(sum(run["outcome"] == each for run in rows)) for each in OUTCOMES]
        times = [run["cpu_time"] for run in rows if run["outcome"] == "solved"]
        slowest = max(times, default=0)
        print(f"| {domain} | {len(rows)} | {' | '.join(counts)} | {slowest:.2f} s |")
    if others := {run["outcome"] for run in runs} - set(OUTCOMES):
        raise SystemExit(f"some runs ended otherwise: {sorted(others)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
