"""Starts targets and profilers, and measures what they use."""

import contextlib
import dataclasses
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("RSVP_BUILD", BENCH.parent / "build")).resolve()
RSVP = BUILD / "rsvp"
RATE = 997
SAMPLERS = ("perf", "ptrace")

Command = Sequence[object]
Process = subprocess.Popen[str]

PYTHON = ["python3.11-dbg", BENCH / "workloads/mixed.py"]
SQLITE = ["stdbuf", "-oL", "sqlite3", ":memory:", f".read '{BENCH}/workloads/queries.sql'"]
NODE = ["node", BENCH / "workloads/mixed.js"]


@dataclasses.dataclass
class Settings:
    runs: int = 5
    churn_minutes: float = 20
    soak_minutes: float = 120


settings = Settings()


def built(name: str, *arguments: object) -> Command:
    return [BUILD / "bench" / f"bench_{name}", *arguments]


def rsvp(pid: int, *options: object) -> Command:
    return [RSVP, *options, pid]


def perf_record(pid: int, *options: object) -> Command:
    """It leaves no copies of binaries in the user's home folder."""
    return ["perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock", "-F", RATE, "-p", pid, *options]


def start(command: Command, **options: Any) -> Process:
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL} | options
    return subprocess.Popen([str(word) for word in command], text=True, **options)


@contextlib.contextmanager
def target(command: Command, **options: Any) -> Iterator[Process]:
    """Each workload prints a line when it is ready."""
    with start(command, **options) as process:
        try:
            assert process.stdout is not None
            if not process.stdout.readline():
                sys.exit(f"failed to start: {process.args!r}")
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(command: Command, settle: float = 1.0, **options: Any) -> Iterator[Process]:
    """Runs a profiler in its steady state."""
    with start(command, **options) as profiler:
        try:
            time.sleep(settle)
            yield profiler
            if profiler.poll() is not None:
                sys.exit(f"ended too soon: {profiler.args!r}")
        finally:
            profiler.send_signal(signal.SIGINT)
            profiler.communicate()


def ask(workload: Process, seconds: float) -> float:
    """Has a workload measure itself."""
    assert workload.stdin is not None and workload.stdout is not None
    print(seconds, file=workload.stdin, flush=True)
    return float(workload.stdout.readline())


@dataclasses.dataclass
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    seconds_to_output: float
    output: str


def run(command: Command) -> Usage:
    began = time.monotonic()
    with start(command) as process:
        assert process.stdout is not None
        output = process.stdout.read(1)
        to_output = time.monotonic() - began
        output += process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {process.args!r}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, to_output, output)


def json_report(pid: int, *options: object) -> Any:
    return json.loads(run(rsvp(pid, "--format", "json", "-o", "-", *options)).output)


def status_of(pid: int, key: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key + ":"))


def share_of_core(process: Process, seconds: float) -> float:
    """Of its threads that live throughout, to the nanosecond."""

    def used() -> int:
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))

    before = used()
    time.sleep(seconds)
    return (used() - before) / 1e9 / seconds


def rounds(measures: Mapping[str, Callable[[], float]]) -> list[dict[str, float]]:
    """They take turns, so that a slow spell of the machine hits all alike."""
    return [{name: measure() for name, measure in measures.items()} for _ in range(settings.runs)]


def median_of(results: Sequence[Mapping[str, float]], figure: str | Callable[[Mapping[str, float]], float]) -> float:
    return statistics.median(result[figure] if isinstance(figure, str) else figure(result) for result in results)


def show(figure: str, measured: str, goal: str = "", is_met: bool | None = None) -> None:
    verdict = "" if is_met is None else f"  [{goal}: {'met' if is_met else 'MISSED'}]"
    print(f"{figure}: {measured}{verdict}", flush=True)
