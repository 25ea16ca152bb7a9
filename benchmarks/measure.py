"""CPU time beside BenchExec's reading, and peak memory beside the true figure.

Needs Docker, a C compiler, and BenchExec's `runexec` on PATH with access to cgroups.
"""

import json
from statistics import median

from usage import PLANALYZE, call
from workload_lab import Workload, runs, workload

# CPU seconds, MiB, processes, repeats.
CASES = [
    (0.01, 4, 1, 9),
    (0.01, 6, 3, 9),
    (1.0, 200, 1, 3),
    (1.0, 200, 4, 3),
    (10.0, 1000, 1, 1),
    (10.0, 1000, 4, 1),
]


def benchexec_cpu(load: Workload, arguments: list[str]) -> float:
    log = load.folder / "runexec.log"
    output = call("runexec", "--no-container", "--output", log, "--", load.program, *arguments)
    values = dict(line.split("=", 1) for line in output.splitlines())
    return float(values["cputime"].removesuffix("s"))


def main() -> None:
    print("| workload | runtime | CPU | BenchExec | difference | peak memory | true | difference |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    missed = 0
    with workload() as load:
        for number, (seconds, mib, processes, repeats) in enumerate(CASES):
            arguments = [str(seconds), str(mib), str(processes)]
            peer = median(benchexec_cpu(load, arguments) for _ in range(repeats))
            for runtime in ["docker", "host"]:
                planner = f'{{ use = "w@{runtime}", name = "w", args = {json.dumps(arguments)} }}'
                lab = load.lab(f"{runtime}{number}", repeats, f"planners = [{planner}]")
                call(PLANALYZE, "-C", lab, "run", "-j", "1", "--allow-host")
                rows = runs(lab)
                cpu = median(row["cpu_time"] for row in rows)
                peak = median(row["peak_memory"] for row in rows) / 1e6
                true = median(row["metrics"]["true_kib"] for row in rows) * 1024 / 1e6
                missed += abs(cpu - peer) > max(0.02 * peer, 0.005)
                missed += abs(peak - true) > max(0.05 * true, 2)
                print(
                    f"| {seconds:g} s, {mib} MiB in {processes} | {runtime} "
                    f"| {cpu:.4f} s | {peer:.4f} s | {(cpu - peer) * 1000:+.1f} ms "
                    f"| {peak:.1f} MB | {true:.1f} MB | {peak - true:+.1f} MB |",
                    flush=True,
                )
    if missed:
        raise SystemExit(f"{missed} figures are off by more than 2% or 5 ms, 5% or 2 MB")


if __name__ == "__main__":
    main()
