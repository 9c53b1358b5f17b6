#!/usr/bin/env python3
"""Measures rsvp's CPU use, and checks its top functions against perf's. Run it as root, after scripts/build.

It needs the packages linux-perf, sqlite3 and python3.11-dbg.
"""

import collections
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
RSVP = BUILD / "rsvp"
SECONDS = 10
RUNS = 3
WORKLOADS = {
    "sqlite3": ["sqlite3", ":memory:", f".read '{BENCH}/workloads/queries.sql'"],
    "python3.11-dbg": ["python3.11-dbg", f"{BENCH}/workloads/mixed.py"],
}


@contextlib.contextmanager
def running(command: list[str]) -> Iterator[int]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as target:
        try:
            yield target.pid
        finally:
            target.kill()


def profile(pid: int, sampler: str, report: Path) -> float:
    """Returns rsvp's share of one core, start-up and report included."""
    command = [str(RSVP), "--sampler", sampler, "-d", str(SECONDS), "-o", str(report), str(pid)]
    rsvp = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(rsvp.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return (usage.ru_utime + usage.ru_stime) / SECONDS


def perf_shares(pid: int, data: Path) -> dict[str, float]:
    """Own shares. Kernel time counts for the user function that caused it, as in rsvp."""
    record = ["perf", "record", "-q", "-F", "997", "--call-graph", "dwarf", "-o", str(data), "-p", str(pid)]
    subprocess.run([*record, "sleep", str(SECONDS)], check=True)
    script = ["perf", "script", "-i", str(data), "--no-inline", "-F", "ip,sym,dso"]
    counts: collections.Counter[str] = collections.Counter()
    for sample in subprocess.run(script, check=True, capture_output=True, text=True).stdout.split("\n\n"):
        user_frames = [line.split() for line in sample.splitlines() if line.strip() and "[kernel" not in line]
        if user_frames:
            counts[user_frames[0][1].split("@@")[0]] += 1
    return {name: count / counts.total() for name, count in counts.items()}


def rsvp_shares(report: Path, real_functions: set[str]) -> dict[str, float]:
    """Own shares, with the functions that perf does not know counted for those they were inlined into."""
    counts: collections.Counter[str] = collections.Counter()
    for line in report.read_text().splitlines():
        stack, samples = line.rsplit(" ", 1)
        frames = stack.split(";")
        if "+0x" in frames[-1]:
            counts["[unknown]"] += int(samples)
        else:
            counts[next((name for name in reversed(frames) if name in real_functions), frames[-1])] += int(samples)
    return {name: count / counts.total() for name, count in counts.items()}


def measure(name: str, pid: int, scratch: Path) -> None:
    """Leaves each sampler's last profile in the scratch folder."""
    loads: dict[str, list[float]] = collections.defaultdict(list)
    for _ in range(RUNS):
        for sampler in ("perf", "ptrace"):
            loads[sampler].append(profile(pid, sampler, scratch / f"{sampler}.folded"))
        loads["bare"].append(float(subprocess.check_output([BUILD / "bench" / "bench_bare_ptrace", str(pid)])))
    perf, ptrace, bare = (statistics.median(loads[key]) for key in ("perf", "ptrace", "bare"))
    print(f"{name}: perf sampler {perf:.1%} of a core, ptrace sampler {ptrace:.1%}, bare ptrace loop {bare:.1%}")


def compare(pid: int, scratch: Path) -> None:
    theirs = perf_shares(pid, scratch / "perf.data")
    ours = {sampler: rsvp_shares(scratch / f"{sampler}.folded", set(theirs)) for sampler in ("perf", "ptrace")}
    print(f"  {'perf':>7} {'rsvp':>7} {'ptrace':>7}")
    for function in sorted(theirs, key=lambda function: -theirs[function])[:10]:
        shares = [theirs[function], ours["perf"].get(function, 0), ours["ptrace"].get(function, 0)]
        print("  " + " ".join(f"{share:7.1%}" for share in shares), function)


def main() -> None:
    for program in ("perf", str(RSVP), *WORKLOADS):
        if shutil.which(program) is None:
            sys.exit(f"{program} is missing\n{__doc__}")
    subprocess.run(["cmake", "--build", BUILD, "--target", "bench_bare_ptrace", "bench_spin"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        with running([str(BUILD / "bench" / "bench_spin")]) as pid:
            measure("one spinning thread", pid, Path(scratch))
        for name, command in WORKLOADS.items():
            with running(command) as pid:
                measure(name, pid, Path(scratch))
                compare(pid, Path(scratch))


if __name__ == "__main__":
    main()
