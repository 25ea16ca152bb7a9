"""46,800 real runs of six planners are imported into a new lab and reported. Lab reads the same
compressed `properties` file, and reports the same attributes. Each figure is the median of three.
"""

import shutil
import sys
from pathlib import Path

from labs import new_lab, planalyze
from needs import LAB, SHARED, TIME, Need, present
from result import Result, ratio, table
from usage import Cost, cost

RUNS = SHARED / "lab-results/repeated-runs.json.xz"
NEEDS = [LAB, TIME, Need(f"the results in {RUNS}", lambda: present(RUNS))]
ATTRIBUTES = [
    "coverage",
    "cost",
    "error",
    "planner_wall_clock_time",
    "raw_memory",
    "runtime",
    "search_time",
    "total_time",
]
LAB_REPORT = f"""
import sys
from downward.reports.absolute import AbsoluteReport
AbsoluteReport(attributes={ATTRIBUTES})(sys.argv[1], sys.argv[2])
"""


def ours(lab: Path) -> tuple[Cost, Cost]:
    importing = cost(*planalyze(new_lab(lab), "import", RUNS, "--name", "runs"))
    return importing, cost(*planalyze(lab, "report", "runs"))


def run(scratch: Path) -> Result:
    tries = [ours(scratch / f"lab{number}") for number in range(3)]
    importing, reporting = sorted(tries, key=lambda both: both[0].cpu + both[1].cpu)[1]
    shutil.copy(RUNS, scratch / "properties.xz")
    peer = cost(sys.executable, "-c", LAB_REPORT, scratch, scratch / "lab.html", times=3)
    jobs = {"`import`": importing, "`report`": reporting, "Lab's AbsoluteReport": peer}
    rows = [(job, f"{used.cpu:.2f} s", f"{used.megabytes:.0f} MB") for job, used in jobs.items()]
    times = peer.cpu / (importing.cpu + reporting.cpu)
    return Result(
        [ratio("`import` and `report` of Lab's results", "Downward Lab", times, at_least=10)],
        [table(["job", "CPU", "peak memory"], rows)],
    )
