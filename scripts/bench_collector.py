#!/usr/bin/env python3
"""Compares pauses and throughput with dotnet's, while bench/collector/live_heap.cs replaces a large live heap.

Each ratio is Hunch's figure over .NET's, so below 1 means that Hunch does better.
"""

import argparse
import sys
from dataclasses import dataclass

from assemblies import MEASURED_ENVIRONMENT, ROOT, compile_all
from bench import WorkloadError, run_and_weigh
from releases import NEWEST_RELEASE, dotnet, parse_with_release, rival

SHAPES = ("steady", "cache", "queue", "trees", "graph")
MEGABYTES = (100, 1024)


@dataclass(frozen=True)
class Measurement:
    checksum: int
    figures: dict[str, float]


def measure(command: list[str]) -> Measurement:
    output, peak_mb = run_and_weigh(command, MEASURED_ENVIRONMENT)
    checksum, seconds, *rest = output.split()
    stalls = [float(stall) for stall in rest]
    figures = {"longest ms": max(stalls, default=0.5), "paused ms": sum(stalls), "time ms": float(seconds) * 1000}
    return Measurement(int(checksum), {**figures, "peak MB": peak_mb})


def compare(runtimes: tuple[str, str], arguments: list[str], rounds: int) -> dict[str, str]:
    """A cell for each figure. Noise only adds to one, so each is the least of its rounds."""
    pairs = [[measure([runtime, *arguments]) for runtime in runtimes] for _ in range(rounds)]
    if any(ours.checksum != theirs.checksum for ours, theirs in pairs):
        raise WorkloadError("the checksums differ")
    cells = {}
    for name in pairs[0][0].figures:
        ours, theirs = (min(run.figures[name] for run in side) for side in zip(*pairs, strict=True))
        cells[name] = f"{ours:.0f} / {theirs:.0f} = {ours / max(theirs, 0.5):.2f}"
    return cells


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a case's name, such as queue/100")
    parser.add_argument("-r", "--rounds", type=int, default=1, help="runs of each case on each runtime")
    parser.add_argument("-c", "--corerun", default=str(ROOT / "build/corerun"), help="the executable to measure")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    cases = [f"{shape}/{size}" for size in MEGABYTES for shape in SHAPES]
    cases = [case for case in cases if not arguments.filters or any(text in case for text in arguments.filters)]
    if not cases or arguments.rounds < 1:
        parser.error("there is nothing to run")

    assembly = str(compile_all([ROOT / "bench/collector/live_heap.cs"])[0])
    for case in cases:
        try:
            cells = compare((arguments.corerun, dotnet()), [assembly, *case.split("/")], arguments.rounds)
        except WorkloadError as error:
            sys.exit(f"{case}: {error}")
        if case == cases[0]:
            print(f"{'Hunch / ' + rival():<16}" + "".join(f"{name:>24}" for name in cells))
        print(f"{case:<16}" + "".join(f"{cell:>24}" for cell in cells.values()), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
