"""Spends two thirds of its time sorting in NumPy, and the rest where NumPy calls Python back."""
import time

import numpy

values = numpy.random.default_rng(1).random(50_000)


def order(until):
    while time.thread_time() < until:
        numpy.sort(values)


def score(value):
    return sum(range(300))


def apply(until, vectorised=numpy.frompyfunc(score, 1, 1)):
    while time.thread_time() < until:
        vectorised(values[:200])


for _ in range(10):
    start = time.thread_time()
    order(start + 0.1)
    apply(start + 0.15)
