"""Prints the seconds of one call of the Python package: package_call.py FUNCTION FILE KEYWORDS_AS_JSON."""

import json
import sys
import time
from pathlib import Path

import kerncast

function, file, keywords = sys.argv[1:]
# The first call also finds the command.
kerncast.predict("kernel void warm() {}")
start = time.perf_counter()
getattr(kerncast, function)(Path(file), **json.loads(keywords))
print(time.perf_counter() - start)
