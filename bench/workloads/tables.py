"""Builds, encodes and sorts tables, and ends."""

import json

for _ in range(20):
    table = json.loads(json.dumps({str(i): [i, i * 2.5] for i in range(50_000)}))
    " ".join(sorted(table, key=lambda key: key[::-1])).split()
