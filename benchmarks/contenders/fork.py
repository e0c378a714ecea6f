"""The floor of grading: a fork of a Python that has NumPy and SciPy, for each notebook of an order."""

import json
import os
import sys

import scipy.special  # noqa: F401

print(json.dumps("fork"), flush=True)
for line in sys.stdin:
    for _ in json.loads(line):
        os.waitpid(os.fork() or os._exit(0), 0)
    print("[]", flush=True)
