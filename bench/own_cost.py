"""What rsvp itself uses: CPU, time to a result, and disk."""

import functools
import os
import statistics

from harness import (
    NODE,
    PYTHON,
    SAMPLERS,
    SQLITE,
    Command,
    attached,
    built,
    json_report,
    median_of,
    perf_record,
    rounds,
    rsvp,
    run,
    settings,
    share_of_core,
    show,
    target,
)

PERF_REPORT = ["perf", "report", "--stdio", "--no-inline", "-i", "perf.data"]


def record_with_perf(pid: int, seconds: float) -> Command:
    return perf_record(pid, "--call-graph", "dwarf", "-o", "perf.data", "sleep", seconds)


def cpu() -> None:
    results = []
    with target(PYTHON) as python:
        for _ in range(settings.runs):
            own = run(rsvp(python.pid, "-d", 15, "-o", "-"))
            record, report = run(record_with_perf(python.pid, 15)), run(PERF_REPORT)
            perf_cpu = record.cpu_seconds + report.cpu_seconds
            results.append(
                {"cpu": own.cpu_seconds, "perf cpu": perf_cpu, "MB": own.peak_megabytes, "perf MB": report.peak_megabytes}
            )
    ratio = median_of(results, lambda result: result["perf cpu"] / result["cpu"])
    measured = f"{median_of(results, 'cpu'):.2f} s, perf {median_of(results, 'perf cpu'):.2f} s, {ratio:.1f}x less"
    show("CPU to a named profile of 15 s of python", measured, "20x less", ratio >= 20)
    peak = median_of(results, "MB")
    show("peak memory in that run", f"{peak:.0f} MB, perf report {median_of(results, 'perf MB'):.0f} MB", "under 60", peak < 60)


def attach() -> None:
    """From the command's start to its report on 50 ms of samples."""
    with target(NODE) as node:

        def own() -> float:
            usage = run(rsvp(node.pid, "-d", 0.05, "-o", "-"))
            assert "v8::internal" in usage.output, "the profile has no names"
            return usage.seconds_to_output

        def perf() -> float:
            return run(record_with_perf(node.pid, 0.05)).seconds_to_output + run(PERF_REPORT).seconds_to_output

        results = rounds({"rsvp": own, "perf": perf})
    seconds, ratio = median_of(results, "rsvp"), median_of(results, lambda result: result["perf"] / result["rsvp"])
    measured = f"{seconds:.2f} s, perf {median_of(results, 'perf'):.2f} s, {ratio:.1f}x sooner"
    show("attach to the first named profile of node", measured, "under 0.3 s, 6x sooner", seconds < 0.3 and ratio >= 6)


def steady_share(command: Command) -> float:
    with attached(command, settle=3) as profiler:
        return share_of_core(profiler, 3)


def share_on(workload: Command, sampler: str) -> float:
    with target(workload) as process:
        if sampler == "bare":
            return steady_share(built("bare_ptrace", process.pid))
        return steady_share(rsvp(process.pid, "--sampler", sampler, "-o", "run.txt"))


def steady() -> None:
    for name, workload in (("python", PYTHON), ("sqlite3", SQLITE)):
        results = rounds({kind: functools.partial(share_on, workload, kind) for kind in (*SAMPLERS, "bare")})
        perf, ptrace, bare = (median_of(results, kind) for kind in (*SAMPLERS, "bare"))
        show(f"share of a core on {name}", f"perf {perf:.1%}, ptrace {ptrace:.1%}, a bare ptrace loop {bare:.1%}")


def idle_threads() -> None:
    for sampler in SAMPLERS:
        crowds = {"alone": built("crowd", 1, 0, 30), "crowd": built("crowd", 1, 2000, 30)}
        results = rounds({name: functools.partial(share_on, crowd, sampler) for name, crowd in crowds.items()})
        more = median_of(results, lambda result: result["crowd"] - result["alone"])
        show(f"2,000 idle threads, {sampler}", f"{more:.1%} of a core more", "under 3%", more < 0.03)


def high_rate() -> None:
    with target(built("crowd", 2, 0, 30)) as crowd:
        reports = [json_report(crowd.pid, "--sampler", "perf", "-r", 10_000, "-d", 3) for _ in range(settings.runs)]
    samples, lost = (sum(report["sampling"][key] for report in reports) for key in ("samples", "lost"))
    show("10 kHz on two busy threads", f"{lost:,} lost of {samples:,} in all runs", "none", lost == 0)


def unwinding() -> None:
    with target(PYTHON) as python:
        results = [run(built("unwinding", python.pid)).output.split() for _ in range(settings.runs)]
    own, uncached, depth = (statistics.median(map(float, column)) for column in zip(*results))
    measured = f"{own:.1f} ns a frame; {uncached:.0f} ns uncached"
    show(f"unwinding python's {depth:.0f} frames with warm rules", measured, "under 25 ns", own < 25)


def recording_size() -> None:
    for name, workload in (("python", PYTHON), ("sqlite3", SQLITE)):
        with target(workload) as process:
            samples = json_report(process.pid, "-d", 60, "-o", "run.rsvp")["sampling"]["samples"]
            run(record_with_perf(process.pid, 2))
        own = os.path.getsize("run.rsvp") / samples
        perf = os.path.getsize("perf.data") / len(run(["perf", "script", "-i", "perf.data", "-F", "tid", "-G"]).output.splitlines())
        show(f"bytes per sample in a minute of {name}", f"{own:.1f}, perf {perf:,.0f}", "under 20", own < 20)
