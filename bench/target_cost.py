"""What profiling takes from the target, as the target itself measures it."""

import contextlib
import functools
import json
import os
import shutil
from pathlib import Path
from typing import Any

from harness import (
    RATE,
    RSVP,
    Command,
    Process,
    ask,
    attached,
    built,
    median_of,
    perf_record,
    rounds,
    rsvp,
    show,
    status_of,
    target,
)

SECONDS = 2
WARM_UP = 1  # a workload is idle until it is asked, and rsvp adapts to what it then does
NOBODY = 65534


def measure_under(workload: Process, profiler: Command | None, **options: Any) -> float:
    with attached(profiler, **options) if profiler else contextlib.nullcontext():
        ask(workload, WARM_UP)
        return ask(workload, SECONDS)


def stolen() -> None:
    with target(built("gaps")) as gaps:

        def per_tick(profiler: Command) -> float:
            undisturbed = ask(gaps, SECONDS)
            return (measure_under(gaps, profiler) - undisturbed) / (RATE * SECONDS)

        def per_tick_of_rsvp() -> float:
            taken = per_tick(rsvp(gaps.pid, "--sampler", "perf", "-o", "run.json"))
            sampling = json.loads(Path("run.json").read_text())["sampling"]
            assert sampling["samples"] > 0.95 * RATE * (WARM_UP + SECONDS), "rsvp took too few samples"
            return taken

        def per_stop(profiler: Command) -> float:
            """The target never waits of its own accord, and a tracer may skip stops."""
            undisturbed = ask(gaps, SECONDS)
            with attached(profiler):
                before = status_of(gaps.pid, "voluntary_ctxt_switches")
                taken = ask(gaps, SECONDS)
                return (taken - undisturbed) / (status_of(gaps.pid, "voluntary_ctxt_switches") - before)

        results = rounds(
            {
                "perf record -g": lambda: per_tick(perf_record(gaps.pid, "-g", "-o", "perf.data")),
                "perf": per_tick_of_rsvp,
                "a bare loop": lambda: per_stop(built("bare_ptrace", gaps.pid)),
                "ptrace": lambda: per_stop(rsvp(gaps.pid, "--sampler", "ptrace", "-o", "run.txt")),
            }
        )
    for sampler, floor, most in (("perf", "perf record -g", 1.1), ("ptrace", "a bare loop", 1.25)):
        own, least = median_of(results, sampler), median_of(results, floor)
        measured = f"{own:.1f} µs, {floor} {least:.1f} µs, {own / least:.2f}x"
        show(f"taken from the target per sample, {sampler}", measured, f"at most {most}x", own <= most * least)


def switches_as(who: str, user: int, most: float) -> None:
    with target(["./bench_switches"], user=user) as pair:
        under = functools.partial(measure_under, pair)
        results = rounds(
            {
                "none": lambda: under(None),
                "rsvp": lambda: under(["./rsvp", "-o", "-", pair.pid], user=user),
                "perf": lambda: under(perf_record(pair.pid, "-g", "-o", "perf.data")),
            }
        )
    own = median_of(results, lambda result: 1 - result["rsvp"] / result["none"])
    perf = median_of(results, lambda result: 1 - result["perf"] / result["none"])
    figure = f"slowdown at {median_of(results, 'none'):,.0f} switches a second, as {who}"
    show(figure, f"{own:.1%}, perf record -g without waits {perf:.1%}", f"under {most:.0%}", own < most)


def switches() -> None:
    """An ordinary user may not reach the build folder, so both programs are copied."""
    os.chmod(".", 0o755)
    for program in (RSVP, *built("switches")):
        shutil.copy(str(program), ".")
    switches_as("root", 0, 0.05)
    switches_as("an ordinary user", NOBODY, 0.1)
