"""Whether rsvp's top functions agree with perf's."""

import collections
from collections.abc import Callable

from harness import PYTHON, SAMPLERS, SQLITE, perf_record, rsvp, run, show, target

SECONDS = 10


def perf_shares(pid: int) -> dict[str, float]:
    """Own shares. Kernel time counts for the user function that caused it, as in rsvp."""
    run(perf_record(pid, "--call-graph", "dwarf", "-o", "perf.data", "sleep", SECONDS))
    counts: collections.Counter[str] = collections.Counter()
    for sample in run(["perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso"]).output.split("\n\n"):
        user_frames = [line.split() for line in sample.splitlines() if line.strip() and "[kernel" not in line]
        if user_frames:
            counts[user_frames[0][1].split("@@")[0]] += 1
    return {name: count / counts.total() for name, count in counts.items()}


def rsvp_shares(folded: str, real_functions: set[str], rename: Callable[[str], str] = str) -> dict[str, float]:
    """Own shares, with the functions that perf does not know counted for those they were inlined into."""
    counts: collections.Counter[str] = collections.Counter()
    for line in folded.splitlines():
        stack, samples = line.rsplit(" ", 1)
        frames = [rename(name) for name in stack.split(";")]
        if "+0x" in frames[-1]:
            counts["[unknown]"] += int(samples)
        else:
            counts[next((name for name in reversed(frames) if name in real_functions), frames[-1])] += int(samples)
    return {name: count / counts.total() for name, count in counts.items()}


def agreement() -> None:
    for name, workload in (("python", PYTHON), ("sqlite3", SQLITE)):
        with target(workload) as process:
            theirs = perf_shares(process.pid)
            top = sorted(theirs, key=lambda function: -theirs[function])[:10]
            for sampler in SAMPLERS:
                options = ["--sampler", sampler, "--interpreter", "-d", SECONDS, "--format", "folded", "-o", "-"]
                ours = rsvp_shares(run(rsvp(process.pid, *options)).output, set(theirs))
                gap, function = max((abs(ours.get(each, 0) - theirs[each]), each) for each in top)
                show(f"largest difference from perf's top ten on {name}, {sampler}", f"{gap * 100:.1f} points ({function})")
