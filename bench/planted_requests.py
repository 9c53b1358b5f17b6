"""Debian's servers with a planted cause of slow requests, and how each is recorded and scored."""

import concurrent.futures
import dataclasses
import json
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import servers
from harness import RSVP, Command, attached, run, start

KEYS = 400_000


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    record: Callable[[Command], str]  # is given rsvp's command without targets, and returns the port or path to score
    words: tuple[str, ...]  # that the first cause of each slow request must have


def keys_among_gets(rsvp: Command) -> str:
    with servers.redis(KEYS) as (server, port), attached([*rsvp, server.pid]):
        with start(["redis-benchmark", "-p", port, "-t", "get", "-c", 3, "-n", 100_000, "-q"]) as load:
            for _ in range(6):
                time.sleep(0.2)
                run(["redis-cli", "-p", port, "keys", "none:*"])
            load.communicate()
    return f"port {port}"


def row_lock(rsvp: Command) -> str:
    """The holder's own statements are brief, so only those that wait for the row are slow."""
    with servers.postgres() as (server, psql, pgbench), attached([*rsvp, server.pid]):
        update = "update pgbench_branches set bbalance = 1;"
        Path("update.sql").write_text(update + "\n\\sleep 1 ms\n")
        with start([*pgbench, "-n", "-f", "update.sql", "-T", 5, "postgres"]) as load, start(psql) as holder:
            assert holder.stdin is not None
            for _ in range(16):
                time.sleep(0.1)
                print("begin;", update, "select pg_sleep(0.005);" * 20, "commit;", file=holder.stdin, flush=True)
                time.sleep(0.15)
            holder.communicate()
            load.communicate()
    return ".s.PGSQL"


def one_slow_url_in_fifty(language: str, clients: int) -> Callable[[Command], str]:
    def browse(port: int, offset: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as client:
            for i in range(800 // clients):
                servers.fetch(client, "/report" if (i + offset) % 50 == 49 else "/")

    def record(rsvp: Command) -> str:
        with servers.shop(language, KEYS) as (pids, port), attached([*rsvp, *pids]):
            with concurrent.futures.ThreadPoolExecutor(clients) as pool:
                list(pool.map(browse, [port] * clients, range(0, 7 * clients, 7)))
        return f"port {port}"

    return record


CASES = [
    Case("redis-keys", keys_among_gets, ("keysCommand",)),
    Case("postgres-row-lock", row_lock, ("for bench-postgres (PID", "pg_sleep")),
    *(
        Case(f"shop-{language}-{clients}", one_slow_url_in_fifty(language, clients), ("redis-server", "keysCommand"))
        for language in servers.APPLICATIONS for clients in (1, 8)
    ),
]


def record(case: Case, into: Path) -> None:
    """Writes NAME.rsvp and NAME.truth."""
    served = case.record([RSVP, "-o", into / f"{case.name}.rsvp"])
    (into / f"{case.name}.truth").write_text(served)


def slow_requests(case: Case, folder: Path) -> list[Any]:
    """Those that rsvp kept, and that are far slower than a busy machine alone makes any."""
    report = json.loads(run([RSVP, "--format", "json", "-o", "-", folder / f"{case.name}.rsvp"]).output)
    served = (folder / f"{case.name}.truth").read_text()
    kind = next(kind for kind in report["transactions"] if served in kind["name"])
    return [outlier for outlier in kind["outliers"] if outlier["ms"] >= 20]


def is_blamed(request: Any, case: Case) -> bool:
    return all(word in request["cause"].split(", and ")[0] for word in case.words)
