#!/usr/bin/env python3
"""Times each workload with no debugger, and with one that has a breakpoint in a method that never runs."""

import argparse
import statistics
import sys
from pathlib import Path

from assemblies import MEASURED_ENVIRONMENT, ROOT, matching, name_of
from bench import TIMEOUT_SECONDS, measure, print_row
from debug_adapter import Adapter, compile_with_symbols
from releases import NEWEST_RELEASE, parse_with_release

SUITES = ("async", "dispatch", "general", "idioms", "loops")


def debugged_call_ns(corerun: Path, assembly: Path) -> int:
    with Adapter(corerun, MEASURED_ENVIRONMENT, TIMEOUT_SECONDS) as adapter:
        adapter.ask("launch", program=str(assembly))
        if not adapter.ask("setFunctionBreakpoints", breakpoints=[{"name": "Harness.Fail"}])["breakpoints"][0][
            "verified"
        ]:
            sys.exit(f"{assembly} took no breakpoint")
        adapter.ask("configurationDone")
        if adapter.next_stop() or adapter.exit_code != 0:
            sys.exit(f"{assembly} failed: {adapter.output['stderr']}")
        return int(adapter.output["stdout"].split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --debugger", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a workload's suite/name")
    parser.add_argument("-r", "--rounds", type=int, default=1, help="runs of each, of which the fastest counts")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to measure")
    arguments = parse_with_release(parser, NEWEST_RELEASE)
    sources = [path for suite in SUITES for path in sorted((ROOT / "bench" / suite).glob("*.cs"))]
    print_row("", "alone, ms", "debugged", "share")
    shares = []
    for source in matching(sources, arguments.filters):
        assembly = compile_with_symbols(source, "release")
        pairs = [
            (measure([str(arguments.corerun), str(assembly)]).call_ns, debugged_call_ns(arguments.corerun, assembly))
            for _ in range(arguments.rounds)
        ]
        alone, debugged = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
        shares.append(debugged / alone)
        print_row(name_of(source), f"{alone / 1e6:.2f}", f"{debugged / 1e6:.2f}", f"{shares[-1]:.2f}")
    print_row(f"geometric mean of {len(shares)}", "", "", f"{statistics.geometric_mean(shares):.2f}")


if __name__ == "__main__":
    main()
