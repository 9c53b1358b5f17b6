"""Keeps 64 MB from one function, frees as much from another, and then crashes or exits."""
import ctypes
import os
import sys
import time

kept = []


def keep():
    kept.append(bytearray(1 << 20))  # kept


def drop():
    return len(bytearray(1 << 20))


def crash():
    ctypes.string_at(8)  # crash


print("ready", flush=True)
input() if sys.argv[1] == "input" else time.sleep(float(sys.argv[1]))
for _ in range(64):
    keep()
    drop()
    time.sleep(0.002)
if sys.argv[2] == "crash":
    crash()
os._exit(0)
