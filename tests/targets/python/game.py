"""A pygame loop. Every 40th frame is late, because of one line or because a thread holds the GIL."""
import sys
import threading
import time

import pygame


class Level:
    def draw(self, screen, frame):
        screen.fill((frame % 256, 0, 0))

    def load(self):
        tiles = {}
        tiles["sum"] = sum(range(4_000_000))  # slow
        return tiles


def parse_rows():
    return sum(range(4_000_000))


def work(wanted):
    while wanted.acquire():
        parse_rows()


def main():
    wanted = threading.Semaphore(0)
    threading.Thread(target=work, args=[wanted], name="worker-2", daemon=True).start()
    pygame.display.init()
    screen = pygame.display.set_mode((160, 120))
    level = Level()
    print("ready", flush=True)
    for frame in range(int(sys.argv[2])):
        pygame.event.pump()
        if frame % 40 == 39 and sys.argv[1] == "line":
            level.load()
        elif frame % 40 == 39:
            wanted.release()
        level.draw(screen, frame)
        pygame.display.flip()
        time.sleep(0.015)


main()
