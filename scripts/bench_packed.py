#!/usr/bin/env python3
"""Packs hello world, the C# compiler and the dispatch workloads, each with a profile, and measures how they start."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from assemblies import ROOT, compile_all, matching
from bench import (
    COMPILER_RUNS,
    HELLO_RUNS,
    Runtimes,
    bench_process,
    build_suite,
    compiler_command,
    measure,
    print_row,
    warn_of_unused_precompiled_code,
)
from releases import NEWEST_RELEASE, dotnet, parse_with_release, rival

WORKLOAD_RUNS = 3


def pack(assembly: Path, arguments: list[str], folder: Path, *options: str) -> str:
    """Saves a profile of one run, packs with it, and returns the launcher."""
    profile = folder / "profile"
    training = [str(ROOT / "build/corerun"), f"--save-profile={profile}", str(assembly), *arguments]
    subprocess.run(training, stdout=subprocess.DEVNULL, check=True)
    packing = [str(ROOT / "build/hunch-pack"), str(assembly), "-q", "-o", str(folder / "app"), f"--profile={profile}"]
    subprocess.run([*packing, *options], check=True)
    return str(folder / "app" / assembly.stem)


def bench_start(title: str, command: list[str], runs: int, *options: str) -> bool:
    assembly, *arguments = command
    with tempfile.TemporaryDirectory() as folder:
        launcher = pack(Path(assembly), arguments, Path(folder), *options)
        return bool(bench_process(Runtimes([launcher], [dotnet(), assembly]), title, arguments, runs))


def bench_first_calls(sources: list[Path]) -> None:
    print_row(f"dispatch's first call, ms (median of {WORKLOAD_RUNS})", "first", "warm", "first/warm", rival())
    for source, assembly in zip(sources, build_suite("dispatch", sources), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            launcher = pack(assembly, [], Path(folder))
            runs = [measure([launcher]) for _ in range(WORKLOAD_RUNS)]
        first = statistics.median(run.first_call_ns for run in runs) / 1e6
        warm = statistics.median(run.call_ns for run in runs) / 1e6
        theirs = measure([dotnet(), str(assembly)]).first_call_ns / 1e6
        print_row(f"  {source.stem}", *(f"{figure:.2f}" for figure in (first, warm, first / warm, theirs)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --packed", description=__doc__)
    parser.add_argument(
        "filters", nargs="*", metavar="FILTER", help="hello, csc, or part of a dispatch workload's name"
    )
    filters = parse_with_release(parser, NEWEST_RELEASE).filters
    outcomes = []
    if not filters or "hello" in filters:
        hello = [str(compile_all([ROOT / "examples/hello.cs"])[0])]
        outcomes.append(bench_start("hello world", hello, HELLO_RUNS))
        outcomes.append(bench_start("trimmed hello", hello, HELLO_RUNS, "--trim"))
    if not filters or "csc" in filters:
        warn_of_unused_precompiled_code()
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(bench_start("C# compiler", compiler_command(folder), COMPILER_RUNS))
    if sources := matching(sorted(ROOT.glob("bench/dispatch/*.cs")), filters):
        bench_first_calls(sources)
    elif not outcomes:
        sys.exit(f"no workload matches {' '.join(filters)}")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
