"""Times `planalyze validate` beside VAL, one process for each plan, start-up included.

Needs VAL's `Validate` on PATH and the competition plans in ../shared/pddl. Prints Markdown.
"""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

from usage import PLANALYZE, SHARED, measure

DATA = SHARED / "pddl"
REPEATS = 3


def beside_val() -> None:
    """Takes, for each plan and program, the least CPU time of a few alternating runs."""
    with (DATA / "plans.tsv").open(newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    groups: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        files = [DATA / row[column] for column in ("domain", "problem", "plan")]
        pairs = [
            (
                measure("Validate", *files, check=False),
                measure(PLANALYZE, "validate", *files, check=False),
            )
            for _ in range(REPEATS)
        ]
        if any(ours.code != (row["verdict"] != "valid") for _, ours in pairs):
            sys.exit(f"wrong verdict for {row['plan']}")
        times = (
            min(val.cpu for val, _ in pairs),
            min(ours.cpu for _, ours in pairs),
        )
        kind, domain, *_ = row["plan"].split("/")
        names = ["all", "`large/`", f"`large/{domain}`"] if kind == "large" else ["all"]
        for name in names:
            groups.setdefault(name, []).append(times)
    print("| plans | number | VAL | Planalyze | ratio |\n| --- | ---: | ---: | ---: | ---: |")
    for name, group in groups.items():
        theirs, mine = (1000 * sum(column) for column in zip(*group, strict=True))
        print(f"| {name} | {len(group)} | {theirs:.0f} ms | {mine:.1f} ms | {theirs / mine:.1f}x |")


DOMAIN = """(define (domain ring) (:requirements :adl :derived-predicates :action-costs)
  (:predicates (at ?x) (road ?x ?y) (near ?x) (seen ?x)) (:functions (total-cost))
  (:derived (near ?y) (exists (?x) (and (at ?x) (road ?x ?y))))
  (:action go :parameters (?y) :precondition (near ?y)
    :effect (and (forall (?x) (not (at ?x))) (at ?y) (seen ?y) (increase (total-cost) 0.1))))
"""


def ring(folder: Path, places: int, steps: int) -> list[Path]:
    """Writes a ring of places and a plan that walks round it."""
    domain, problem, plan = (folder / name for name in ("domain", "problem", "plan"))
    domain.write_text(DOMAIN)
    with problem.open("w") as file:
        file.write("(define (problem walk) (:domain ring) (:objects\n")
        file.writelines(f"place{i}\n" for i in range(places))
        file.write(") (:init (at place0) (= (total-cost) 0)\n")
        file.writelines(f"(road place{i} place{(i + 1) % places})\n" for i in range(places))
        file.write(") (:goal (seen place1)) (:metric minimize (total-cost)))\n")
    with plan.open("w") as file:
        file.writelines(f"(go place{(i + 1) % places})\n" for i in range(steps))
    return [domain, problem, plan]


def growth() -> None:
    """Shows how time and memory grow with the plan and with the problem."""
    print("\n| steps | problem file | CPU | peak memory |\n| ---: | ---: | ---: | ---: |")
    sizes = [
        (1000, 250_000),
        (1000, 1_000_000),
        (1000, 4_000_000),
        (240_000, 10),
        (940_000, 10),
    ]
    for places, steps in sizes:
        with tempfile.TemporaryDirectory() as folder:
            files = ring(Path(folder), places, steps)
            best = min(measure(PLANALYZE, "validate", *files) for _ in range(REPEATS))
            megabytes = files[1].stat().st_size / 1e6
        print(f"| {steps:,} | {megabytes:.2f} MB | {best.cpu:.2f} s | {best.megabytes:.0f} MB |")


if __name__ == "__main__":
    if shutil.which("Validate") is None or not DATA.is_dir():
        sys.exit(__doc__)
    beside_val()
    growth()
