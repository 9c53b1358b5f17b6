"""Whether --watch stays light and finds the right incidents, and whether --check tells a regression from noise."""

import collections
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

import servers
from growth import peak_megabytes_over
from harness import (
    BUILD,
    PYTHON,
    RSVP,
    Process,
    ask,
    attached,
    built,
    median_of,
    rounds,
    rsvp,
    run,
    settings,
    share_of_core,
    show,
    start,
    status_of,
    target,
)

SECONDS = 5
SETTLE = 3


def watch_cost() -> None:
    with target(built("gaps")) as gaps:

        def lost() -> float:
            undisturbed = ask(gaps, SECONDS)
            with attached(rsvp(gaps.pid, "--watch", "gaps"), SETTLE):
                return (ask(gaps, SECONDS) - undisturbed) / 1e6 / SECONDS

        loss = median_of(rounds({"lost": lost}), "lost")
    show("time taken from a busy thread by --watch", f"{loss:.2%}", "under 1%", loss < 0.01)
    for name, command in (("python3.11-dbg", PYTHON), ("a game with brief threads and processes", built("turnover"))):
        with target(command) as process, attached(rsvp(process.pid, "--watch", "cost"), 15) as watcher:
            share = statistics.median(share_of_core(watcher, SECONDS) for _ in range(settings.runs))
            peak = status_of(watcher.pid, "VmHWM") / 1024
        measured = f"{share:.2%} of a core, {peak:.0f} MB"
        show(f"--watch on {name}", measured, "under 1% and 60 MB", share < 0.01 and peak < 60)


def cpu_seconds(process: Process) -> float:
    """With that of its ended threads."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def soak() -> None:
    quarter = settings.soak_minutes * 60 / 4
    peaks, shares = [], []
    with target(built("turnover")) as game:
        with attached(rsvp(game.pid, "--watch", "soak"), stdout=subprocess.DEVNULL) as watcher:
            for _ in range(4):
                before = cpu_seconds(watcher)
                peaks.append(peak_megabytes_over(watcher.pid, quarter))
                shares.append((cpu_seconds(watcher) - before) / quarter)
    figure = f"--watch over {settings.soak_minutes:g} minutes of threads and processes that come and go"
    memory = ", ".join(f"{peak:.0f}" for peak in peaks) + " MB at most"
    cpu = ", ".join(f"{share:.2%}" for share in shares) + " of a core"
    is_flat = peaks[3] <= 1.05 * max(peaks[:2]) and shares[3] <= 1.1 * max(shares[:2])
    show(figure, f"{memory} and {cpu}, by quarter", "flat, and under 60 MB", is_flat and max(peaks) < 60)


def show_incidents(program: str, folder: str, expected: set[tuple[str, str]]) -> None:
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    for cause in json.loads(Path(folder, "rsvp-incidents.json").read_text())["causes"]:
        counts[cause["kind"], cause["cause"]] += cause["count"]
    measured = ", ".join(f"{count} {kind} in {cause}" for (kind, cause), count in counts.most_common())
    show(f"incidents of {program}", measured, "the planted ones alone", set(counts) == expected)


def demo_incidents() -> None:
    with start(["Xvfb", "-displayfd", 1, "-nolisten", "tcp"]) as display:
        try:
            assert display.stdout is not None
            environment = os.environ | {"DISPLAY": ":" + display.stdout.readline().strip()}
            with start([next(BUILD.glob("**/rsvp-demo"))], env=environment) as demo:
                try:
                    time.sleep(1)
                    run(rsvp(demo.pid, "--watch", "demo", "-d", 60))
                finally:
                    demo.terminate()
        finally:
            display.terminate()
    planted = {("hitch", f"demo::{name}") for name in ("autosave", "bake_texture", "scan_for_gamepads")}
    show_incidents("the demo", "demo", planted)


def redis_incidents() -> None:
    with servers.redis(keys=1_000_000) as (server, port), attached(rsvp(server.pid, "--watch", "redis")):
        with start(["redis-cli", "-p", port, "-r", -1, "-i", 0.002, "get", "key:1"], stdout=subprocess.DEVNULL) as load:
            try:
                for command in ("keys nothing*", "debug sleep 0.2", "bgsave", "keys nothing*"):
                    time.sleep(8)
                    run(["redis-cli", "-p", port, *command.split()])
                time.sleep(8)
            finally:
                load.send_signal(signal.SIGKILL)
    show_incidents("Redis", "redis", {("slow-request", "keysCommand"), ("slow-request", "debugCommand")})


def incidents() -> None:
    demo_incidents()
    redis_incidents()


def regression_check() -> None:
    """The work is a set number of steps, so a slow spell of the machine counts against the check."""

    def passes(percent: int) -> bool:
        check = "baseline.figures.cpu_ms.percent < 5"
        command = [RSVP, "--baseline", "before.rsvp", "--check", check, "--", *built("steady_game", percent)]
        with start(command, stdout=subprocess.DEVNULL) as checked:
            assert checked.wait() in (0, 3), "rsvp failed"
            return checked.returncode == 0

    run([RSVP, "-o", "before.rsvp", "--", *built("steady_game", 100)])
    results = [(passes(100), passes(110)) for _ in range(20)]
    unchanged, slower = (sum(column) for column in zip(*results))
    measured = f"{unchanged} of 20 unchanged runs, and {slower} of 20 with 10% more work"
    show("runs that pass a check for 5% more CPU time per frame", measured, "20 and 0", (unchanged, slower) == (20, 0))
