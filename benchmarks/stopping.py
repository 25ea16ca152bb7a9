#!/usr/bin/env python3
"""Replays pairs of planners from a Downward Lab properties file through the stopping rule.

The pairs are those whose coverage differs by a two-sided sign test at 5%, on the tasks that both
ran. A run costs its recorded time, at most its limit. The last line is JSON:

  mean_share             the mean CPU time, as a share of doing every run
  wrong_share            the replays whose winner solves no more than the other
  no_difference_share    the replays that name no winner
  interval_missed_share  the replays whose last interval leaves out the true difference
"""

import argparse
import bz2
import gzip
import itertools
import json
import lzma
import math
import random
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".xz": lzma.decompress,
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
}
# Lab's parsers name these as they please. The first that a run has is used.
TIMES = ["planner_wall_clock_time", "cpu_time", "wall_clock_time", "planner_time", "total_time"]
TIMES += ["runtime", "solve_time", "search_time"]
LIMITS = ["time_limit", "cpu_time_limit", "planner_time_limit", "limit_search_time"]
NAMES = ["algorithm", "config_nick", "config"]
USUAL_LIMIT = 1800.0
# Unless told otherwise, it replays about so many tasks in all.
WORK = 2_000_000

Task = tuple[str, str]
Run = dict[str, Any]


class Result(NamedTuple):
    solved: bool
    seconds: float
    limit: float


Results = dict[Task, Result]


class Pair(NamedTuple):
    name: str
    tasks: list[Task]
    a: list[Result]
    b: list[Result]

    def wins(self) -> tuple[int, int]:
        both = [(a.solved, b.solved) for a, b in zip(self.a, self.b, strict=True)]
        return both.count((True, False)), both.count((False, True))

    def differs(self) -> bool:
        a, b = self.wins()
        tail = sum(math.comb(a + b, count) for count in range(min(a, b) + 1))
        return 40 * tail < 1 << (a + b)


def number(run: Run, names: list[str]) -> float | None:
    values = (run.get(name) for name in names)
    return next((it for it in values if isinstance(it, int | float) and 0 <= it < math.inf), None)


def likely_limit(runs: list[Run]) -> float:
    """For runs that state none: the usual one if the times fit it, or else the longest time."""
    times = [(number(run, TIMES) or 0, run.get("coverage")) for run in runs]
    longest = max(seconds for seconds, _ in times)
    solving = max(seconds if solved else 0 for seconds, solved in times)
    fits = longest > 0.9 * USUAL_LIMIT and solving < 1.5 * USUAL_LIMIT
    return USUAL_LIMIT if fits else longest or USUAL_LIMIT


def read(path: Path, limit: float | None) -> dict[str, Results]:
    """Each planner's results. `limit` is for the runs that state none."""
    runs = list(json.loads(DECOMPRESS.get(path.suffix, bytes)(path.read_bytes())).values())
    for names in (["coverage"], TIMES):
        if all(number(run, names) is None for run in runs):
            raise ValueError(f"no run has {' or '.join(names)}")
    limit = limit or max(number(run, LIMITS) or 0 for run in runs) or likely_limit(runs)
    planners: dict[str, Results] = defaultdict(dict)
    for run in runs:
        name = next((run[key] for key in NAMES if run.get(key)), None)
        solved, seconds = bool(run.get("coverage")), number(run, TIMES)
        if name and "domain" in run and "problem" in run and (seconds is not None or not solved):
            own = number(run, LIMITS) or limit
            result = Result(solved, own if seconds is None else min(seconds, own), own)
            planners[str(name)][str(run["domain"]), str(run["problem"])] = result
    if lost := len(runs) - sum(map(len, planners.values())):
        print(f"Left out {lost} runs that repeat another, or lack a name or a solution's time.")
    return planners


def natural(task: Task) -> tuple[str, list[str | int]]:
    parts = re.split(r"(\d+)", task[1])
    return task[0], [int(part) if index % 2 else part for index, part in enumerate(parts)]


def pair(name: str, a: Results, b: Results) -> Pair:
    tasks = sorted((task for task in a if task in b), key=natural)
    return Pair(name, tasks, [a[task] for task in tasks], [b[task] for task in tasks])


def rivals(planners: dict[str, Results], close: bool) -> Iterator[Pair]:
    for a, b in itertools.combinations(sorted(planners), 2):
        both = pair(f"{a} : {b}", planners[a], planners[b])
        if both.tasks and both.differs() != close:
            yield both


def tied(both: Pair) -> Pair:
    """Leaves out tasks that only the leader solved, until the two solve equally many."""
    only_a, only_b = both.wins()
    leads = [a.solved - b.solved for a, b in zip(both.a, both.b, strict=True)]
    won = [index for index, lead in enumerate(leads) if lead * (only_a - only_b) > 0]
    dropped = set(random.Random(0).sample(won, abs(only_a - only_b)))
    keep = [index not in dropped for index in range(len(leads))]
    a, b = (list(itertools.compress(runs, keep)) for runs in (both.a, both.b))
    return Pair(both.name, list(itertools.compress(both.tasks, keep)), a, b)


def selves(planners: dict[str, Results]) -> Iterator[Pair]:
    """Each repetition of a planner against the next."""
    for name, results in sorted(planners.items()):
        repeats: dict[str, Results] = defaultdict(dict)
        for (domain, problem), result in results.items():
            if found := re.fullmatch(r"(.+)-(\d+)(\.\w+)?", problem):
                repeats[found[2]][domain, found[1]] = result
        for a, b in itertools.pairwise(sorted(repeats)):
            if (both := pair(f"{name} {a} : {b}", repeats[a], repeats[b])).tasks:
                yield both


def job(index: int, pair: Pair, chosen: argparse.Namespace) -> str:
    domains = {name: i for i, name in enumerate(dict.fromkeys(task[0] for task in pair.tasks))}
    first = chosen.seed + index * chosen.replays
    return json.dumps(
        {
            "domains": [domains[domain] for domain, _ in pair.tasks],
            "results": [[(it.solved, it.seconds) for it in runs] for runs in (pair.a, pair.b)],
            "limit": max(it.limit for it in pair.a + pair.b),
            "margin": None if chosen.margin is None else int(chosen.margin * len(pair.tasks)),
            "stored": chosen.stored,
            "cores": None if chosen.rounds else chosen.cores,
            "seeds": list(range(first, first + chosen.replays)),
        }
    )


def replay(jobs: list[str]) -> list[list[dict[str, Any]]]:
    command = "cargo run --quiet --release --package planalyze-stopping --example replay"
    done = subprocess.run(
        command.split(),
        cwd=ROOT,
        input="\n".join(jobs),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"`{command}` failed")
    return [json.loads(line) for line in done.stdout.splitlines()]


def figures(pair: Pair, replay: dict[str, Any], chosen: argparse.Namespace) -> dict[str, float]:
    a, b = pair.wins()
    low, high = replay["difference"]
    full = sum(it.seconds for it in pair.b + ([] if chosen.stored else pair.a))
    truth = 0 if chosen.itself else a - b
    return {
        "mean_share": replay["seconds"] / full if full else 0,
        "wrong_share": replay["winner"] != 0 and replay["winner"] * truth <= 0,
        "no_difference_share": replay["winner"] == 0,
        "interval_missed_share": not low <= a - b <= high,
        **({"mean_rounds": replay["rounds"]} if chosen.rounds else {}),
    }


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("properties", type=Path, help="plain, .xz, .gz or .bz2")
    add("--replays", type=int, help="for each pair (1 to 50, by the size of the file)")
    add("--seed", type=int, default=0)
    add("--margin", type=float, help="as a share of the tasks (the rule's default)")
    add("--limit", type=float, help="in seconds, of the runs that state none")
    add("--cores", type=int, default=1, help="runs under way at once (1)")
    add("--rounds", action="store_true", help="do the runs in rounds, as on a cluster")
    add("--close", action="store_true", help="take the pairs that do not differ significantly")
    add("--tied", action="store_true", help="leave out tasks until each pair is level")
    add("--stored", action="store_true", help="the first planner's runs are stored, and free")
    add("--itself", action="store_true", help="pair a planner's repetitions p01-0, p01-1, ...")
    chosen = parser.parse_args()
    if any(it is not None and not it > 0 for it in (chosen.replays, chosen.cores, chosen.limit)):
        parser.error("--replays, --cores and --limit must be positive")
    if chosen.seed < 0 or not 0 <= (chosen.margin or 0) <= 1:
        parser.error("--seed must not be negative, and --margin must be from 0 to 1")
    return chosen


def main() -> None:
    chosen = arguments()
    try:
        planners = read(chosen.properties, chosen.limit)
    except (OSError, EOFError, ValueError, AttributeError, lzma.LZMAError) as error:
        sys.exit(f"{chosen.properties}: cannot be read as Lab's properties: {error}")
    pairs = list(selves(planners) if chosen.itself else rivals(planners, chosen.close))
    if chosen.tied:
        pairs = [level for level in map(tied, pairs) if level.tasks]
    if not pairs:
        differ = "do not differ" if chosen.close else "differ"
        lacking = "repetitions" if chosen.itself else f"two planners that {differ} significantly"
        sys.exit(f"{chosen.properties}: there are no {lacking}")
    affordable = WORK // sum(len(each.tasks) for each in pairs)
    chosen.replays = chosen.replays or min(max(affordable, 1), 50)

    rows = []
    jobs = [job(index, pair, chosen) for index, pair in enumerate(pairs)]
    print(" share  tasks  only A  only B")
    for each, replays in zip(pairs, replay(jobs), strict=True):
        own = [figures(each, one, chosen) for one in replays]
        share, (a, b) = statistics.fmean(row["mean_share"] for row in own), each.wins()
        print(f"{share:6.1%} {len(each.tasks):6} {a:7} {b:7}  {each.name}")
        rows += own
    summary = {key: statistics.fmean(row[key] for row in rows) for key in rows[0]}
    summary["median_share"] = statistics.median(row["mean_share"] for row in rows)
    print(json.dumps({"pairs": len(pairs), "replays": len(rows), **summary}))


if __name__ == "__main__":
    main()
