"""What the benchmarks share: where things are, and how a command is measured."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PLANALYZE = Path(os.environ.get("PLANALYZE", ROOT / "target/release/planalyze")).resolve()


class Usage(NamedTuple):
    cpu: float
    megabytes: float
    code: int


def measure(*command: str | Path, output: Path = Path(os.devnull), check: bool = True) -> Usage:
    """The CPU seconds and peak memory of a command. With `check`, it must succeed."""
    quiet = [
        (os.POSIX_SPAWN_OPEN, 1, str(output), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(pid, 0)
    if check and status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    cpu = usage.ru_utime + usage.ru_stime
    return Usage(cpu, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status))


def median(*command: str | Path, times: int = 3) -> Usage:
    return sorted(measure(*command) for _ in range(times))[times // 2]


def call(*command: str | Path, cwd: Path | None = None) -> str:
    """Runs a command that must succeed, and returns its stdout."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def git(folder: Path, *arguments: str | Path) -> str:
    who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    return subprocess.check_output(["git", *who, "-C", folder, *arguments], text=True)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def new_lab(folder: Path) -> Path:
    write(folder / "planalyze.toml", '[limits]\nmemory = "2GiB"\n')
    git(folder, "init", "--quiet", "--initial-branch=main")
    return folder
