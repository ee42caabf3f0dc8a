"""Prints what it costs to refuse a file past each limit, in 1 GB of address space. The aim is under a second."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))

from oversized_files import FILES, capped
from usage import usage_of


def main() -> None:
    print("| file | seconds | MiB |")
    for file in FILES:
        with tempfile.TemporaryDirectory() as folder:
            usage = usage_of(*capped(), "info", file.write(Path(folder)), status=2)
        print(f"| {file.name} | {usage.seconds:.2f} | {usage.kibibytes / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    main()
