"""A throwaway lab whose planner is workload.c, in a container and on the host."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from usage import PLANALYZE, call

DOMAIN = "(define (domain d) (:predicates (p ?x)) (:action a :parameters (?x) :effect (p ?x)))"


@dataclass
class Workload:
    """The program, an image that holds only it, and a folder to work in."""

    program: Path
    image: str
    folder: Path

    def lab(self, name: str, tasks: int, experiment: str) -> Path:
        """Makes a lab with the versions `w@docker` and `w@host`, and the experiment `e`."""
        root = self.folder / name
        files = {
            "planalyze.toml": '[limits]\ntime = "10m"\nmemory = "2GiB"\n',
            "experiments/e.toml": f'tasks = ["d"]\n{experiment}',
            "catalog/domains/d/domain.toml": "",
            "catalog/domains/d/domain.pddl": DOMAIN,
            "catalog/planners/w/planner.toml": f"""
                [version.docker]
                image = "{self.image}"
                command = ["/workload", "{{args}}"]
                [version.host]
                host = true
                command = ["{self.program}", "{{args}}"]
                [metrics]
                true_kib = {{ pattern = 'RssAnon:\\s+(\\d+)', pick = "sum" }}
            """,
        }
        for n in range(tasks):
            files[f"catalog/domains/d/p{n}.pddl"] = (
                f"(define (problem p) (:domain d) (:objects o{n}) (:init) (:goal (p o{n})))"
            )
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        call("git", "init", "-q", root)
        return root


def runs(lab: Path) -> list[dict[str, Any]]:
    """The stored runs of a lab's experiment."""
    rows: list[dict[str, Any]] = json.loads(
        call(PLANALYZE, "-C", lab, "runs", "e", "--format", "json")
    )
    return rows


@contextmanager
def workload() -> Iterator[Workload]:
    """Compiles the workload and imports its image, and removes both afterwards."""
    with TemporaryDirectory() as name:
        folder, image = Path(name), f"planalyze-workload:{os.getpid()}"
        source = Path(__file__).with_name("workload.c")
        flags = ["-O1", "-static", "-Wall", "-Wextra", "-Werror"]
        call("cc", *flags, "-o", folder / "workload", source)
        call("tar", "-cf", "image.tar", "workload", cwd=folder)
        call("docker", "import", folder / "image.tar", image)
        try:
            yield Workload(folder / "workload", image, folder)
        finally:
            call("docker", "rmi", image)
