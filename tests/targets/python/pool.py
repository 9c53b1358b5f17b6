"""Three quarters of a pool's time are in one function, and a quarter in another."""
import multiprocessing
import sys
import time


def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(2000))


def heavy(_):
    spin(0.075)


def light(_):
    spin(0.025)


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        pool.map(heavy, range(16))
        pool.map(light, range(16))
