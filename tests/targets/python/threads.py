"""Threads that stay where they are: asleep, deep in a recursion, or waiting for the GIL."""
import ctypes
import sys
import threading
import time


class Reader(threading.Thread):
    def run(self):
        arrived.wait()
        time.sleep(1000)  # asleep


def größe(depth):
    if depth > 0:
        return größe(depth - 1)
    arrived.wait()
    time.sleep(1000)


def hold_gil():
    arrived.wait()
    time.sleep(0.05)
    # Calls through a PyDLL keep the GIL.
    libc = ctypes.PyDLL(None)
    libc.write(1, b"ready\n", 6)
    libc.sleep(1000)


arrived = threading.Barrier(4)
Reader(name="reader-1", daemon=True).start()
threading.Thread(target=größe, args=[int(sys.argv[1])], name="deep", daemon=True).start()
threading.Thread(target=hold_gil, name="holder", daemon=True).start()
arrived.wait()
while True:
    time.sleep(0.001)
