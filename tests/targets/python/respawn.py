"""On a line of input, it runs itself again. That child works at once, and then waits for the end of the input."""
import subprocess
import sys
import time


def first_work():
    until = time.thread_time() + 0.05
    while time.thread_time() < until:
        sum(range(2000))


if len(sys.argv) > 1:
    first_work()
    print("worked", flush=True)
    sys.stdin.read()
else:
    print("ready", flush=True)
    input()
    subprocess.run([sys.executable, "-S", __file__, "child"], check=True)
