"""Works for half a second in a task that is being cancelled, and as long deep in a recursion."""
import asyncio
import sys
import time


def work():
    until = time.thread_time() + 0.5
    while time.thread_time() < until:
        sum(range(2000))


async def inner():
    try:
        await asyncio.sleep(1000)
    finally:
        work()


async def middle():
    await inner()


async def outer():
    await middle()


async def cancel():
    task = asyncio.ensure_future(outer())
    await asyncio.sleep(0.1)
    task.cancel()
    await asyncio.wait([task])


def descend(depth):
    return descend(depth - 1) if depth > 0 else work()


asyncio.run(cancel())
sys.setrecursionlimit(3000)
descend(1500)
