#!/usr/bin/env -S python3 -B
"""Scores rsvp's hitches and slow requests against programs with planted truth. Run it as root on a quiet machine.

It installs what it needs and builds rsvp, unless RSVP_BUILD names a build folder. Recording all cases takes about
16 minutes. The recordings are kept, so a change to the analysis is scored in seconds.
"""

import argparse
import collections
import contextlib
import dataclasses
import fnmatch
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import corpus

sys.path.append(str(Path(__file__).resolve().parents[1]))
import planted_requests  # noqa: E402 (it shares its servers with the benchmarks, one folder up)

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RSVP_BUILD", ROOT / "build")).resolve()
LIMITERS = ("limit_rate", "finish_turn", "run_timer", "I_Sleep", "av_usleep", "g_main_context_iteration")

Span = tuple[float, float]


@dataclasses.dataclass
class Truth:
    """Its times are those of the report."""

    paces: list[tuple[float, float]]
    idle: list[Span]
    stalls: list[tuple[Span, str]]

    def period_at(self, time: float) -> float:
        return [self.paces[0][1], *(period for since, period in self.paces if since <= time)][-1]


def read_truth(case: corpus.Case, path: Path, report: Any) -> Truth:
    lines = [line.split() for line in path.read_text().splitlines()]
    marked = next(kind for kind in report["transactions"] if kind["name"] == "origin")["outliers"][0]["start_ms"]
    shift = marked - next(float(line[1]) for line in lines if line[0] == "origin")

    def span(line: list[str]) -> Span:
        return float(line[1]) + shift, float(line[2]) + shift

    paces = [(float(line[1]) + shift, float(line[2])) for line in lines if line[0] == "pace"]
    # A toolkit's loop calls every wait idle, but an animation always has a frame to draw.
    animates = case.period_ms is not None and not case.is_typed_into
    return Truth(
        [(0, case.period_ms)] if case.period_ms else paces,
        [] if animates else [span(line) for line in lines if line[0] == "idle"],
        [(span(line), line[3]) for line in lines if line[0] == "stall"],
    )


def span_of(hitch: Any) -> Span:
    return hitch["start_ms"], hitch["start_ms"] + hitch["ms"]


def overlap(one: Span, other: Span) -> float:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))


def is_invented(hitch: Any, truth: Truth) -> bool:
    """A busy machine makes hitches that nobody planted. Those are true if the frames were slow without being idle."""
    period = truth.period_at(span_of(hitch)[1] - 1) * hitch.get("frames", 1)
    idle = sum(overlap(span_of(hitch), span) for span in truth.idle)
    return bool(hitch["ms"] - idle < period * 1.2)


def blames(hitch: Any, cause: str) -> bool:
    """The planted function must come first, and no limiter may be named."""
    sentence = hitch["cause"]
    is_first = any(name in sentence.split(", and ")[0] for name in cause.split("|"))
    return is_first and not any(name in sentence for name in LIMITERS)


def score(case: corpus.Case, folder: Path) -> tuple[collections.Counter[str], list[str]]:
    """Returns the counts, and a line for each fault."""
    command = [f"{BUILD}/rsvp", "--format", "json", "-o", "-", f"{folder}/{case.name}.rsvp"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    truth = read_truth(case, folder / f"{case.name}.truth", report)
    frames = report["frames"] or {"hitches": [], "fps": None}
    hitches = frames["hitches"]
    counts = collections.Counter(planted=len(truth.stalls), reported=len(hitches))
    faults = []
    for span, cause in truth.stalls:
        if sum(overlap(span, span_of(hitch)) for hitch in hitches) < (span[1] - span[0]) / 2:
            faults.append(f"missed {cause} at {span[0]:.0f} ms")
            continue
        counts["found"] += 1
        hitch = max(hitches, key=lambda each: overlap(span, span_of(each)))
        if blames(hitch, cause):
            counts["right"] += 1
        else:
            faults.append(f"{cause} at {span[0]:.0f} ms is called: {hitch['cause']}")
    for hitch in hitches:
        if is_invented(hitch, truth):
            counts["invented"] += 1
            faults.append(f"invented at {hitch['start_ms']:.0f} ms: {hitch['cause']}")
    if not {"none", "yield"} & set(case.command):
        counts["paced"] += 1
        expected = frames.get("expected_ms") or 0
        if abs(expected / truth.paces[-1][1] - 1) <= 0.03:
            counts["paces"] += 1
        else:
            faults.append(f"expected {expected} ms at the end, and not {truth.paces[-1][1]:.1f}")
    return counts, faults


def score_requests(case: planted_requests.Case, folder: Path) -> tuple[collections.Counter[str], list[str]]:
    slow = planted_requests.slow_requests(case, folder)
    wrong = [request for request in slow if not planted_requests.is_blamed(request, case)]
    faults = [f"the request at {request['start_ms']:.0f} ms is called: {request['cause']}" for request in wrong]
    counts = collections.Counter(requests=max(1, len(slow)), requests_right=len(slow) - len(wrong))
    return counts, faults if slow else ["no slow request was found"]


def show(total: collections.Counter[str], cases: int) -> None:
    print(f"{cases} cases")
    for figure, part, whole in (
        ("hitches found", "found", "planted"),
        ("hitches invented", "invented", "reported"),
        ("causes right", "right", "found"),
        ("expected rates right", "paces", "paced"),
        ("causes of slow requests right", "requests_right", "requests"),
    ):
        print(f"{figure}: {total[part]} of {total[whole]} ({total[part] / max(1, total[whole]):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE", help="a name or a pattern; all by default")
    parser.add_argument("--again", action="store_true", help="record them anew")
    parser.add_argument("--folder", type=Path, default=BUILD / "hitches", help="where the recordings are kept")
    arguments = parser.parse_args()
    all_cases: list[corpus.Case | planted_requests.Case] = [*corpus.CASES, *planted_requests.CASES]
    cases = [case for case in all_cases if any(fnmatch.fnmatch(case.name, name) for name in arguments.cases)]
    if not cases:
        parser.error("no case has such a name; they are: " + " ".join(case.name for case in all_cases))
    if os.geteuid() != 0:
        sys.exit("run it as root, since it records both as root and as an ordinary user")
    if "RSVP_BUILD" not in os.environ:
        subprocess.run([ROOT / "scripts/install-packages", "hitches"], check=True)
        subprocess.run([ROOT / "scripts/build"], check=True)
        subprocess.run(["cmake", "--build", BUILD, "--target", "benchmarks"], check=True, stdout=sys.stderr)

    # A shell's background job ignores SIGINT and hands that on, but it is how the servers are ended.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    total: collections.Counter[str] = collections.Counter()
    for case in cases:
        is_wanted = arguments.again or not (folder / f"{case.name}.truth").exists()
        if isinstance(case, corpus.Case):
            if is_wanted:
                corpus.record(case, BUILD, folder)
            counts, faults = score(case, folder)
        else:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                if is_wanted:
                    planted_requests.record(case, folder)
            counts, faults = score_requests(case, folder)
        total += counts
        for fault in faults:
            print(f"{case.name}: {fault}", flush=True)
    show(total, len(cases))


if __name__ == "__main__":
    main()
