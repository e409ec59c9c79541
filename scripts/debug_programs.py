#!/usr/bin/env python3
"""Pauses, steps and inspects the C# programs at random as they change tier, and compares them with dotnet."""

import argparse
import itertools
import random
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from assemblies import CORES, PROGRAM_ENVIRONMENT, ROOT, name_of
from debug_adapter import BUILDS, Adapter, compile_with_symbols
from releases import dotnet, parse_with_release
from run_programs import directive, excerpt, exit_code_of, find_programs

PAUSES = 60
TIMEOUT_SECONDS = 180


def look_at_frames(adapter: Adapter, calls_code: bool) -> None:
    for thread in adapter.ask("threads").get("threads", [])[:4]:
        frames = adapter.ask("stackTrace", threadId=thread["id"], levels=6).get("stackFrames", [])
        for frame in frames if calls_code else []:
            for variable in adapter.ask("variables", variablesReference=frame["id"]).get("variables", []):
                adapter.ask("variables", variablesReference=variable["variablesReference"], count=5)


def pester(adapter: Adapter, chance: random.Random, calls_code: bool) -> int:
    """Returns how often the program stopped."""
    stops = 0
    for turn in itertools.count():
        if turn < PAUSES:
            time.sleep(chance.uniform(0, 0.002 * turn))
            adapter.ask("pause", threadId=1)
        if not (stop := adapter.next_stop()):
            break
        stops += 1
        look_at_frames(adapter, calls_code)
        command = chance.choice(["continue", "continue", "next", "stepIn", "stepOut"]) if turn < PAUSES else "continue"
        adapter.ask(command, threadId=stop["threadId"])
    return stops


def check(source: Path, build: str, arguments: argparse.Namespace) -> int | None:
    """Returns how often it stopped, or None if it failed."""
    assembly = compile_with_symbols(source, build)
    expected = subprocess.run(
        [dotnet(), assembly], env=PROGRAM_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    with Adapter(arguments.corerun, PROGRAM_ENVIRONMENT, TIMEOUT_SECONDS) as adapter:
        adapter.ask("launch", program=str(assembly), runtimeArgs=[f"--stress={arguments.stress}"])
        adapter.ask("configurationDone")
        try:
            stops = pester(adapter, random.Random(name_of(source)), arguments.variables)
        except (TimeoutError, BrokenPipeError):
            stops = 0
    is_same = arguments.variables or adapter.output["stdout"] == expected.stdout.decode(errors="replace")
    if is_same and adapter.exit_code == exit_code_of(expected):
        return stops
    lines = [line for line in adapter.output["stdout"].splitlines() if line.encode() not in expected.stdout]
    title = f"FAIL {name_of(source)} [{build}]: exit code {adapter.exit_code}"
    print("\n".join([title, *excerpt(lines), *excerpt(adapter.output["stderr"].splitlines())]), flush=True)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a program's group/name")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("--stress", default="tiering", help="for corerun (default: tiering)")
    parser.add_argument(
        "--variables", action="store_true", help="show them too. That runs properties, so only the exit code counts"
    )
    arguments = parse_with_release(parser)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # One whose output the class library changes for a debugger says `// debugged: 0`.
    sources = [source for source in find_programs(arguments.filters) if directive(source, "debugged", 1) != 0]
    runs = [(source, build) for source in sources if source.suffix == ".cs" for build in BUILDS]
    with ThreadPoolExecutor(CORES) as pool:
        stops = [count for count in pool.map(lambda run: check(run[0], run[1], arguments), runs) if count is not None]
    print(f"debugged: {len(stops)} of {len(runs)} passed, with {sum(stops)} stops")
    return 0 if len(stops) == len(runs) and sum(stops) > 0 else 1


if __name__ == "__main__":
    sys.exit(main())
