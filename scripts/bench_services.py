#!/usr/bin/env python3
"""Measures large programs that keep running, on corerun and dotnet in turn. Each run of Hunch has an empty code cache.

A ratio is Hunch's speed over .NET's, so above 1 means that Hunch is faster.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from assemblies import MEASURED_ENVIRONMENT, ROOT
from bench import WorkloadError, print_row, run, run_and_weigh
from bench_programs import address_of, fetch
from projects import publish, published_assembly
from releases import NEWEST_RELEASE, dotnet, newest, parse_with_release, rival

WARMING_COMPILATIONS = 100
COMPILATIONS = 300
WARM_COMPILATIONS = 50  # The last ones.
ROUTE = "/customers/7/orders?paid=true&limit=5"
WARMING_SECONDS = 8
LOAD_SECONDS = 1
LOADS = 5


@dataclass(frozen=True)
class Outcome:
    result: str  # Must be the same on both runtimes.
    costs: dict[str, float]  # Less is better.


def keep_compiling(host: list[str]) -> Outcome:
    references = newest("packs/Microsoft.NETCore.App.Ref/10.*") / "ref/net10.0"
    sources = [*sorted(ROOT.glob("bench/programs/csharp/*.cs")), ROOT / "scripts/implicit_usings.cs"]
    arguments = [published_assembly("resident_compiler"), COMPILATIONS, references, *sources]
    output, peak_mb = run_and_weigh([*host, *map(str, arguments)], MEASURED_ENVIRONMENT)
    hashes, texts = zip(*(line.split() for line in output.splitlines()), strict=True)
    times = [float(text) for text in texts]
    costs = {
        f"mean of the first {WARMING_COMPILATIONS}, ms": statistics.mean(times[:WARMING_COMPILATIONS]),
        f"mean of the last {WARM_COMPILATIONS}, ms": statistics.mean(times[-WARM_COMPILATIONS:]),
        "peak memory, MB": peak_mb,
    }
    return Outcome(" ".join(sorted(set(hashes))), costs)


def processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def load(process: int, url: str, seconds: int) -> float:
    """Returns the microseconds of the server's processor time for each request."""
    before = processor_seconds(process)
    report = run(["wrk", "--threads=1", "--connections=32", f"--duration={seconds}", url], dict(os.environ)).stdout
    requests = re.search(r"(\d+) requests in", report)
    if not requests or "Non-2xx" in report or "Socket errors" in report:
        raise WorkloadError(f"requests failed:\n{report}")
    return (processor_seconds(process) - before) * 1e6 / int(requests[1])


def serve_json(host: list[str]) -> Outcome:
    command = [*host, str(published_assembly("json_endpoint"))]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=MEASURED_ENVIRONMENT, stdin=pipe, stdout=pipe, text=True) as server:
        url = address_of(server) + ROUTE
        answer = fetch(url)
        load(server.pid, url, WARMING_SECONDS)
        cost = statistics.median(load(server.pid, url, LOAD_SECONDS) for _ in range(LOADS))
        peak_kb = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return Outcome(answer, {"processor time for a request, µs": cost, "peak memory, MB": int(peak_kb) / 1024})


SERVICES = {"compiler": keep_compiling, "endpoint": serve_json}


def compare(name: str, corerun: Path, runs: int) -> None:
    ours, theirs = [], []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as cache:
            ours.append(SERVICES[name]([str(corerun), f"--cache={cache}"]))
        theirs.append(SERVICES[name]([dotnet()]))
    if len({outcome.result for outcome in ours + theirs}) != 1:
        raise WorkloadError(f"{name} has another result than on dotnet")
    print_row(f"{name} (median of {runs})", "Hunch", rival(), "ratio")
    for label in ours[0].costs:
        our_cost, their_cost = (statistics.median(outcome.costs[label] for outcome in side) for side in (ours, theirs))
        print_row(f"  {label}", f"{our_cost:.1f}", f"{their_cost:.1f}", f"{their_cost / our_cost:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --services", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a name: {', '.join(SERVICES)}")
    parser.add_argument("-r", "--runs", type=int, default=3, help="runs of each program on each runtime")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to measure")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    names = [name for name in SERVICES if not arguments.filters or any(text in name for text in arguments.filters)]
    if not names:
        sys.exit(f"no program matches {' '.join(arguments.filters)}")

    publish(ROOT / "bench/services/services.slnx")
    try:
        for name in names:
            compare(name, arguments.corerun.resolve(), arguments.runs)
    except WorkloadError as error:
        sys.exit(f"FAILED: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
