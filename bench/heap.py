"""The heap profile beside heaptrack's: its figures, and what it costs."""

import collections
import functools
import gzip
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BENCH, RSVP, Command, built, median_of, rounds, run, show

# A stack is compared by its innermost return addresses, so that stripped programs need no names.
DEPTH = 3
TOP = 5
Frame = tuple[str, int]
Bytes = collections.Counter[tuple[Frame, ...]]


def take_number(data: bytes, at: int) -> tuple[int, int]:
    end = next(i for i in range(at, len(data)) if data[i] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(data[at:end])), end


def numbers(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        number, at = take_number(data, at)
        yield number


def fields(data: bytes) -> dict[int, list[bytes]]:
    """Of a protocol buffer that has only numbers and strings. A number stays encoded."""
    found = collections.defaultdict(list)
    at = 0
    while at < len(data):
        key, start = take_number(data, at)
        size, at = take_number(data, start)
        if key & 7 == 2:
            start, at = at, at + size
        found[key >> 3].append(data[start:at])
    return found


def number_in(message: dict[int, list[bytes]], field: int) -> int:
    return next(numbers(message[field][0])) if message[field] else 0


def rsvp_bytes(command: Command) -> Bytes:
    run([RSVP, "--mode", "allocations", "--format", "pprof", "-o", "heap.pb.gz", "--", *command])
    profile = fields(gzip.decompress(Path("heap.pb.gz").read_bytes()))
    files = {number_in(each, 1): profile[6][number_in(each, 5)].decode() for each in map(fields, profile[3])}
    frames = {
        number_in(each, 1): (files.get(number_in(each, 2), ""), number_in(each, 3)) for each in map(fields, profile[4])
    }
    stacks: Bytes = collections.Counter()
    for sample in map(fields, profile[2]):
        stacks[tuple(frames[each] for each in numbers(sample[1][0]))[:DEPTH]] += list(numbers(sample[2][0]))[1]
    return stacks


@functools.cache
def operator_new(path: str) -> range:
    """rsvp leaves out the frames of standard code, and a program may have its own copy of this."""
    if not os.path.exists(path):
        return range(0)
    for words in map(str.split, run(["nm", "-DS", "--defined-only", path]).output.splitlines()):
        if words[-1].split("@")[0] == "_Znwm":
            return range(int(words[0], 16), int(words[0], 16) + int(words[1], 16))
    return range(0)


def heaptrack_bytes(command: Command) -> Bytes:
    """From its raw log, whose lines give the program, modules, frames with their callers, and allocations."""
    run(["heaptrack", "--raw", "-o", "heaptrack", *command])
    log = next(Path().glob("heaptrack.raw.*"))
    program = ""
    segments: list[tuple[range, str, int]] = []
    stacks: list[tuple[Frame, ...]] = [()]
    totals: Bytes = collections.Counter()
    with subprocess.Popen(["zstd", "-dcf", log], stdout=subprocess.PIPE, text=True) as unpacked:
        for words in map(str.split, unpacked.stdout or ()):
            if words[0] == "+":
                totals[stacks[int(words[2], 16)]] += int(words[1], 16)
            elif words[0] == "x":
                program = words[2]
            elif words[0] == "m" and len(words) > 3:
                base, *parts = (int(word, 16) for word in words[3:])
                path = os.path.realpath(program if words[2] == "x" else words[2])
                for at, size in zip(parts[::2], parts[1::2]):
                    segments.append((range(base + at, base + at + size), path, base))
            elif words[0] == "t":
                address, caller = int(words[1], 16), stacks[int(words[2], 16)]
                path, base = next(((path, base) for code, path, base in segments if address in code), ("", 0))
                is_standard = "/libc.so" in path or "/libstdc++" in path or address - base in operator_new(path)
                stacks.append(caller if is_standard else ((path, address - base), *caller)[:DEPTH])
    log.unlink()
    return totals


def heap_agreement() -> None:
    Path("big.cpp").write_text("#include <regex>\nbool f(char* s) { return std::regex_match(s, std::regex(s)); }\n")
    run(["g++", "-E", "big.cpp", "-o", "big.ii"])
    compiler = run(["g++", "-print-prog-name=cc1plus"]).output.strip()
    os.environ |= {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "1"}
    programs: dict[str, Command] = {
        "sqlite3": ["sqlite3", ":memory:", f".read '{BENCH}/workloads/tables.sql'"],
        "python3": ["/usr/bin/python3", BENCH / "workloads/tables.py"],
        "cc1plus": [compiler, "-quiet", "-fpreprocessed", "-O2", "big.ii", "-o", "big.s"],
    }
    for name, command in programs.items():
        theirs = heaptrack_bytes(command)
        top = theirs.most_common(TOP)

        def largest_difference() -> float:
            ours = rsvp_bytes(command)
            return max(abs(ours[stack] / size - 1) for stack, size in top)

        results = rounds({"gap": largest_difference})
        gap, worst = median_of(results, "gap"), max(result["gap"] for result in results)
        share = sum(size for _, size in top) / theirs.total()
        show(
            f"largest difference from heaptrack's top {TOP} stacks on {name}, which allocate {share:.0%} of its bytes",
            f"{gap:.1%}, and {worst:.1%} in the worst run",
            "10%",
            gap <= 0.1,
        )
    del os.environ["PYTHONMALLOC"], os.environ["PYTHONHASHSEED"]


def seconds_of(command: Command) -> float:
    return next(float(line[5:]) for line in run(command).output.splitlines() if line.startswith("took "))


def heap_cost() -> None:
    allocations = 3_000_000
    rounds_per_second = 1000 * allocations / seconds_of(built("allocates", allocations, 1000))
    workload = built("allocates", allocations, round(rounds_per_second / 1_050_000))
    results = rounds(
        {
            "alone": lambda: seconds_of(workload),
            "cpu": lambda: seconds_of([RSVP, "-o", "cpu.json", "--", *workload]),
            "heap": lambda: seconds_of([RSVP, "--mode", "heap", "-o", "heap.json", "--", *workload]),
            "heaptrack": lambda: seconds_of(["heaptrack", "--raw", "-o", "heaptrack", *workload]),
        }
    )
    slower = {name: median_of(results, lambda result: result[name] / result["alone"]) - 1 for name in results[0]}
    show(
        f"slowdown at {allocations / median_of(results, 'alone') / 1e6:.2f} million allocations a second",
        f"{slower['heap']:.1%} ({slower['cpu']:.1%} without the heap), and {slower['heaptrack']:.0%} under heaptrack",
        "5%",
        slower["heap"] < 0.05,
    )
    resources = json.loads(Path("heap.json").read_text())["resources"]
    show("rsvp's own share of a core there", f"{resources['profiler_cpu_ms'] / resources['cpu_ms']:.1%}")


def heap_memory() -> None:
    peaks = []
    for seconds in (90, 360):
        workload = ["timeout", seconds, *built("allocates", 10**12, 1000)]
        peaks.append(run([RSVP, "--mode", "heap", "-o", "heap.json", "--", *workload]).peak_megabytes)
    show("rsvp's peak memory over 90 s and 6 min of allocations", f"{peaks[0]:.0f} MB and {peaks[1]:.0f} MB")
