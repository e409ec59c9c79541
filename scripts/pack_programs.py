#!/usr/bin/env python3
"""Packs the C# programs of tests/programs, whole and trimmed, and compares what each folder does with .NET's record.

A trimmed program may differ only if hunch-pack warned about it. It must then match once the warnings are heeded, by
naming the program's own assembly as a root."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from assemblies import CORES, ROOT, compile_all, name_of
from releases import parse_with_release
from run_programs import Run, excerpt, find_problems, find_programs, save_profile

WITH_PROFILE = "--profile"
MODES: dict[str, list[str]] = {
    "whole": [],
    "trimmed": ["--trim"],
    "complete": ["--trim", "--complete-metadata"],
    "image": ["--trim", WITH_PROFILE],
}

# What these programs' reflection needs of the class library, beyond their own assembly.
FURTHER_ROOTS: dict[str, list[str]] = {
    "apps/xml_and_dynamic_config": ["System.Int32", "System.Decimal", "System.String"],
    "reflection/assembly_name_platforms": [f"System.Net.{name}" for name in ("Sockets", "WebClient", "WebProxy")],
    "runtime/complete_metadata_walk": ["System.Private.CoreLib"],
    "stress/runtime_races": ["System.Xml.Linq", "System.Net.Ping", "System.Formats.Tar", "System.Web", "System.Data"],
}


@dataclass(frozen=True)
class Attempt:
    warnings: list[str]
    problems: list[str]


class Verdict(Enum):
    MATCHES = "match with no warning"
    MATCHES_THOUGH_WARNED = "match in spite of a warning"
    NEEDS_ROOTS = "have a warning, and match only with --root"
    FAILS = "FAIL"


def pack_and_run(source: Path, assembly: Path, mode: str, roots: list[str], arguments: argparse.Namespace) -> Attempt:
    emulator = [str(arguments.build / "emulate")] if arguments.emulated else []
    options = MODES[mode] + roots
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "saved profile")
        if WITH_PROFILE in options:
            options = [option for option in options if option != WITH_PROFILE]
            if save_profile(arguments.build / "corerun", assembly, profile):
                options.append(f"--profile={profile}")
        command = [*emulator, str(arguments.build / "hunch-pack"), str(assembly), "--quiet", "--output", folder]
        command += options
        packing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        messages = packing.stderr.splitlines()
        if packing.returncode != 0:
            return Attempt([], [f"hunch-pack exited with {packing.returncode}", *excerpt(messages)])
        warnings = [line for line in messages if line.startswith("warning: ")]
        settings = ["HUNCH_STATS=1"] if mode == "image" else []
        run = Run(source, mode, ["env", *settings, *emulator, f"{folder}/{assembly.stem}"])
        return Attempt(warnings, find_problems(run, arguments.timeout))


def check(source: Path, assembly: Path, mode: str, arguments: argparse.Namespace) -> Verdict:
    attempt = pack_and_run(source, assembly, mode, [], arguments)
    verdict = Verdict.MATCHES_THOUGH_WARNED if attempt.warnings else Verdict.MATCHES
    if attempt.problems and attempt.warnings:
        roots = [f"--root={name}" for name in [assembly.stem, *FURTHER_ROOTS.get(name_of(source), [])]]
        attempt = pack_and_run(source, assembly, mode, roots, arguments)
        verdict = Verdict.NEEDS_ROOTS
    title = f"{name_of(source)} [{mode}]"
    if attempt.problems:
        print("\n  ".join([f"FAIL {title}", *attempt.problems]) + "\n", end="", flush=True)
        return Verdict.FAILS
    if attempt.warnings and arguments.verbose:
        print("\n".join([f"{title}: {verdict.name}", *excerpt(attempt.warnings)]) + "\n", end="", flush=True)
    return verdict


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a program's group/name")
    parser.add_argument("-m", "--mode", action="append", choices=MODES, help="may repeat (default: all of them)")
    parser.add_argument("-t", "--timeout", type=float, default=120, help="seconds for each run (default: 120)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the programs that had warnings")
    parser.add_argument("--emulated", action="store_true", help="use the cross build, under qemu")
    arguments = parse_with_release(parser)
    arguments.build = ROOT / ("build/arm64" if arguments.emulated else "build")
    if arguments.emulated:
        # To make an image hunch-pack starts the launcher, which qemu does not follow.
        if "image" in (arguments.mode or []):
            parser.error("the mode 'image' cannot be emulated")
        arguments.mode = arguments.mode or [mode for mode in MODES if mode != "image"]
    return arguments


def main() -> int:
    arguments = parse_arguments()
    sources = find_programs(arguments.filters)
    if not sources:
        sys.exit(f"no program matches {' '.join(arguments.filters)}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Some programs abort on purpose.

    programs = list(zip(sources, compile_all(sources), strict=True))
    all_passed = True
    with ThreadPoolExecutor(CORES) as pool:
        for mode in arguments.mode or MODES:
            start = time.monotonic()
            pending = [pool.submit(check, source, assembly, mode, arguments) for source, assembly in programs]
            verdicts = [job.result() for job in pending]
            counts = ", ".join(f"{verdicts.count(each)} {each.value}" for each in Verdict if each in verdicts)
            print(f"{mode}: of {len(verdicts)}, {counts} ({time.monotonic() - start:.1f} s)", flush=True)
            all_passed &= Verdict.FAILS not in verdicts
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())
