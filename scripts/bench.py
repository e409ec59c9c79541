#!/usr/bin/env python3
"""Runs each workload on corerun and dotnet in turn, then hello world and the C# compiler, then the micro benchmarks.

A ratio is Hunch's speed over .NET's, so above 1 means that Hunch is faster. Both use the same class library.
"""

import argparse
import itertools
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from assemblies import MEASURED_ENVIRONMENT, ROOT, compile_all, matching, name_of
from chart import bar_chart
from projects import publish, published_assembly, references
from releases import NEWEST_RELEASE, SDK_RELEASE, dotnet, newest, parse_with_release, release, rival

NOT_SUITES = ("micro", "collector", "cliffs", "services")
TIMEOUT_SECONDS = 300
HELLO_RUNS = 21
COMPILER_RUNS = 5


class WorkloadError(Exception):
    """Why a workload has no valid measurement."""


@dataclass(frozen=True)
class Runtimes:
    """The start of each runtime's command line."""

    hunch: list[str]
    dotnet: list[str]


@dataclass(frozen=True)
class Measurement:
    """The line that bench/harness.cs prints, and the size of the process."""

    checksum: int
    call_ns: int
    first_call_ns: int
    peak_mb: float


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


def run_and_weigh(command: list[str], environment: dict[str, str]) -> tuple[str, float]:
    """Returns the output, and the peak resident memory in MB."""
    # A child's peak starts at its parent's size, so the parent must be something smaller than Python.
    result = run(["time", "--format=%M", *command], environment)
    return result.stdout, int(result.stderr.split()[-1]) / 1024


def measure(command: list[str]) -> Measurement:
    output, peak_mb = run_and_weigh(command, MEASURED_ENVIRONMENT)
    try:
        checksum, call_ns, first_call_ns = map(int, output.split())
    except ValueError as error:
        raise WorkloadError(f"{command[0]} printed {output!r}") from error
    return Measurement(checksum, call_ns, first_call_ns, peak_mb)


def fastest(measurements: list[Measurement]) -> Measurement:
    return min(measurements, key=lambda measurement: measurement.call_ns)


def compare(runtimes: Runtimes, assembly: Path, rounds: int) -> tuple[Measurement, Measurement]:
    """Each runtime's best round. They alternate, so that a change in the machine's load touches both."""
    app = str(assembly)
    pairs = [(measure([*runtimes.hunch, app]), measure([*runtimes.dotnet, app])) for _ in range(rounds)]
    for ours, theirs in pairs:
        if ours.checksum != theirs.checksum:
            raise WorkloadError(f"the checksum is {ours.checksum}, but {theirs.checksum} on dotnet")
    return fastest([ours for ours, _ in pairs]), fastest([theirs for _, theirs in pairs])


def print_row(label: str, *cells: str) -> None:
    print(f"{label:<42}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def build_suite(suite: str, sources: list[Path]) -> list[Path]:
    """A suite that uses NuGet packages has a solution, with a project for each workload."""
    solution = ROOT / "bench" / suite / f"{suite}.slnx"
    if not solution.exists():
        return compile_all(sources)
    publish(solution, ROOT / "bench/harness.cs")
    return [published_assembly(source.stem) for source in sources]


def bench_suite(runtimes: Runtimes, suite: str, sources: list[Path], rounds: int) -> dict[str, float]:
    """Returns the ratio of each workload that did not fail."""
    assemblies = build_suite(suite, sources)
    print_row(suite, "Hunch ms", f"{rival()} ms", "ratio", "first call", "Hunch MB", f"{rival()} MB")
    ratios = {}
    for source, assembly in zip(sources, assemblies, strict=True):
        try:
            ours, theirs = compare(runtimes, assembly, rounds)
        except WorkloadError as error:
            print(f"  {name_of(source)} FAILED: {error}", flush=True)
            continue
        ratios[source.stem] = ratio = theirs.call_ns / ours.call_ns
        figures = (ours.call_ns / 1e6, theirs.call_ns / 1e6, ratio, theirs.first_call_ns / ours.first_call_ns)
        sizes = (f"{ours.peak_mb:.0f}", f"{theirs.peak_mb:.0f}")
        print_row(f"  {source.stem}", *(f"{figure:.2f}" for figure in figures), *sizes)
    if ratios:
        print_row(f"  geometric mean of {len(ratios)}", "", "", f"{statistics.geometric_mean(ratios.values()):.2f}")
    print()
    return ratios


def elapsed_ms(command: list[str]) -> float:
    start = time.perf_counter()
    run(command, dict(os.environ))
    return (time.perf_counter() - start) * 1e3


def peak_memory_mb(command: list[str]) -> float:
    return run_and_weigh(command, dict(os.environ))[1]


def bench_process(runtimes: Runtimes, title: str, arguments: list[str], runs: int) -> dict[str, float]:
    """Measures a program from start to exit. Returns its ratio of speed, or nothing if it failed."""
    print_row(f"{title} (median of {runs})", "Hunch", rival(), "ratio")
    ratios = []
    for label, probe in (("time, ms", elapsed_ms), ("peak memory, MB", peak_memory_mb)):
        try:
            pairs = [(probe(runtimes.hunch + arguments), probe(runtimes.dotnet + arguments)) for _ in range(runs)]
        except WorkloadError as error:
            print(f"  FAILED: {error}")
            return {}
        ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
        ratios.append(theirs / ours)
        print_row(f"  {label}", f"{ours:.1f}", f"{theirs:.1f}", f"{ratios[-1]:.2f}")
    print(flush=True)
    return {title: ratios[0]}


def bench_hello(runtimes: Runtimes) -> dict[str, float]:
    return bench_process(runtimes, "hello world", [str(compile_all([ROOT / "examples/hello.cs"])[0])], HELLO_RUNS)


def warn_of_unused_precompiled_code() -> None:
    if release() != SDK_RELEASE:
        print(
            f"The SDK's tools and PowerShell carry code that was precompiled for .NET {SDK_RELEASE},\n"
            f"which {rival()} ignores. That favours Hunch: --dotnet {SDK_RELEASE} compares with them as they ship.\n"
        )


def compiler_command(folder: str) -> list[str]:
    """The SDK's compiler compiles one small file."""
    compiler = [str(newest("sdk/10.*/Roslyn/bincore/csc.dll")), "-nologo", "-noconfig", "-optimize", *references()]
    return [*compiler, f"-out:{folder}/out.dll", str(ROOT / "examples/generic_delegate.cs")]


def bench_compiler(runtimes: Runtimes) -> dict[str, float]:
    warn_of_unused_precompiled_code()
    with tempfile.TemporaryDirectory() as folder:
        return bench_process(runtimes, "C# compiler", compiler_command(folder), COMPILER_RUNS)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a suite/name, or hello, csc or micro")
    parser.add_argument("-r", "--rounds", type=int, default=1, help="runs of each workload on each runtime")
    parser.add_argument("-c", "--corerun", default=str(ROOT / "build/corerun"), help="the executable to measure")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--no-gdv")
    parser.add_argument("--chart", type=Path, default=ROOT / "build/performance.svg", help="where to draw the ratios")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    runtimes = Runtimes([arguments.corerun, *arguments.option], [dotnet()])
    workloads = [source for source in sorted(ROOT.glob("bench/*/*.cs")) if source.parent.name not in NOT_SUITES]
    sources = matching(workloads, arguments.filters)

    print("Hunch runs with no code cache unless an option names one. See --programs for first and later runs.\n")
    groups: dict[str, dict[str, float]] = {}
    outcomes = []
    for suite, members in itertools.groupby(sources, key=lambda source: source.parent.name):
        suite_sources = list(members)
        groups[suite] = bench_suite(runtimes, suite, suite_sources, arguments.rounds)
        outcomes.append(len(groups[suite]) == len(suite_sources))
    for name, bench in (("hello", bench_hello), ("csc", bench_compiler)):
        if not arguments.filters or name in arguments.filters:
            ratios = bench(runtimes)
            groups.setdefault("cold start", {}).update(ratios)
            outcomes.append(bool(ratios))
    if measured := {group: ratios for group, ratios in groups.items() if ratios}:
        arguments.chart.write_text(bar_chart(f"Hunch's speed over {rival()}'s", measured))
        print(f"The chart is {arguments.chart}\n", flush=True)
    if not arguments.filters or "micro" in arguments.filters:
        outcomes.append(subprocess.run([ROOT / "build/micro_benchmarks"], check=False).returncode == 0)
    if not arguments.filters or "embedding" in arguments.filters:
        print(f"OnCoreClr is {rival()}.", flush=True)
        outcomes.append(subprocess.run([ROOT / "build/embedding_benchmarks"], check=False).returncode == 0)
    if not outcomes:
        sys.exit(f"no workload matches {' '.join(arguments.filters)}")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
