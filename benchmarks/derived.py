"""`report` on 100,000 invented runs, first plain, and then with three derived metrics and a condition
that looks at every run and keeps most tasks. Each is the median of five runs, after one that fills
the cache.
"""

import json
from pathlib import Path

from labs import let_files_age, planalyze, synthetic_lab
from needs import GENERATOR, TIME
from result import Headline, Result, table
from usage import call, cost

NEEDS = [GENERATOR, TIME]
RUNS = 100_000
METRICS = """
[metrics]
rate = { value = "expansions / search_time", better = "higher" }
branching = { value = "generated / max(expansions, 1)", aggregate = "mean" }
effort = { value = "log10(evaluations + 1) if solved else 9", aggregate = "median", over = "all" }
"""
CONDITION = "count(not solved or time > 1 and rate > 0) > 0"


def run(scratch: Path) -> Result:
    lab, output = synthetic_lab(scratch / "lab", RUNS), scratch / "report.txt"

    def seconds(*options: str) -> float:
        reporting = planalyze(lab, "report", "synthetic", *options)
        let_files_age()
        call(*reporting)
        return cost(*reporting, output=output, times=5).cpu

    plain = seconds()
    with (lab / "experiments/synthetic.toml").open("a") as experiment:
        experiment.write(METRICS)
    derived, both = seconds(), seconds("--where", CONDITION)
    chosen = planalyze(lab, "report", "synthetic", "--where", CONDITION, "--format", "json")
    tasks = json.loads(call(*chosen))["chosen_tasks"]
    rows = [
        ("`report`", f"{plain:.2f} s"),
        ("with three derived metrics", f"{derived:.2f} s"),
        (f"and a filter that keeps {tasks['tasks']:,} of {tasks['of']:,} tasks", f"{both:.2f} s"),
    ]
    added = both / plain - 1
    job = "what a filter and three derived metrics add to `report`"
    return Result(
        [Headline(job, "", f"{added:.0%}", "at most 50%", added <= 0.5)],
        [table(["job", "CPU"], rows)],
    )
