#!/usr/bin/env python3
"""Runs corerun --compile-all on each assembly of the class library, and prints the failures and the totals."""

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from assemblies import CORES, ROOT
from releases import frameworks, parse_with_release

TOTALS = re.compile(r"^\S+: (\d+) types, (\d+) methods, (\d+) failures\n", re.MULTILINE)


def compile_assembly(corerun: Path, assembly: Path) -> list[int]:
    """Returns the numbers of types, methods and failures. A crash is one failure."""
    command = [str(corerun), f"--clr-path={assembly.parent}", "--compile-all", str(assembly)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(f"FAIL {assembly.name}, with exit code {result.returncode}\n{result.stdout}", end="", flush=True)
    totals = TOTALS.search(result.stdout)
    return [int(count) for count in totals.groups()] if totals else [0, 0, 1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of an assembly's file name")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("-j", "--jobs", type=int, default=CORES, help="runs at a time (default: one for each core)")
    arguments = parse_with_release(parser)
    largest_first = sorted(frameworks()[0].glob("*.dll"), key=lambda path: -path.stat().st_size)
    assemblies = [path for path in largest_first if any(text in path.name for text in arguments.filters or [""])]
    if not assemblies:
        sys.exit(f"no assembly matches {' '.join(arguments.filters)}")

    with ThreadPoolExecutor(arguments.jobs) as pool:
        counts = pool.map(lambda assembly: compile_assembly(arguments.corerun.resolve(), assembly), assemblies)
        types, methods, failures = map(sum, zip(*counts, strict=True))
    print(f"{len(assemblies)} assemblies: {types} types, {methods} methods, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
