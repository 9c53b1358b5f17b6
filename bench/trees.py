"""What many threads and many processes cost."""

import json
import time
from pathlib import Path

from harness import RATE, RSVP, ask, attached, built, median_of, rounds, rsvp, run, settings, show, status_of, target
from own_cost import share_on

BUILD_FILES = 200


def waking_threads() -> None:
    results = rounds({"share": lambda: share_on(built("waking", 5000), "perf")})
    share = median_of(results, "share")
    show("5,000 threads that wake once a second", f"{share:.1%} of a core", "under 5%", share < 0.05)


def write_project() -> None:
    for number in range(BUILD_FILES):
        body = "".join(f"int f{i}(int x) {{ return printf(\"%d\", x * {number} / {i + 1}); }}\n" for i in range(12))
        Path(f"part{number}.c").write_text("#include <stdio.h>\n" + body)
    Path("Makefile").write_text("all: $(patsubst %.c,%.o,$(wildcard *.c))\nCC = /usr/bin/gcc\nCFLAGS = -O2\n")


def build() -> None:
    """The shell's own account of its children gives the CPU time, and the time that the build took."""
    write_project()
    script = ["bash", "-c", "TIMEFORMAT='%R %U %S'; { time make -sB -j2; } 2>&1"]
    results = []
    for _ in range(settings.runs):
        alone = float(run(script).output.split()[0])
        seconds, user, system = map(float, run([RSVP, "-o", "run.json", "--", *script]).output.split())
        sampling = json.loads(Path("run.json").read_text())["sampling"]
        seen = sampling["samples"] / RATE / (user + system)
        whole = 1 - sampling["incomplete"] / sampling["samples"]
        results.append({"slower": seconds / alone - 1, "seen": seen, "whole": whole})
    slower, seen, whole = (median_of(results, key) for key in ("slower", "seen", "whole"))
    measured = f"{seen:.1%} of its CPU time, {whole:.1%} of stacks whole, {slower:.1%} slower"
    show(f"make -j2 of {BUILD_FILES} files", measured, "97%, 99%, 5%", seen >= 0.97 and whole >= 0.99 and slower < 0.05)


def cpu_seconds_of(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def short_processes() -> None:
    with target(built("forks")) as forks, attached(rsvp(forks.pid, "-o", "run.txt")) as profiler:
        idle = cpu_seconds_of(profiler.pid)
        usage = []
        for count in (10_000, 40_000, 50_000):
            ask(forks, count)
            time.sleep(1.5)  # a report's events are handed over once a second
            usage.append((cpu_seconds_of(profiler.pid) - idle, status_of(profiler.pid, "VmHWM") / 1024))
    ratio = usage[2][0] / usage[0][0]
    measured = f"{ratio:.1f}x the CPU, {usage[2][0] * 10:.0f} µs for each"
    show("10,000 to 100,000 short processes", measured, "at most 10x", ratio <= 10)
    peaks = ", ".join(f"{peak:.0f}" for _, peak in usage)
    show("peak memory after 10,000, 50,000 and 100,000", peaks + " MB", "flat", usage[2][1] <= 1.05 * usage[1][1])
