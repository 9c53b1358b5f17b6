"""Starts Debian's servers on loopback, and times requests to them as a client."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import BENCH, Command, Process, run, start
from target_cost import NOBODY

APPLICATIONS: dict[str, Command] = {
    "node": ["node", BENCH / "workloads/shop.js"],
    "python": ["/usr/bin/python3", "-B", BENCH / "workloads/shop.py"],
}


@contextlib.contextmanager
def serving(command: Command, is_ready: Callable[[], bool], **options: Any) -> Iterator[Process]:
    with start(command, **options) as server:
        try:
            while not is_ready():
                assert server.poll() is None, f"failed to start: {command}"
                time.sleep(0.1)
            yield server
        finally:
            server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def folder_of_nobody() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        os.chown(name, NOBODY, NOBODY)
        yield Path(name)


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return int(unused.getsockname()[1])


def accepts(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def redis(keys: int = 0, before: Command = ()) -> Iterator[tuple[Process, int]]:
    port = unused_port()
    command = [*before, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--maxclients", 15000,
               "--enable-debug-command", "yes"]
    with serving(command, lambda: accepts(port), stdout=subprocess.DEVNULL) as server:
        run(["redis-cli", "-p", port, "debug", "populate", keys])
        yield server, port


@contextlib.contextmanager
def postgres() -> Iterator[tuple[Process, Command, Command]]:
    """Gives the server, and the commands for psql and pgbench. The server's name is bench-postgres."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with folder_of_nobody() as folder:
        data = folder / "data"
        subprocess.run([programs / "initdb", "-NU", "bench", "-A", "trust", data], user=NOBODY, check=True, cwd=folder,
                       stdout=subprocess.DEVNULL)
        login = ["-h", str(data), "-U", "bench"]
        (folder / "bench-postgres").symlink_to(programs / "postgres")  # a name that no other server here has
        command = ["./bench-postgres", "-D", data, "-k", data, "-h", "", "-F"]
        is_ready = [str(programs / "pg_isready"), "-q", *login]
        with serving(command, lambda: subprocess.call(is_ready) == 0, user=NOBODY, cwd=folder) as server:
            run([programs / "pgbench", *login, "-i", "postgres"])
            yield server, [programs / "psql", "-XqAt", *login, "postgres"], [programs / "pgbench", *login]


@contextlib.contextmanager
def nginx(settings: str = "") -> Iterator[tuple[Process, int]]:
    """It has two workers, and a page at / unless the settings say otherwise."""
    port = unused_port()
    with folder_of_nobody() as folder:
        (folder / "index.html").write_text("".join(f"{i * i}\n" for i in range(5000)))
        paths = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            "daemon off; worker_processes 2; pid nginx.pid; events {}"
            f"http {{ access_log off; gzip on; sendfile on; {paths}"
            f"server {{ listen 127.0.0.1:{port} reuseport; root .; {settings} }} }}"
        )
        command = ["nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"]
        with serving(command, (folder / "nginx.pid").exists, user=NOBODY) as server:
            yield server, port


@contextlib.contextmanager
def shop(language: str, keys: int) -> Iterator[tuple[list[int], int]]:
    """nginx, an application and Redis. Gives their pids and nginx's port. The URL /report asks for all keys."""
    own_port = unused_port()
    with (
        redis(keys) as (store, store_port),
        serving([*APPLICATIONS[language], own_port, store_port], lambda: accepts(own_port)) as application,
        nginx(f"location / {{ proxy_pass http://127.0.0.1:{own_port}; }}") as (front, port),
    ):
        yield [front.pid, application.pid, store.pid], port


def exchange(client: socket.socket, request: bytes, is_whole: Callable[[bytes], bool]) -> float:
    """Returns the milliseconds that it took."""
    began = time.monotonic()
    client.sendall(request)
    reply = b""
    while not is_whole(reply):
        more = client.recv(1 << 16)
        assert more, f"the server hung up on {request!r}"
        reply += more
    return (time.monotonic() - began) * 1000


def fetch(client: socket.socket, path: str) -> float:
    def is_whole(reply: bytes) -> bool:
        head, _, body = reply.partition(b"\r\n\r\n")
        length = head.lower().partition(b"content-length: ")[2].split()
        return bool(body) and len(body) >= int(length[0])

    return exchange(client, f"GET {path} HTTP/1.1\r\nHost: shop\r\n\r\n".encode(), is_whole)
