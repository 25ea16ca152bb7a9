"""Runs Fast Downward in Downward Lab, as `FastDownwardExperiment` does but with a ready build.

The arguments are the folder of the build, that of the benchmarks, and the tasks.
"""

import os
import sys
from types import SimpleNamespace

from downward import suites
from downward.experiment import FastDownwardAlgorithm, FastDownwardExperiment, FastDownwardRun
from lab.environments import LocalEnvironment
from lab.experiment import Experiment

build, benchmarks, *tasks = sys.argv[1:]
revision = SimpleNamespace(
    repo=build,
    local_rev="",
    global_rev="",
    build_options=[],
    get_relative_exp_path=lambda name: os.path.join(build, name),
)
LIMITS = ["--overall-time-limit", "60s", "--overall-memory-limit", "2048M"]
EXPERIMENTS = {
    "single": {
        "lmcut": ([], ["--search", "astar(lmcut())"]),
        "lama-first": (["--alias", "lama-first"], []),
    },
    "anytime": {"lama": (["--alias", "lama"], [])},
}

for kind, algorithms in EXPERIMENTS.items():
    exp = Experiment(os.path.abspath(kind), LocalEnvironment(processes=1))
    for name, (driver, component) in algorithms.items():
        algorithm = FastDownwardAlgorithm(name, revision, LIMITS + driver, component)
        for task in suites.build_suite(benchmarks, tasks):
            exp.add_run(FastDownwardRun(exp, algorithm, task))
    for parser in ["EXITCODE", "TRANSLATOR", f"{kind.upper()}_SEARCH", "PLANNER"]:
        exp.add_parser(getattr(FastDownwardExperiment, f"{parser}_PARSER"))
    exp.add_step("build", exp.build)
    exp.add_step("start", exp.start_runs)
    exp.add_step("parse", exp.parse)
    exp.add_fetcher(dest=os.path.abspath("lab-eval"), merge=True)
    for step in exp.steps:
        step()
