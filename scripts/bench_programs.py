#!/usr/bin/env python3
"""Times whole programs on corerun and dotnet in turn, and prints Hunch's share of .NET's time and memory."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import ecosystem
from assemblies import ROOT
from bench import TIMEOUT_SECONDS, WorkloadError, print_row
from projects import DOTNET, publish, published_assembly


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    peak_mb: float


@dataclass(frozen=True)
class TimingHost(ecosystem.Host):
    """Notes what each command of a job costs. The first is the program; any others check what it made."""

    costs: list[Cost] = field(default_factory=list)

    def measure(self, arguments: list[str | Path], until: Callable[[subprocess.Popen[str]], str]) -> str:
        """Times the program until that function returns. Its memory counts until it exits."""
        with tempfile.NamedTemporaryFile("r") as peak:
            command = ["time", "--format=%M", f"--output={peak.name}", *self.command, *arguments]
            start = time.perf_counter()
            with subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | self.variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            ) as process:
                output = until(process)
                elapsed = time.perf_counter() - start
            if process.returncode != 0:
                raise WorkloadError(f"{self.command[0]} exited with {process.returncode}")
            self.costs.append(Cost(elapsed * 1e3, int(peak.read()) / 1024))
        return output

    def run(self, *arguments: str | Path, **_: object) -> str:
        return self.measure(list(arguments), lambda process: process.communicate(timeout=TIMEOUT_SECONDS)[0])


def fetch_first_page(server: subprocess.Popen[str]) -> str:
    address = server.stdout.readline().strip() if server.stdout else ""
    if not address:
        raise WorkloadError("the server did not start")
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(f"{address}/books", timeout=TIMEOUT_SECONDS) as response:
        return str(response.read().decode())


# Each returns a text that must be the same on both runtimes.
PROGRAMS: dict[str, Callable[[TimingHost], str]] = {
    "csharp": ecosystem.compile_csharp,
    "fsharp": ecosystem.compile_and_run_fsharp,
    "msbuild": ecosystem.build_project,
    "powershell": ecosystem.run_powershell,
    "mvc": lambda host: host.measure([published_assembly("mvc"), "serve"], fetch_first_page),
}


def run_once(program: Callable[[TimingHost], str], command: list[str]) -> tuple[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        host = TimingHost(command, Path(folder).resolve())
        return program(host), host.costs[0]


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(c.milliseconds for c in costs), statistics.median(c.peak_mb for c in costs))


def compare(name: str, program: Callable[[TimingHost], str], hunch: list[str], runs: int) -> float:
    """Prints the program's row, and returns Hunch's share of the time."""
    pairs = [(run_once(program, hunch), run_once(program, [DOTNET])) for _ in range(runs)]
    if any(ours[0] != theirs[0] for ours, theirs in pairs):
        raise WorkloadError(f"{name} has another result than on dotnet")
    ours, theirs = (median([cost for _, cost in side]) for side in zip(*pairs, strict=True))
    share = ours.milliseconds / theirs.milliseconds
    times = (f"{ours.milliseconds:.0f}", f"{theirs.milliseconds:.0f}", f"{share:.2f}")
    sizes = (f"{ours.peak_mb:.0f}", f"{theirs.peak_mb:.0f}", f"{ours.peak_mb / theirs.peak_mb:.2f}")
    print_row(f"  {name}", *times, *sizes)
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a name: {', '.join(PROGRAMS)}")
    parser.add_argument("-r", "--runs", type=int, default=5, help="runs of each program on each runtime")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to measure")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--stats")
    arguments = parser.parse_intermixed_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    names = [name for name in PROGRAMS if not arguments.filters or any(text in name for text in arguments.filters)]
    if not names:
        sys.exit(f"no program matches {' '.join(arguments.filters)}")

    publish(ecosystem.SOURCES / "ecosystem.slnx")
    hunch = [str(arguments.corerun.resolve()), *arguments.option]
    print_row(f"median of {arguments.runs}", "Hunch ms", ".NET ms", "share", "Hunch MB", ".NET MB", "share")
    try:
        shares = [compare(name, PROGRAMS[name], hunch, arguments.runs) for name in names]
    except WorkloadError as error:
        sys.exit(f"FAILED: {error}")
    print_row(f"  geometric mean of {len(shares)}", "", "", f"{statistics.geometric_mean(shares):.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
