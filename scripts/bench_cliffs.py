#!/usr/bin/env python3
"""Runs programs that are extreme in one way on corerun and dotnet, and prints Hunch's share of the time and memory.

Each run of Hunch has an empty code cache.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from assemblies import ROOT, compile_source, matching
from bench import WorkloadError
from bench_programs import Cost, print_row, run_once
from releases import NEWEST_RELEASE, dotnet, parse_with_release, rival


def median_costs(source: Path, corerun: Path, runs: int, scale: int) -> list[Cost]:
    """On dotnet, and then on corerun."""
    assembly = compile_source(source)
    rounds = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as cache:
            commands = ([dotnet()], [str(corerun), f"--cache={cache}"])
            results = [run_once(lambda host: host.run(assembly, str(scale)), command, True) for command in commands]
        if results[0][0] != results[1][0]:
            raise WorkloadError(f"{source.stem} has another result than on dotnet")
        rounds.append([cost for _, cost in results])
    return [
        Cost(statistics.median(cost.milliseconds for cost in costs), statistics.median(cost.peak_mb for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --cliffs", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a name in bench/cliffs/")
    parser.add_argument("-r", "--runs", type=int, default=5, help="runs of each program on each runtime")
    parser.add_argument("-s", "--scale", type=int, default=10, help="the size of each program's work (default: 10)")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to measure")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    sources = matching(sorted((ROOT / "bench/cliffs").glob("*.cs")), arguments.filters)

    print(f"{'':<22}{rival():>18}{'Hunch':>36}")
    print_row(f"median of {arguments.runs}", "ms", "MB", "ms", "share", "MB", "share")
    for source in sources:
        try:
            theirs, ours = median_costs(source, arguments.corerun.resolve(), arguments.runs, arguments.scale)
        except WorkloadError as error:
            sys.exit(f"FAILED: {error}")
        time = [f"{ours.milliseconds:.0f}", f"{ours.milliseconds / theirs.milliseconds:.2f}"]
        memory = [f"{ours.peak_mb:.0f}", f"{ours.peak_mb / theirs.peak_mb:.2f}"]
        print_row(f"  {source.stem}", f"{theirs.milliseconds:.0f}", f"{theirs.peak_mb:.0f}", *time, *memory)
    return 0


if __name__ == "__main__":
    sys.exit(main())
