"""Prints, as JSON, what this Python knows of the code of some large modules: names, tables of lines, and lines."""
import argparse
import dis
import json
import tarfile
import types


def walk(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from walk(constant)


def describe(code):
    return {"name": code.co_name, "qualified_name": getattr(code, "co_qualname", None),
            "first_line": code.co_firstlineno,
            "table": list(code.co_linetable if hasattr(code, "co_linetable") else code.co_lnotab),
            "starts": [start for start in dis.findlinestarts(code) if start[1]]}


modules = {}
for path in argparse.__file__, tarfile.__file__:
    with open(path, encoding="utf-8") as file:
        modules[path] = [describe(code) for code in walk(compile(file.read(), path, "exec"))]
print(json.dumps(modules))
