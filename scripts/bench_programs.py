#!/usr/bin/env python3
"""Times whole programs on corerun and dotnet in turn, and prints Hunch's share of .NET's time and memory.

A first run has an empty code cache. A later run is the third on one cache, after two on another input.
"""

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
from functools import cache, partial
from pathlib import Path

import ecosystem
from assemblies import ROOT, compile_source
from bench import TIMEOUT_SECONDS, WorkloadError, warn_of_unused_precompiled_code
from projects import publish, published_assembly
from releases import NEWEST_RELEASE, dotnet, installation, parse_with_release, release, rival

INPUTS = ROOT / "bench/programs"
HELLO_ROUNDS_PER_RUN = 5


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    peak_mb: float


@dataclass(frozen=True)
class TimingHost(ecosystem.Host):
    """Notes what each command of a job costs. The first is the program; any others check what it made."""

    weighs: bool = True  # Finding the peak of memory takes other processes, and so a millisecond or two.
    costs: list[Cost] = field(default_factory=list)

    def measure(self, arguments: list[str | Path], until: Callable[[subprocess.Popen[str]], str]) -> str:
        """Times the program until that function returns. Its memory counts until it exits."""
        with tempfile.NamedTemporaryFile("r") as peak:
            watchers = ["timeout", str(TIMEOUT_SECONDS), "time", "--format=%M", f"--output={peak.name}"]
            command = [*(watchers if self.weighs else []), *self.command, *arguments]
            environment = os.environ | self.variables
            start = time.perf_counter()
            with subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            ) as process:
                output = until(process)
                elapsed = time.perf_counter() - start
            if process.returncode != 0:
                raise WorkloadError(f"{self.command[0]} exited with {process.returncode}")
            self.costs.append(Cost(elapsed * 1e3, int(peak.read() or 0) / 1024))
        return output

    def run(self, *arguments: str | Path, **_: object) -> str:
        return self.measure(list(arguments), lambda process: process.communicate()[0])


# Returns a text that must be the same on both runtimes.
Job = Callable[[TimingHost], str]


@dataclass(frozen=True)
class Program:
    earlier: Job  # What a later run finds in the cache.
    measured: Job
    has_children: bool = False  # Then Hunch is `hunch-exec dotnet`, which takes none of corerun's options.


def say_hello(host: TimingHost) -> str:
    return host.run(compile_source(ROOT / "examples/hello.cs"))


def address_of(server: subprocess.Popen[str]) -> str:
    """A server prints that once it is listening."""
    address = server.stdout.readline().strip() if server.stdout else ""
    if not address:
        raise WorkloadError("the server did not start")
    return address


def fetch(url: str) -> str:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, timeout=TIMEOUT_SECONDS) as response:
        return str(response.read().decode())


def serve_one_page(host: TimingHost, route: str) -> str:
    return host.measure([published_assembly("mvc"), "serve"], lambda server: fetch(address_of(server) + route))


PROGRAMS = {
    "hello": Program(say_hello, say_hello),
    "csharp": Program(ecosystem.compile_csharp, partial(ecosystem.compile_csharp, project=INPUTS / "csharp")),
    "fsharp": Program(
        ecosystem.compile_and_run_fsharp, partial(ecosystem.compile_and_run_fsharp, source=INPUTS / "fsharp/program.fs")
    ),
    "msbuild": Program(
        ecosystem.build_project,
        partial(ecosystem.build_project, project=INPUTS / "msbuild/counter.csproj"),
        has_children=True,
    ),
    "powershell": Program(
        ecosystem.run_powershell, partial(ecosystem.run_powershell, script=INPUTS / "powershell.ps1")
    ),
    "mvc": Program(partial(serve_one_page, route="/api/authors"), partial(serve_one_page, route="/books")),
}


def run_once(job: Job, command: list[str], weighs: bool) -> tuple[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        host = TimingHost(command, Path(folder).resolve(), weighs=weighs)
        return job(host), host.costs[0]


@cache
def private_roots() -> tempfile.TemporaryDirectory[str]:
    """hunch-exec sets itself up there in the first run, which is not timed. That is like installing."""
    return tempfile.TemporaryDirectory()


def command_for(program: Program, hunch: list[str], folder: str) -> list[str]:
    if not program.has_children:
        return [hunch[0], f"--cache={folder}", *hunch[1:]]  # The user's options come last, for --cache=off.
    build = Path(hunch[0]).parent
    settings = [f"HUNCH_CACHE={'off' if '--cache=off' in hunch else folder}", f"XDG_CACHE_HOME={private_roots().name}"]
    return ["env", *settings, f"DOTNET_ROOT={installation(release())}", str(build / "hunch-exec"), "dotnet"]


def run_round(name: str, hunch: list[str], weighs: bool) -> list[Cost]:
    """The costs of a run on dotnet, a first run and a later run, all on the same input."""
    program = PROGRAMS[name]
    with tempfile.TemporaryDirectory() as caches:
        cold, warm = (command_for(program, hunch, f"{caches}/{state}") for state in ("cold", "warm"))
        for _ in range(2):
            run_once(program.earlier, warm, weighs)
        results = [run_once(program.measured, command, weighs) for command in ([dotnet()], cold, warm)]
    if len({text for text, _ in results}) != 1:
        raise WorkloadError(f"{name} has another result than on dotnet")
    return [cost for _, cost in results]


def median_costs(name: str, hunch: list[str], runs: int) -> list[Cost]:
    weighed = timed = [run_round(name, hunch, weighs=True) for _ in range(runs)]
    if name == "hello":
        timed = [run_round(name, hunch, weighs=False) for _ in range(runs * HELLO_ROUNDS_PER_RUN)]
    times = (statistics.median(cost.milliseconds for cost in column) for column in zip(*timed, strict=True))
    peaks = (statistics.median(cost.peak_mb for cost in column) for column in zip(*weighed, strict=True))
    return [Cost(*pair) for pair in zip(times, peaks, strict=True)]


def print_row(label: str, *cells: str) -> None:
    print(f"{label:<22}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


def compare(name: str, hunch: list[str], runs: int) -> list[float]:
    """Prints the program's row. Returns Hunch's shares of the time and the memory, first and then later."""
    theirs, *ours = median_costs(name, hunch, runs)
    cells = [f"{theirs.milliseconds:.1f}", f"{theirs.peak_mb:.0f}"]
    shares = []
    for cost in ours:
        shares += [cost.milliseconds / theirs.milliseconds, cost.peak_mb / theirs.peak_mb]
        cells += [f"{cost.milliseconds:.1f}", f"{shares[-2]:.2f}", f"{cost.peak_mb:.0f}", f"{shares[-1]:.2f}"]
    print_row(f"  {name}", *cells)
    return shares


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a name: {', '.join(PROGRAMS)}")
    parser.add_argument("-r", "--runs", type=int, default=5, help="runs of each program on each runtime")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to measure")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--stats")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    names = [name for name in PROGRAMS if not arguments.filters or any(text in name for text in arguments.filters)]
    if not names:
        sys.exit(f"no program matches {' '.join(arguments.filters)}")

    publish(ecosystem.SOURCES / "ecosystem.slnx")
    hunch = [str(arguments.corerun.resolve()), *arguments.option]
    warn_of_unused_precompiled_code()
    print(f"{'':<22}{rival():>18}{'Hunch, first run':>36}{'Hunch, later run':>36}")
    print_row(f"median of {arguments.runs}", "ms", "MB", *2 * ["ms", "share", "MB", "share"])
    try:
        shares = {name: compare(name, hunch, arguments.runs) for name in names}
    except WorkloadError as error:
        sys.exit(f"FAILED: {error}")
    shares.pop("hello", None)
    if shares:
        means = (f"{statistics.geometric_mean(column):.2f}" for column in zip(*shares.values(), strict=True))
        print_row(f"  geometric mean of {len(shares)}", "", "", *(cell for mean in means for cell in ("", mean)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
