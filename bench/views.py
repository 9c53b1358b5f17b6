"""What the window costs, and how soon it answers."""

import contextlib
import os
import time
from collections.abc import Iterator

from harness import PYTHON, attached, built, median_of, rsvp, run, settings, share_of_core, show, start, target


def view_changes() -> None:
    with target(PYTHON) as python:
        run(rsvp(python.pid, "--sampler", "perf", "-r", 20_000, "-d", 55, "-o", "million.rsvp"))
    counts, *lines = run(built("view_changes", "million.rsvp")).output.splitlines()
    samples, stacks = map(int, counts.split())
    assert samples >= 1_000_000, "the machine is too busy to take a million samples"
    rows = [line.split(maxsplit=2) for line in lines]
    medians = sorted((float(median), change) for median, _, change in rows)
    slowest, change = medians[-1]
    measured = f"{medians[len(medians) // 2][0]:.1f} ms in the middle, {slowest:.1f} ms for the slowest ({change})"
    show(f"view changes over {samples:,} samples of python, {stacks:,} stacks", measured, "under 16", slowest < 16)
    show("the longest single one", "{:.1f} ms ({})".format(*max((float(most), change) for _, most, change in rows)))


def timeline_moves(thinning: int) -> tuple[str, dict[str, tuple[float, float]]]:
    """The size of the run, and the median and the longest milliseconds of each move."""
    counts, *lines = run(built("timeline", thinning)).output.splitlines()
    size = "{:,} samples and {:,} switches".format(*map(int, counts.split()))
    rows = [line.split(maxsplit=2) for line in lines]
    return size, {name: (float(median), float(most)) for median, most, name in rows}


def timeline() -> None:
    size, moves = timeline_moves(1)
    for kind, what in (("axis: ", "a zoom or pan"), ("view: ", "another change of view")):
        medians = sorted((times[0], name.removeprefix(kind)) for name, times in moves.items() if name.startswith(kind))
        slowest, name = medians[-1]
        measured = f"{medians[len(medians) // 2][0]:.1f} ms in the middle, {slowest:.1f} ms for the slowest ({name})"
        show(f"{what} in the timeline of {size}", measured, "under 16", slowest < 16)
    show("the longest single zoom", f"{moves['zoom'][1]:.1f} ms")
    ratio = moves["axis: all"][0] / timeline_moves(10)[1]["axis: all"][0]
    show("ten times the events, with all of them in sight", f"{ratio:.1f} times the time", "under 2", ratio < 2)


@contextlib.contextmanager
def virtual_display() -> Iterator[None]:
    with start(["Xvfb", "-displayfd", 1, "-noreset", "-screen", 0, "1280x800x24"]) as server:
        try:
            assert server.stdout is not None
            os.environ["DISPLAY"] = ":" + server.stdout.readline().strip()
            yield
        finally:
            server.terminate()
            del os.environ["DISPLAY"]


def window_shares(pid: int) -> dict[str, float]:
    """With GALLIUM_NOOP Mesa draws nothing. What it does before that point still counts as rsvp's."""
    with attached(rsvp(pid), settle=8, env=os.environ | {"GALLIUM_NOOP": "true"}) as profiler:
        window = run(["xdotool", "search", "--sync", "--name", f"PID {pid}"]).output.split()[0]
        shares = {}
        for state, action in (
            ("live", ["windowfocus", "--sync", window]),
            ("frozen", ["key", "f"]),
            ("hidden", ["key", "f", "windowunmap", "--sync", window]),
        ):
            run(["xdotool", *action])
            time.sleep(1)
            shares[state] = share_of_core(profiler, 3)
    with attached(rsvp(pid, "-o", "run.rsvp"), settle=8) as profiler:
        return shares | {"recording": share_of_core(profiler, 3)}


def window() -> None:
    with virtual_display(), target(PYTHON) as python:
        results = [window_shares(python.pid) for _ in range(settings.runs)]
    live = median_of(results, "live")
    show("the live window on python, sampling included", f"{live:.1%} of a core", "under 3%", live < 0.03)
    for state in ("frozen", "hidden"):
        more = median_of(results, lambda result: result[state] - result["recording"])
        show(f"the {state} window", f"{median_of(results, state):.1%}, {more:+.1%} beside recording without a window")
