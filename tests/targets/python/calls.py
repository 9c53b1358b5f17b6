"""Enters and leaves frames as fast as it can, in each way that Python has. A test knows all of its stacks."""
import ctypes
import sys
import time

libc = ctypes.CDLL(None)
COMPARE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def leaf_a(x):
    return x + 1


def leaf_b(x):
    return x + 2


def direct():
    for i in range(300):
        leaf_a(i)


def numbers():
    for i in range(100):
        yield leaf_b(i)


def through_generator():
    for _ in numbers():
        pass
    sum(numbers())


def key(x):
    return -x


def through_builtin():
    sorted(range(200), key=key)


@COMPARE
def compare(first, second):
    return 0


def through_library(items=(ctypes.c_int * 16)()):
    libc.qsort(items, 16, 4, compare)


class Pause:
    def __init__(self):
        self.value = 1

    def __await__(self):
        yield


async def inner_task():
    await Pause()


async def outer_task():
    for _ in range(30):
        await inner_task()


def through_coroutines():
    for _ in outer_task().__await__():
        pass


def fail():
    raise ValueError


def through_exception():
    for _ in range(40):
        try:
            fail()
        except ValueError:
            pass


# The two get the same addresses, each time that they are compiled.
def compiled_x():
    exec("def made_x(): sum(range(900))\nmade_x()", {})


def compiled_y():
    exec("def made_y(): sum(range(900))\nmade_y()", {})


def main():
    print("ready", flush=True)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        direct()
        through_generator()
        through_builtin()
        through_library()
        through_coroutines()
        through_exception()
        compiled_x()
        compiled_y()


main()
