"""Spends a half, three tenths and a fifth of its time in three kinds of function, by its own CPU clock."""
import sys
import time


def plain(until):
    while time.thread_time() < until:
        sum(range(2000))  # hot


class Level:
    def load(self, until):
        while time.thread_time() < until:
            sum(range(2000))


def make_closure():
    def inner(until):
        while time.thread_time() < until:
            sum(range(2000))
    return inner


def main():
    level, closure = Level(), make_closure()
    print("ready", flush=True)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        start = time.thread_time()
        plain(start + 0.0185)
        level.load(start + 0.0296)
        closure(start + 0.037)


main()
