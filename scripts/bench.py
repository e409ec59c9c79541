#!/usr/bin/env python3
"""Runs each workload on corerun and on dotnet in turn, then hello world, then the micro benchmarks.

A ratio is Hunch's speed over .NET's, so above 1 means that Hunch is faster.
"""

import argparse
import itertools
import os
import shlex
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from assemblies import PROGRAM_ENVIRONMENT, ROOT, compile_all, matching, name_of

TIMEOUT_SECONDS = 300
HELLO_RUNS = 21


class WorkloadError(Exception):
    """Why a workload has no valid measurement."""


@dataclass(frozen=True)
class Runtimes:
    """The start of each runtime's command line."""

    hunch: list[str]
    dotnet: list[str]


@dataclass(frozen=True)
class Measurement:
    """The line that bench/harness.cs prints."""

    checksum: int
    best_ns: int
    first_call_ns: int


def run(command: list[str], environment: dict[str, str]) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired as expired:
        raise WorkloadError(f"{shlex.join(command)} timed out") from expired
    if result.returncode != 0:
        first_line = result.stderr.strip().partition("\n")[0]
        raise WorkloadError(f"{shlex.join(command)} exited with {result.returncode}: {first_line}")
    return result


def measure(runtime: list[str], assembly: Path) -> Measurement:
    output = run([*runtime, str(assembly)], PROGRAM_ENVIRONMENT).stdout
    try:
        checksum, best_ns, first_call_ns = map(int, output.split())
    except ValueError as error:
        raise WorkloadError(f"{runtime[0]} printed {output!r}") from error
    return Measurement(checksum, best_ns, first_call_ns)


def fastest(measurements: list[Measurement]) -> Measurement:
    return min(measurements, key=lambda measurement: measurement.best_ns)


def compare(runtimes: Runtimes, assembly: Path, rounds: int) -> tuple[Measurement, Measurement]:
    """Each runtime's best round. They alternate, so that a change in the machine's load touches both."""
    pairs = [(measure(runtimes.hunch, assembly), measure(runtimes.dotnet, assembly)) for _ in range(rounds)]
    for ours, theirs in pairs:
        if ours.checksum != theirs.checksum:
            raise WorkloadError(f"the checksum is {ours.checksum}, but {theirs.checksum} on dotnet")
    return fastest([ours for ours, _ in pairs]), fastest([theirs for _, theirs in pairs])


def print_row(label: str, *cells: str) -> None:
    print(f"{label:<42}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def bench_suite(runtimes: Runtimes, suite: str, sources: list[Path], rounds: int) -> bool:
    print_row(suite, "Hunch ms", ".NET ms", "ratio", "first call")
    ratios = []
    for source, assembly in zip(sources, compile_all(sources), strict=True):
        try:
            ours, theirs = compare(runtimes, assembly, rounds)
        except WorkloadError as error:
            print(f"  {name_of(source)} FAILED: {error}", flush=True)
            continue
        ratios.append(theirs.best_ns / ours.best_ns)
        figures = (ours.best_ns / 1e6, theirs.best_ns / 1e6, ratios[-1], theirs.first_call_ns / ours.first_call_ns)
        print_row(f"  {source.stem}", *(f"{figure:.2f}" for figure in figures))
    if ratios:
        print_row(f"  geometric mean of {len(ratios)}", "", "", f"{statistics.geometric_mean(ratios):.2f}")
    print()
    return len(ratios) == len(sources)


def elapsed_ms(command: list[str]) -> float:
    start = time.perf_counter()
    run(command, dict(os.environ))
    return (time.perf_counter() - start) * 1e3


def peak_memory_mb(command: list[str]) -> float:
    # A child's peak starts at its parent's size, so the parent must be something smaller than Python.
    return int(run(["time", "--format=%M", *command], dict(os.environ)).stderr.split()[-1]) / 1024


def bench_hello(runtimes: Runtimes) -> bool:
    hello = str(compile_all([ROOT / "examples/hello.cs"])[0])
    print_row(f"hello world (median of {HELLO_RUNS})", "Hunch", ".NET", "ratio")
    for label, probe in (("time, ms", elapsed_ms), ("peak memory, MB", peak_memory_mb)):
        try:
            pairs = [(probe([*runtimes.hunch, hello]), probe([*runtimes.dotnet, hello])) for _ in range(HELLO_RUNS)]
        except WorkloadError as error:
            print(f"  FAILED: {error}")
            return False
        ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
        print_row(f"  {label}", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}")
    print(flush=True)
    return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a suite/name, or hello, or micro")
    parser.add_argument("-r", "--rounds", type=int, default=1, help="runs of each workload on each runtime")
    parser.add_argument("-c", "--corerun", default=str(ROOT / "build/corerun"), help="the executable to measure")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--no-gdv")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    dotnet = os.path.join(os.environ.get("DOTNET_ROOT", ""), "dotnet")
    runtimes = Runtimes([arguments.corerun, *arguments.option], [dotnet])
    workloads = [source for source in sorted(ROOT.glob("bench/*/*.cs")) if source.parent.name != "micro"]
    sources = matching(workloads, arguments.filters)

    outcomes = [
        bench_suite(runtimes, suite, list(members), arguments.rounds)
        for suite, members in itertools.groupby(sources, key=lambda source: source.parent.name)
    ]
    if not arguments.filters or "hello" in arguments.filters:
        outcomes.append(bench_hello(runtimes))
    if not arguments.filters or "micro" in arguments.filters:
        outcomes.append(subprocess.run([ROOT / "build/micro_benchmarks"], check=False).returncode == 0)
    if not outcomes:
        sys.exit(f"no workload matches {' '.join(arguments.filters)}")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
