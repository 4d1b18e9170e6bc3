"""Joins files of `kerncast measure` into one compressed file, with rounded times and without the failed trials.

Usage: pack.py OUT.jsonl.gz FILE[=PLACE[=OPTIONS]]...

With a PLACE, such as `darktable_4.2.1-4_amd64.deb/usr/share/darktable/kernels`, the file's sources are a third
party's. Their text is then left out, and each is named by its place in the package.
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any


def packed_lines(file: str, place: str = "", options: str = "") -> list[str]:
    lines = []
    for line in Path(file).read_text().splitlines():
        record: dict[str, Any] = json.loads(line)
        if record["record"] == "source" and place:
            record.update(name=f"{place}/{record['name']}", text="", options=options)
        if record["record"] == "timing":
            if "seconds" not in record:
                continue
            for name, digits in [("kernel", 3), ("launched", 3), ("copies", 2), ("spread", 1)]:
                record["seconds"][name] = float(f"{record['seconds'][name]:.{digits}g}")
        lines.append(json.dumps(record, separators=(",", ":")) + "\n")
    return lines


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    lines = [line for argument in sys.argv[2:] for line in packed_lines(*argument.split("=", 2))]
    Path(sys.argv[1]).write_bytes(gzip.compress("".join(dict.fromkeys(lines)).encode(), mtime=0))


if __name__ == "__main__":
    main()
