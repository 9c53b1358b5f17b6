#!/usr/bin/env python3
"""Measures rsvp beside perf, on the same targets in the same run. Run it as root on a quiet machine.

It installs what it needs and builds rsvp, unless RSVP_BUILD names a build folder. All figures take about an hour,
and the soak two more.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile

sys.dont_write_bytecode = True

import agreement
import growth
import harness
import heap
import own_cost
import programs
import python_frames
import requests_seen
import target_cost
import trees
import unattended
import views

FIGURES = {
    figure.__name__: figure
    for figure in (
        own_cost.cpu,
        target_cost.stolen,
        own_cost.attach,
        own_cost.unwinding,
        own_cost.recording_size,
        own_cost.idle_threads,
        own_cost.high_rate,
        target_cost.switches,
        views.view_changes,
        views.timeline,
        views.window,
        own_cost.steady,
        agreement.agreement,
        python_frames.python_agreement,
        python_frames.python_cost,
        trees.waking_threads,
        trees.build,
        trees.short_processes,
        programs.postgres,
        programs.nginx,
        programs.pipeline,
        programs.chromium,
        requests_seen.request_counts,
        requests_seen.request_cost,
        requests_seen.request_memory,
        heap.heap_agreement,
        heap.heap_cost,
        heap.heap_memory,
        unattended.watch_cost,
        unattended.incidents,
        unattended.regression_check,
        growth.tenfold,
        growth.churn,
        unattended.soak,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=f"any of {', '.join(FIGURES)}; all by default")
    parser.add_argument("--runs", type=int, default=harness.settings.runs, help="runs to take the median of")
    parser.add_argument("--churn-minutes", type=float, default=harness.settings.churn_minutes)
    parser.add_argument("--soak-minutes", type=float, default=harness.settings.soak_minutes)
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(FIGURES):
        parser.error(f"no figure is called {unknown.pop()}; --help lists them")
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    if os.geteuid() != 0:
        sys.exit("run it as root, since rsvp follows waits and the kernel only then")
    harness.settings.runs, harness.settings.churn_minutes = arguments.runs, arguments.churn_minutes
    harness.settings.soak_minutes = arguments.soak_minutes
    # A shell's background job ignores SIGINT and hands that on, but it is how the profilers are ended.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    scripts = harness.BENCH.parent / "scripts"
    subprocess.run([scripts / "install-packages", "bench"], check=True)
    if "RSVP_BUILD" not in os.environ:
        subprocess.run([scripts / "build"], check=True)
        subprocess.run(["cmake", "--build", harness.BUILD, "--target", "benchmarks"], check=True, stdout=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in arguments.figures or FIGURES:
            FIGURES[name]()


if __name__ == "__main__":
    main()
