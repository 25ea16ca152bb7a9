"""The wall time of many runs of a planner that does nothing, one at a time.

Usage: overhead.py [RUNS [RUNS_OF_THE_PEERS]]

Needs Docker, a C compiler, and `lab` and `benchexec` in this Python's environment. Every tool has
a time limit and a memory limit, and its time covers storing the results.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from usage import PLANALYZE, call
from workload_lab import Workload, runs, workload

LAB_SCRIPT = """
from lab.environments import LocalEnvironment
from lab.experiment import Experiment

experiment = Experiment(environment=LocalEnvironment(processes=1))
for number in range({count}):
    run = experiment.add_run()
    run.add_command("solve", ["{program}"], time_limit=60, memory_limit=2048)
    run.set_property("id", [str(number)])
experiment.add_step("build", experiment.build)
experiment.add_step("start", experiment.start_runs)
experiment.run_steps()
"""


def timed(*command: str | Path, cwd: Path | None = None) -> float:
    start = time.perf_counter()
    call(*command, cwd=cwd)
    return time.perf_counter() - start


def planalyze(runtime: str, load: Workload, count: int) -> float:
    lab = load.lab(runtime, count, f'planners = ["w@{runtime}"]')
    seconds = timed(PLANALYZE, "-C", lab, "run", "-j", "1", "--allow-host")
    if [row["outcome"] for row in runs(lab)] != ["unsolved"] * count:
        raise SystemExit("not every run was stored")
    return seconds


def downward_lab(load: Workload, count: int) -> float:
    script = load.folder / "experiment.py"
    script.write_text(LAB_SCRIPT.format(count=count, program=load.program))
    return timed(sys.executable, script, "build", "start", cwd=load.folder)


def benchexec(container: bool, load: Workload, count: int) -> float:
    folder = load.folder / f"benchexec-{container}"
    visible = [
        "--read-only-dir",
        "/",
        "--hidden-dir",
        "/home",
        "--read-only-dir",
        str(load.folder),
    ]
    options = visible if container else ["--no-container"]
    folder.mkdir()
    # The `dummy` tool runs whatever is called `shuf`; given its arguments, ours ends at once.
    (folder / "shuf").symlink_to(load.program)
    tasks = "".join(f"<withoutfile>{number}</withoutfile>" for number in range(count))
    (folder / "b.xml").write_text(
        '<benchmark tool="dummy" timelimit="60s" memlimit="2GB">'
        f"<rundefinition/><tasks>{tasks}</tasks></benchmark>"
    )
    program = Path(sys.executable).with_name("benchexec")
    return timed(program, "b.xml", "--tool-directory", folder, *options, cwd=folder)


def docker_run(load: Workload, count: int) -> float:
    limits = ["--network=none", "--read-only", "--memory=2g", "--pids-limit=512"]
    return sum(
        timed("docker", "run", "--rm", *limits, load.image, "/workload") for _ in range(count)
    )


TOOLS: dict[str, Callable[[Workload, int], float]] = {
    "Planalyze, Docker": partial(planalyze, "docker"),
    "Planalyze, host": partial(planalyze, "host"),
    "BenchExec, no container": partial(benchexec, False),
    "BenchExec, container": partial(benchexec, True),
    "Downward Lab": downward_lab,
    "`docker run` per task": docker_run,
}


def main() -> None:
    counts = [int(word) for word in sys.argv[1:]] or [500]
    print("| tool | runs | in all | per run | times ours |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with workload() as load:
        ours = None
        for name, tool in TOOLS.items():
            count = counts[0 if name.startswith("Planalyze") else -1]
            seconds = tool(load, count)
            each = seconds / count * 1000
            ours = ours or each
            row = f"| {name} | {count} | {seconds:.2f} s | {each:.1f} ms | {each / ours:.1f} |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
