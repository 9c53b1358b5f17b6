"""Works through Python's standard library, some way down a stack. For each number of seconds that it reads, it prints
how many rounds it then does in a second."""

import ast
import difflib
import fractions
import hashlib
import html.parser
import io
import json
import pprint
import select
import sys
import textwrap
import time
import tokenize
import zlib
from pathlib import Path

SOURCE = Path(textwrap.__file__).read_text(encoding="utf-8")
LINES = SOURCE.splitlines()


def one_round() -> None:
    ast.dump(ast.parse(SOURCE))
    list(tokenize.generate_tokens(io.StringIO(SOURCE).readline))
    difflib.SequenceMatcher(None, SOURCE[:1200], SOURCE[600:1800]).ratio()
    pprint.pformat(json.loads(json.dumps({line: line.split() for line in LINES[:100]}, indent=1)))
    html.parser.HTMLParser().feed("<p class='a'>b</p>" * 300)
    sum(fractions.Fraction(1, n) for n in range(1, 500))
    hashlib.sha256(zlib.compress(SOURCE.encode() * 8)).digest()


def serve(depth: int) -> None:
    if depth > 0:
        return serve(depth - 1) if depth % 2 else pass_on(depth - 1)
    print("ready", flush=True)
    while True:
        one_round()
        if select.select([sys.stdin], [], [], 0)[0]:
            seconds, began, count = float(input()), time.monotonic(), 0
            while time.monotonic() - began < seconds:
                one_round()
                count += 1
            print(count / (time.monotonic() - began), flush=True)


def pass_on(depth: int) -> None:
    serve(depth - 1)


serve(int(sys.argv[1]))
