#!/usr/bin/env python3
"""Checks that loading and compiling take time and memory in proportion to the size of a method or an assembly."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass

from assemblies import MEASURED_ENVIRONMENT, ROOT, compile_all

FOLDER = ROOT / "build/scaling"
# The smallest size of each shape, which is already large for a real program.
SHAPES = {
    "straight": 1000,
    "branches": 500,
    "loops": 500,
    "counted": 300,
    "nest": 30,
    "ifs": 500,
    "exits": 500,
    "dominoes": 500,
    "gotos": 500,
    "expression": 300,
    "pointers": 1000,
    "inlined": 500,
    "locals": 500,
    "crowded": 500,
    "handlers": 200,
    "tries": 10,
    "leaves": 500,
    "switch": 500,
    "objects": 400,
    "types": 1000,
    "instantiations": 500,
}
FACTORS = (1, 10, 100)
MOST_GROWTH = 25  # From one size to the next, which is ten times larger.


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    megabytes: float


def measure(corerun: str, name: str) -> Cost:
    """Of loading all types and compiling every method in both tiers: processor time, and the peak of memory."""
    command = [corerun, "--compile-all", str(FOLDER / f"{name}.dll")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{name}: {output}")
    return Cost(1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test --scaling", description=__doc__)
    parser.add_argument("-c", "--corerun", default=str(ROOT / "build/corerun"))
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}")
    options = parser.parse_args()
    sizes = {shape: [SHAPES[shape] * factor for factor in FACTORS] for shape in options.shapes or SHAPES}

    FOLDER.mkdir(parents=True, exist_ok=True)
    [generator] = compile_all([ROOT / "tests/scaling/generate.cs"])
    requests = [f"{shape}:{size}" for shape in sizes for size in sizes[shape]]
    command = [options.corerun, str(generator), str(FOLDER), "straight:0", *requests]
    subprocess.run(command, env=MEASURED_ENVIRONMENT, check=True)

    empty = measure(options.corerun, "straight_0")
    print(f"{'empty':16}{'':9}{empty.milliseconds:8.0f} ms{empty.megabytes:6.0f} MB")
    status = 0
    for shape in sizes:
        costs = [measure(options.corerun, f"{shape}_{size}") for size in sizes[shape]]
        for size, cost, smaller in zip(sizes[shape], costs, [costs[0], *costs], strict=False):
            growth = max(cost.milliseconds / smaller.milliseconds, cost.megabytes / smaller.megabytes)
            verdict = "  grows too fast" if growth > MOST_GROWTH else ""
            print(f"{shape:16}{size:9,}{cost.milliseconds:8.0f} ms{cost.megabytes:6.0f} MB{verdict}", flush=True)
            status |= bool(verdict)
    return status


if __name__ == "__main__":
    sys.exit(main())
