"""Times composition, reduction beside merc_reduction, and the pre-analysis on growing peers.

Needs `merc-peer` on PATH: `cargo install --path benchmarks/merc`. Prints Markdown.
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from usage import PLANALYZE, ROOT, call

CATALOG = ROOT / "catalog" / "domains" / "communicating-systems"
REPEATS = 3
# Systems, and the mailbox sizes at which they have over a million states.
LARGE = [("firehose-05", 5), ("commit-08", 6)]
SIZES = [10_000, 100_000, 1_000_000]

Peer = list[tuple[int, str, int]]


def solve(*arguments: str | Path) -> str:
    return call(PLANALYZE, "solve", "stability", *arguments)


def reduction(folder: Path) -> None:
    """Takes the least CPU time of a few alternating runs. Reading files is not counted."""
    print(
        "| system | size | states | transitions | reduced states "
        "| composition | reduction | merc_reduction |"
    )
    print("| --- |" + " ---: |" * 7)
    for name, size in LARGE:
        compose = [str(CATALOG / f"{name}.peers"), "--compose", str(size)]
        solve(*compose, "--write", folder / "large.aut")
        times = []
        for _ in range(REPEATS):
            ours = json.loads(solve(*compose, "--reduce", "--format", "json"))
            states, transitions, merc = call("merc-peer", folder / "large.aut").split()
            left = (ours["reduced_states"], ours["reduced_transitions"])
            if left != (int(states), int(transitions)):
                sys.exit(f"{name}: merc leaves {states} and {transitions}, we {left}")
            times.append((ours["composition_seconds"], ours["reduction_seconds"], float(merc)))
        counts = (ours["states"], ours["transitions"], ours["reduced_states"])
        cells = [f"{count:,}" for count in counts]
        cells += [f"{min(column):.2f} s" for column in zip(*times)]
        print(f"| {name} | {size} | {' | '.join(cells)} |", flush=True)


def line(size: int) -> Peer:
    return [(s, f"m{s % 1000}{'!?'[s % 2]}", s + 1) for s in range(size)]


def counter(size: int) -> Peer:
    ups = [(s, "data!", s + 1) for s in range(size // 2)]
    return ups + [(target, "credit?", source) for source, _, target in ups]


def tangle(size: int) -> Peer:
    """Random jumps, each a request and two replies, so that equal weights do not do."""
    rng, hubs, peer = random.Random(size), size // 9, []
    for jump in range(3 * hubs):
        source, middle, kind = jump // 3, hubs + 2 * jump, rng.randrange(20)
        target = rng.randrange(hubs) if jump % 3 else (source + 1) % hubs
        peer.append((source, f"ask{kind}?", middle))
        peer.append((middle, f"row{kind}!", middle + 1))
        peer.append((middle + 1, f"row{kind}!", target))
    return peer


def service(size: int) -> Peer:
    """Each request has messages of its own, so that the linear program grows too."""
    peer = []
    for kind in range(size // 3):
        peer.append((0, f"ask{kind}?", 2 * kind + 1))
        peer.append((2 * kind + 1, f"row{kind}!", 2 * kind + 2))
        peer.append((2 * kind + 2, f"row{kind}!", 0))
    return peer


def with_mirror(peer: Peer) -> str:
    """The peer, and one that receives what it sends and sends what it receives."""
    states = 1 + max(max(source, target) for source, _, target in peer)
    text = f"des (0,{len(peer)},{states})\n"
    text += "".join(f'({s},"{label}",{t})\n' for s, label, t in peer)
    return f"peer one\n{text}peer other\n{text.translate(str.maketrans('!?', '?!'))}"


def pre_analysis(folder: Path) -> None:
    print("| peers | " + " | ".join(f"{size:,} transitions" for size in SIZES) + " |")
    print("| --- |" + " ---: |" * len(SIZES))
    shapes: list[Callable[[int], Peer]] = [line, counter, tangle, service]
    for shape in shapes:
        cells = []
        for size in SIZES:
            (folder / "system").write_text(with_mirror(shape(size // 2)))
            outputs = [solve(folder / "system", "--verdict-only") for _ in range(REPEATS)]
            if "Decided by: pre-analysis" not in outputs[0]:
                sys.exit(f"the pre-analysis does not decide {shape.__name__} {size}")
            times = re.findall(r"Search time: ([\d.]+)", "".join(outputs))
            cells.append(f"{min(map(float, times)) * 1000:.1f} ms")
        print(f"| {shape.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        reduction(Path(temporary))
        print()
        pre_analysis(Path(temporary))
