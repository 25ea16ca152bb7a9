"""Judging 10,000 Fast Downward logs again after a regex change, beside Lab's parse and fetch.

Needs `lab` in the Python environment, and ../shared/planner-logs.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from usage import PLANALYZE, SHARED, measure, new_lab, write

RUNS = 10_000
CASE = SHARED / "planner-logs/fast-downward/solved"
PATTERNS = {
    "search_time": r"\] Search time: ([\d.]+)s",
    "total_time": r"\] Total time: ([\d.]+)s",
    "planner_time": r"Planner time: ([\d.]+)s",
    "expansions": r"Expanded (\d+) state",
    "evaluations": r"Evaluated (\d+) state",
    "generated": r"Generated (\d+) state",
    "reopened": r"Reopened (\d+) state",
    "dead_ends": r"Dead ends: (\d+) state",
    "memory": r"Peak memory: (\d+) KB",
    "variables": r"Translator variables: (\d+)",
}
LAB_PARSE = f"""
import sys
from lab.experiment import Experiment
from lab.fetcher import Fetcher
from lab.parser import Parser
parser, experiment = Parser(), Experiment(sys.argv[1])
for name, pattern in {PATTERNS}.items():
    parser.add_pattern(name, pattern, type=float)
experiment.add_parser(parser)
experiment.parse()
Fetcher()(sys.argv[1], merge=False)
"""


def peer(folder: Path) -> float:
    for run in range(RUNS):
        place = folder / f"runs-{run // 100}-x/{run}"
        write(place / "static-properties", json.dumps({"id": [str(run)]}))
        write(place / "driver.log", "")
        shutil.copy(CASE / "stdout", place / "run.log")
    return measure(sys.executable, "-c", LAB_PARSE, folder).cpu


def main(scratch: Path) -> None:
    lab = new_lab(scratch / "lab")
    shutil.copytree(CASE, lab / "catalog/domains/gripper", copy_function=shutil.copyfile)
    (lab / "catalog/domains/gripper").chmod(0o755)
    write(lab / "experiments/e.toml", f'planners = ["fd"]\ntasks = ["gripper"]\nrepeats = {RUNS}')
    command = json.dumps(["sh", "-c", 'cat "$0/stdout"; cp "$0/sas_plan" .', str(CASE)])

    def report(change: int) -> float:
        metrics = "".join(
            f"{name} = '{text}{'(?:)' * change}'\n" for name, text in PATTERNS.items()
        )
        entry = f"host = true\ncommand = {command}\n[metrics]\n{metrics}"
        write(lab / "catalog/planners/fd/planner.toml", entry)
        if change == 0:
            measure(PLANALYZE, "-C", lab, "run", "--allow-host")
        return measure(PLANALYZE, "-C", lab, "report", "e").cpu

    cached = report(0)
    again = sorted(report(change) for change in (1, 2, 3))[1]
    theirs = peer(scratch / "peer")
    print("| job | CPU | Lab / ours |\n| --- | ---: | ---: |")
    for name, cpu in [
        ("Lab's parse and fetch", theirs),
        ("`report` after a change of the patterns", again),
        ("`report` with nothing changed", cached),
    ]:
        print(f"| {name} | {cpu:.2f} s | {theirs / cpu:.1f}x |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
