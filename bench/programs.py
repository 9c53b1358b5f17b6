"""Whether rsvp tells the truth about real programs of several processes."""

import json
import time
from pathlib import Path
from typing import Any

import servers
from agreement import SECONDS, perf_shares, rsvp_shares
from harness import RSVP, Command, Process, json_report, run, show, start

RANGE_QUERY = """\\set first random(1, 95000)
select sum(abalance) from pgbench_accounts where aid between :first and :first + 5000;
"""


def report_on(command: Command, *options: object) -> Any:
    run([RSVP, "-o", "run.json", *options, "--", *command])
    return json.loads(Path("run.json").read_text())


def plain_name(function: str) -> str:
    """Of a function's aliases, perf takes the C library's inner one, and rsvp the public one."""
    return function.split("@")[0].removeprefix("__libc_").removeprefix("__")


def compare_with_perf(workload: str, pgbench: Command, server: int) -> None:
    # perf follows only the sessions that start after it has attached.
    load = ["sh", "-c", 'sleep 1; exec "$@"', "-", *pgbench, "-c", 4, "-T", SECONDS - 1, "postgres"]
    # Both watch the same run, since perf's own cost for each switch changes the shares.
    with start(load) as clients, start([RSVP, "-d", SECONDS, "-o", "run.folded", "bench-postgres"]):
        theirs = perf_shares(server)
        clients.communicate()
    theirs = {plain_name(function): share for function, share in theirs.items()}
    ours = rsvp_shares(Path("run.folded").read_text(), set(theirs), plain_name)
    top = sorted(theirs, key=lambda function: -theirs[function])[:10]
    gap, function = max((abs(ours.get(each, 0) - theirs[each]), each) for each in top)
    measured = f"{gap * 100:.1f} points ({function})"
    show(f"largest difference from perf's top ten on PostgreSQL, {workload}", measured, "2 points", gap <= 0.02)


def postgres() -> None:
    with servers.postgres() as (server, psql, pgbench):
        Path("ranges.sql").write_text(RANGE_QUERY)
        compare_with_perf("ranges of rows", [*pgbench, "-n", "-f", "ranges.sql"], server.pid)
        compare_with_perf("single rows", [*pgbench, "-S"], server.pid)
        row_lock(psql, server.pid)


def row_lock(psql: Command, server: int) -> None:
    update = "update pgbench_branches set bbalance = 1;"
    work = "select count(md5(g::text)) from generate_series(1, 1500000) g;"
    with start(psql) as holder, start(psql) as waiter:

        def tell(session: Process, sql: str) -> int:
            assert session.stdin is not None and session.stdout is not None
            print("select pg_backend_pid();", sql, file=session.stdin, flush=True)
            return int(session.stdout.readline())

        holders_pid = tell(holder, "begin;" + update)
        tell(waiter, "")
        with start([RSVP, "-d", 4, "--transaction", "heap_update", "-o", "run.json", server]):
            time.sleep(1)
            tell(holder, work + "commit;")
            tell(waiter, update)
        holder.communicate()
    cause = json.loads(Path("run.json").read_text())["transactions"][0]["outliers"][0]["cause"]
    show("an update behind a row lock", cause, "names the holder", f"(PID {holders_pid})" in cause)


def nginx() -> None:
    with servers.nginx() as (server, port):
        with start(["wrk", "-t1", "-c16", "-d3", "-H", "Accept-Encoding: gzip", f"http://127.0.0.1:{port}/"]) as load:
            report = json_report(server.pid, "-d", 2)
            load.communicate()
    workers = [process for process in report["processes"] if process["parent"] == server.pid and process["samples"]]
    in_deflate = sum(each["total"] for each in report["functions"] if each["name"] == "deflate")
    share = in_deflate / report["sampling"]["samples"]
    measured = f"{len(workers)} busy workers, {share:.0%} in deflate"
    show("nginx that compresses its pages", measured, "2, most", len(workers) == 2 and share > 0.5)


def pipeline() -> None:
    path = report_on(["sh", "-c", "seq 600000 | xz -T1 | wc -c"])["critical_path"]
    slowest = path["programs"][0]
    share = slowest["ms"] / path["ms"]
    measured = f"{share:.0%} in {slowest['name']}"
    show("the path of seq | xz | wc", measured, "90% in xz", slowest["name"] == "xz" and share > 0.9)


def chromium() -> None:
    """The page spins for two seconds."""
    page = Path("spin.html").resolve()
    page.write_text("<script>for (const end = Date.now() + 2000; Date.now() < end;);</script>")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    command = ["chromium", "--headless", "--no-sandbox", "--user-data-dir=browser", *offline, "--dump-dom", page]
    report = report_on(command, "--include-args")
    busiest = max(report["processes"], key=lambda process: int(process["samples"]))
    kind = next((word for word in (busiest["command_line"] or "").split() if word.startswith("--type=")), "no type")
    measured = f"{kind}, {busiest['samples']:,} samples, of {len(report['processes'])} processes"
    show("Chromium's busiest process", measured, "the renderer", kind == "--type=renderer")
