"""Whether rsvp's Python frames agree with py-spy's, and what they cost."""

import collections
import itertools
import json
import statistics
import subprocess
from pathlib import Path

from harness import BENCH, RATE, Command, Process
from harness import ask, attached, rsvp, run, settings, share_of_core, show, start, target

TOOLS = BENCH.parent / "build-tools"
SECONDS = 40
# At higher rates py-spy falls behind where native stacks are deep, and then samples those too often.
SHARED_RATE = 53


def pythons() -> dict[str, Path]:
    subprocess.run([BENCH.parent / "scripts/install-packages", "all-pythons"], check=True)
    fetched = {f"3.{minor}": TOOLS / f"python-3.{minor}/bin/python" for minor in range(9, 15)}
    return {"the system's Python": Path("/usr/bin/python3")} | fetched


def py_spy(pid: int, rate: int, *options: object) -> Command:
    return [TOOLS / "py-spy/bin/py-spy", "record", "--native", "-r", rate, "-f", "raw", "-o", "spy.txt", "-p", pid,
            *options]


def workload(python: Path, depth: int) -> Command:
    return [python, BENCH / "workloads/library.py", depth]


def shares_of(counts: collections.Counter[str]) -> dict[str, float]:
    return {name: count / counts.total() for name, count in counts.items()}


def py_spy_shares() -> dict[str, float]:
    """By the innermost Python function, since the two leave out different native frames. It has only short names."""
    counts: collections.Counter[str] = collections.Counter()
    for line in Path("spy.txt").read_text().splitlines():
        stack, samples = line.rsplit(" ", 1)
        names = [frame.split(" (")[0] for frame in stack.split(";") if ".py:" in frame or "(<frozen" in frame]
        counts[names[-1] if names else ""] += int(samples)
    return shares_of(counts)


def rsvp_shares() -> dict[str, float]:
    functions = json.loads(Path("run.json").read_text())["functions"]
    scripts = {function["name"] for function in functions if function["language"] == "python"}
    counts: collections.Counter[str] = collections.Counter()
    for line in Path("run.folded").read_text().splitlines():
        stack, samples = line.rsplit(" ", 1)
        names = [name.rsplit(".")[-1] for name in stack.split(";") if name in scripts]
        counts[names[-1] if names else ""] += int(samples)
    return shares_of(counts)


def python_agreement() -> None:
    for name, python in pythons().items():
        with target(workload(python, 0)) as process, start(py_spy(process.pid, SHARED_RATE, "-d", SECONDS)) as spy:
            run(rsvp(process.pid, "-r", SHARED_RATE, "-d", SECONDS, "-o", "run.json", "-o", "run.folded"))
            spy.communicate()
        if spy.returncode != 0:
            show(f"difference from py-spy on {name}", "py-spy failed")
            continue
        theirs, ours = py_spy_shares(), rsvp_shares()
        top = sorted(theirs, key=lambda function: -theirs[function])[:10]
        gap, function = max((abs(ours.get(each, 0) - theirs[each]), each) for each in top)
        show(f"largest difference from py-spy's top ten on {name}", f"{gap * 100:.1f} points ({function})", "3 points",
             gap <= 0.03)
        show("  stacks without Python frames", f"{ours.get('', 0):.3%}", "0.1%", ours.get("", 0) <= 0.001)


def slowdown(process: Process, profiler: Command) -> float:
    """Against the speed just before and just after, since the machine's own drifts."""
    before = ask(process, 0.5)
    with attached(profiler, settle=1.5):
        during = ask(process, 1)
    return (before + ask(process, 0.5)) / 2 / during - 1


def python_cost() -> None:
    every = pythons()
    for name, depth in itertools.product(("3.9", "the system's Python", "3.14"), (0, 30, 900)):
        with target(workload(every[name], depth)) as process:
            ours = rsvp(process.pid, "-o", "run.txt")
            slower = statistics.median(slowdown(process, ours) for _ in range(settings.runs))
            show(f"{name}, {depth} frames further down, is slower by", f"{slower:.1%}", "3%", slower < 0.03)
            with attached(ours, settle=4) as profiler:
                share = share_of_core(profiler, 3)
            show("  rsvp's share of a core", f"{share:.1%}", "3%", share < 0.03)
            if depth == 0:
                show("  slower with py-spy by", f"{slowdown(process, py_spy(process.pid, RATE)):.0%}")
