#!/usr/bin/env python3
"""Runs the benchmarks beside their peers, and prints the tables of docs/performance.md.

A benchmark is a module in this folder. Its docstring is its method, NEEDS lists what it needs, and
run(scratch) measures in an empty folder and returns a Result.
"""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

import page
from needs import BINARY
from result import Result
from usage import Failure

BENCHMARKS = [
    "validate",
    "temporal",
    "check",
    "measure",
    "overhead",
    "rejudge",
    "scale",
    "size",
    "report",
    "imported",
    "derived",
    "commands",
    "fond",
    "stability",
    "reduction",
]


class Skipped(Exception):
    """Something that a benchmark needs is missing."""


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.+)", info)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    facts = [
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}",
        *(["virtual"] if " hypervisor" in info else []),
        f"{memory / 2**30:.0f} GiB",
        f"Linux {platform.release().split('-')[0]}",
    ]
    return ", ".join(facts)


def run(name: str) -> tuple[Result, str]:
    """Runs a benchmark, and gives its result and its part of the page."""
    module = importlib.import_module(name)
    found = {need: need.find() for need in [BINARY, *module.NEEDS]}
    if missing := [need.how_to_get for need, version in found.items() if version is None]:
        raise Skipped("; ".join(missing))
    with tempfile.TemporaryDirectory() as scratch:
        result: Result = module.run(Path(scratch))
    versions = f"Versions: {', '.join(filter(None, found.values()))}."
    return result, "\n\n".join([str(module.__doc__).strip(), *result.tables, versions])


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--write", action="store_true", help="put the figures into that page")
    chosen = parser.parse_args()
    if unknown := [name for name in chosen.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    return chosen


def main() -> int:
    chosen = arguments()
    names = [name for name in BENCHMARKS if name in (chosen.names or BENCHMARKS)]
    # The throwaway labs must not use a real lab's key, mail server or repository.
    for variable in [key for key in os.environ if key.startswith(("PLANALYZE_", "GITHUB_"))]:
        del os.environ[variable]
    shown, failed = page.blank(BENCHMARKS), False
    if chosen.write:
        page.Page(page.PATH.read_text(), BENCHMARKS)  # A lost marker shows before any measuring.

    for name in names:
        print(f"{name}: ", end="", file=sys.stderr, flush=True)
        started = time.monotonic()
        try:
            result, part = run(name)
        except Skipped as missing:
            outcome = f"Skipped. It needs {missing}."
            shown.set(name, outcome)
        except Exception as error:  # noqa: BLE001 (the other benchmarks go on)
            outcome = f"Failed: {error if isinstance(error, Failure) else traceback.format_exc()}"
            shown.set(name, outcome)
            failed = True
        else:
            outcome = f"{time.monotonic() - started:.0f} s"
            shown.record(name, part, result.headlines, hardware())
            if chosen.write:
                manual = page.Page(page.PATH.read_text(), BENCHMARKS)
                manual.record(name, part, result.headlines, hardware())
                page.PATH.write_text(manual.text)
        print(outcome, file=sys.stderr)

    sections = [f"## {name}\n\n{shown.get(name)}" for name in names]
    print(*filter(None, [shown.get("headlines"), shown.get("hardware")]), *sections, sep="\n\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
