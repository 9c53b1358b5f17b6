"""Whether rsvp counts and times requests as their clients do, and what that costs a server."""

import json
import math
import re
import socket
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import servers
from harness import Command, attached, built, median_of, rounds, rsvp, run, show, status_of

Result = TypeVar("Result")


def watch(pid: int, load: Callable[[], Result]) -> tuple[Any, Result]:
    """Returns the busiest port of the report, and what the load returned."""
    with attached(rsvp(pid, "-o", "run.json")):
        result = load()
    kinds = json.loads(Path("run.json").read_text())["transactions"]
    return max((kind for kind in kinds if kind["source"] == "socket"), key=lambda kind: int(kind["count"])), result


def number_in(command: Command, pattern: str) -> int:
    found = re.search(pattern, run(command).output)
    assert found is not None
    return int(found[1])


def compare_count(name: str, pid: int, load: Callable[[], int]) -> None:
    kind, sent = watch(pid, load)
    show(f"requests to {name}", f"{kind['count']:,} of {sent:,}", "within 1%", abs(kind["count"] / sent - 1) <= 0.01)


def compare_p99(name: str, pid: int, load: Callable[[], list[float]]) -> None:
    kind, lengths = watch(pid, load)
    theirs = sorted(lengths)[math.ceil(len(lengths) * 0.99) - 1]
    is_met = abs(kind["p99_ms"] - theirs) <= max(1, theirs / 10)
    show(f"p99 of {name}", f"{kind['p99_ms']:.2f} ms, and {theirs:.2f} ms at the client", "10% or 1 ms", is_met)


def one_by_one(port: int, ask: Callable[[socket.socket, bool], float]) -> list[float]:
    """One in fifty is slow, so that p99 falls among those."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        return [ask(client, i % 50 == 49) for i in range(1000)]


def ask_redis(client: socket.socket, is_slow: bool) -> float:
    return servers.exchange(client, b"KEYS none:*\r\n" if is_slow else b"PING\r\n", lambda got: got.endswith(b"\n"))


def pgbench_lengths(pgbench: Command) -> list[float]:
    Path("fast.sql").write_text("select 1;")
    Path("slow.sql").write_text("select sum(abalance) from pgbench_accounts;")
    run([*pgbench, "-n", "-t", 2000, "-f", "fast.sql@49", "-f", "slow.sql@1", "-l", "--log-prefix=log", "postgres"])
    return [int(line.split()[2]) / 1000 for line in next(Path().glob("log.*")).read_text().splitlines()]


def request_counts() -> None:
    with servers.redis(200_000) as (server, port):
        benchmark = ["redis-benchmark", "-p", port, "-t", "get", "-n", 300_000, "-q"]
        compare_count("Redis", server.pid, lambda: 300_000 if run(benchmark) else 0)
        compare_p99("Redis", server.pid, lambda: one_by_one(port, ask_redis))
    with servers.postgres() as (server, _, pgbench):
        selects = [*pgbench, "-n", "-S", "-c", 8, "-T", 3, "postgres"]
        compare_count("PostgreSQL", server.pid, lambda: number_in(selects, r"actually processed: (\d+)"))
        compare_p99("PostgreSQL", server.pid, lambda: pgbench_lengths(pgbench))
    with servers.nginx() as (server, port):
        wrk = ["wrk", "-t1", "-c50", "-d3", f"http://127.0.0.1:{port}/"]
        compare_count("nginx", server.pid, lambda: number_in(wrk, r"(\d+) requests in"))
    with servers.shop("node", 200_000) as (pids, port):
        compare_p99("nginx before node and Redis", pids[0],
                    lambda: one_by_one(port, lambda client, slow: servers.fetch(client, "/report" if slow else "/")))


def request_cost() -> None:
    """Redis has a core of its own. A paced client keeps the work the same, however much rsvp slows either side."""
    with servers.redis(before=["taskset", "-c", "0"]) as (server, port):

        def nanoseconds_each(client: Command, requests: int) -> float:
            clock = Path(f"/proc/{server.pid}/schedstat")
            before = int(clock.read_text().split()[0])
            run(["taskset", "-c", "1", *client])
            return (int(clock.read_text().split()[0]) - before) / requests

        def watched(client: Command, requests: int) -> float:
            with attached(["taskset", "-c", "1", *rsvp(server.pid, "-o", "run.json")]):
                nanoseconds_each(client, requests)  # rsvp counts every system call at first
                return nanoseconds_each(client, requests)

        for name, client, requests in (
            ("30,000 requests a second", built("paced_client", port, 30_000, 60_000), 60_000),
            ("as many as redis-benchmark sends", ["redis-benchmark", "-p", port, "-t", "get", "-n", 200_000], 200_000),
        ):
            results = rounds({"alone": lambda: nanoseconds_each(client, requests),
                              "watched": lambda: watched(client, requests)})
            more = median_of(results, lambda each: each["watched"] / each["alone"] - 1)
            measured = f"{more:.1%} more than {median_of(results, 'alone') / 1000:.1f} µs"
            show(f"Redis's CPU time for each request, at {name}", measured, "under 5%", more < 0.05)


def request_memory() -> None:
    with servers.redis() as (server, port):

        def peak_megabytes(connections: int) -> float:
            with attached(rsvp(server.pid, "-o", "run.json")) as profiler:
                run(["redis-benchmark", "-p", port, "-t", "get", "-c", connections, "-n", 300_000, "-q"])
                time.sleep(1)
                return status_of(profiler.pid, "VmHWM") / 1024

        few, many = (statistics.median(peak_megabytes(count) for _ in range(3)) for count in (1000, 10_000))
    show("rsvp's memory with 1,000 and 10,000 connections", f"{few:.0f} and {many:.0f} MB", "tenfold", many <= 10 * few)
