"""The programs with planted truth, and how each is recorded."""

import contextlib
import dataclasses
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

NOBODY = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"]
QT_EXAMPLES = next(Path("/usr/lib").glob("*/qt5/examples"), Path("qt5/examples"))
SECONDS_TO_START = 3


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    command: Sequence[str]
    is_loaded: bool = False
    as_user: bool = False
    period_ms: float | None = None  # of a real program. The small ones write theirs down
    is_typed_into: bool = False


def small(program: str, *arguments: str, loaded: bool = False, user: bool = False) -> Case:
    name = "-".join([program, *arguments, *["loaded"] * loaded, *["user"] * user])
    return Case(name, [program, *arguments], loaded, user)


def real(name: str, fps: float, *command: str, typed: bool = False) -> list[Case]:
    return [
        Case(name + suffix, command, loaded, user, 1000 / fps, typed)
        for suffix, loaded, user in (
            ("", False, False), ("-loaded", True, False), ("-user", False, True), ("-loaded-user", True, True))
    ]


LIMITERS = ("deadline", "catch-up", "fixed", "grid", "poll", "naps", "spin", "timer", "vsync", "none")
EDITORS = ("poll", "read", "naps", "thread")

CASES = [
    *(small("game", limiter, "hitches") for limiter in LIMITERS),
    *(small("game", limiter, "hitches", user=True) for limiter in ("deadline", "poll", "naps", "timer")),
    *(small("game", limiter, "hitches", loaded=True) for limiter in ("deadline", "fixed", "poll", "none")),
    small("game", "deadline", "hitches", loaded=True, user=True),
    *(small("game", limiter, "heavy") for limiter in ("deadline", "grid", "spin-grid", "vsync", "none")),
    *(small("game", limiter, "heavy", loaded=True) for limiter in ("deadline", "grid", "vsync")),
    small("game", "grid", "heavy", loaded=True, user=True),
    *(small("game", "plain-spin", script) for script in ("hitches", "rates", "dips")),
    *(small("game", "deadline", script, user=user) for script in ("skips", "skips-at-once") for user in (False, True)),
    small("game", "none", "capped-later", loaded=True),
    *(small("game", limiter, "dips") for limiter in ("deadline", "fixed", "grid", "poll", "spin", "timer")),
    small("game", "deadline", "dips", user=True),
    small("game", "deadline", "dips", loaded=True),
    *(small("game", limiter, "long-dip") for limiter in ("deadline", "none", "yield")),
    *(small("game", limiter, "rates") for limiter in ("deadline", "fixed", "poll", "naps", "spin", "timer")),
    small("game", "deadline", "rates", user=True),
    small("game", "deadline", "rates", loaded=True),
    *(small("game", "deadline", "menu", user=user) for user in (False, True)),
    *(small("game", limiter, "nothing-to-draw") for limiter in ("deadline", "fixed", "poll")),
    small("game", "deadline", "nothing-to-draw", user=True),
    small("game", "deadline", "nothing-to-draw", loaded=True),
    *(small("game", limiter, "crowd", user=user) for limiter in ("deadline", "fixed") for user in (False, True)),
    *(small("game", limiter, script) for limiter in ("deadline", "none") for script in ("uneven", "loading")),
    *(small("game", limiter, "scenes") for limiter in ("none", "yield")),
    *(small("game", limiter, "fast-dip") for limiter in ("deadline", "vsync")),
    *(small("game", "deadline", script) for script in ("slower", "level", "wake-ups", "uneven-wake-ups", "pauses")),
    small("game", "grid", "heavy-dip"),
    small("game", "fixed", "small-dip"),
    small("game", "none", "fast"),
    small("game", "none", "workers", user=True),
    *(small("game", "none", script) for script in ("capped-later", "chatty")),
    small("game", "vsync", "display"),
    small("game", "catch-up", "freeze"),
    small("game", "naps", "nothing-to-draw", user=True),
    *(small("editor", wait) for wait in ("timer", "late", "blinks")),
    small("game", "vsync", "dips"),
    small("game", "grid", "heavy", user=True),
    *(small("game", limiter, "server") for limiter in ("deadline", "poll", "naps", "timer")),
    small("game", "poll", "server", user=True),
    *(small("editor", wait, user=user) for wait in EDITORS for user in (False, True)),
    small("editor", "poll", loaded=True),
    *real("sdl-doom", 35, "/usr/games/chocolate-doom", "-iwad", "/usr/share/games/doom/freedoom1.wad",
          "-warp", "1", "1", "-nosound", "-nogui", "-geometry", "320x240"),
    *real("sdl-ffplay", 30, "ffplay", "-loglevel", "quiet", "-f", "lavfi", "testsrc=size=320x240:rate=30"),
    *real("gtk-animation", 60, "gtk3-demo", "--run=pixbufs"),
    *real("gtk-mousepad", 60, "mousepad", "--disable-server", typed=True),
    *real("qt-painting", 20, str(QT_EXAMPLES / "opengl/2dpainting/2dpainting")),
    *real("qt-featherpad", 60, "featherpad", "--standalone", typed=True),
]


@contextlib.contextmanager
def running(command: Sequence[str], **options: object) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **options) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.kill()


def type_and_plant(case: Case, fifo: Path, environment: dict[str, str]) -> None:
    """An editor gets a stall with some of its keys. Each pause outlasts the stall before it."""
    pauses = random.Random(1)
    with fifo.open("wb", buffering=0) as orders:
        for order in "asasas" if case.is_typed_into else "aspasp":
            if case.is_typed_into:
                subprocess.run(["xdotool", "type", "--delay", "200", "in even time"], env=environment, check=True)
            time.sleep(pauses.uniform(0.3, 1))
            if case.is_typed_into:
                with running(["xdotool", "sleep", "0.02", "key", "y"], env=environment) as typist:
                    orders.write(order.encode())
                    typist.wait()
            else:
                orders.write(order.encode())
            time.sleep(0.4)


def record_real(case: Case, rsvp: list[str], build: Path, folder: Path, stack: contextlib.ExitStack) -> None:
    server = stack.enter_context(
        running(["Xvfb", "-displayfd", "1", "-ac", "-nolisten", "tcp", "-screen", "0", "1024x768x24"],
                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    assert server.stdout is not None
    fifo = folder / "orders"
    os.mkfifo(fifo)
    fifo.chmod(0o666)
    environment = {
        "PATH": os.environ["PATH"], "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "NO_AT_BRIDGE": "1",
        "DISPLAY": ":" + server.stdout.readline().strip(), "GSETTINGS_BACKEND": "memory",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:", "SDL_AUDIODRIVER": "dummy",
    }
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    stack.enter_context(running(["openbox"], env=environment, **quiet))
    (folder / "truth").write_text("")
    (folder / "truth").chmod(0o666)
    planted = ["env", f"LD_PRELOAD={shutil.copy(build / 'bench/libbench_planter.so', folder)}", f"PLANT={fifo}",
               f"TRUTH={folder / 'truth'}"]
    profiler = stack.enter_context(running([*rsvp, "--", *planted, *case.command], env=environment, **quiet))
    time.sleep(SECONDS_TO_START * (2 if case.is_loaded else 1))
    type_and_plant(case, fifo, environment)
    # The program ends with its display, and rsvp with the program.
    server.terminate()
    profiler.wait(30)


def record(case: Case, build: Path, into: Path) -> None:
    """Writes NAME.rsvp and NAME.truth."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folder = Path(scratch)
        folder.chmod(0o777)
        for _ in range(2 * len(os.sched_getaffinity(0)) * case.is_loaded):
            stack.enter_context(running(["sh", "-c", "while :; do :; done"]))
        # An ordinary user may be unable to reach the build folder.
        rsvp = [*NOBODY * case.as_user, shutil.copy(build / "rsvp", scratch), "-o", f"{scratch}/run.rsvp"]
        if case.period_ms is None:
            program = shutil.copy(build / f"bench/bench_{case.command[0]}", scratch)
            subprocess.run([*rsvp, "--frame-function", "present", "--", program, *case.command[1:]], check=True,
                           env=os.environ | {"TRUTH": f"{scratch}/truth"}, stderr=subprocess.DEVNULL)
        else:
            record_real(case, rsvp, build, folder, stack)
        shutil.copy(folder / "run.rsvp", into / f"{case.name}.rsvp")
        shutil.copy(folder / "truth", into / f"{case.name}.truth")
