#!/usr/bin/env python3
"""Checks P/Invokes and callbacks against the C compiler, on signatures made from seeds.

The sources of the last batch that was run stay in build/abi.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from abi_program import sources
from assemblies import CSC, PROGRAM_ENVIRONMENT, ROOT
from releases import parse_with_release
from run_programs import MODES

BATCH_SIZE = 250
FOLDER = ROOT / "build/abi"
ASSEMBLY = FOLDER / "abi.dll"


def build(seeds: range, compiler: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    c_file, sharp_file = FOLDER / "abi.c", FOLDER / "abi.cs"
    for file, text in zip((c_file, sharp_file), sources(seeds), strict=True):
        file.write_text(text)
    subprocess.run(
        [compiler, "-O1", "-w", "-Wno-psabi", "-shared", "-fPIC", c_file, "-o", FOLDER / "libabi.so"], check=True
    )
    subprocess.run([CSC, ASSEMBLY, sharp_file, "-warn:0"], check=True)


def passes(corerun: Path, mode: str, seeds: range) -> bool:
    command = [str(corerun), *MODES[mode], str(ASSEMBLY)]
    result = subprocess.run(command, env=PROGRAM_ENVIRONMENT, capture_output=True, text=True, timeout=600, check=False)
    if result.returncode == 0 and result.stdout == "done\n":
        return True
    print(f"FAIL seeds {seeds[0]} to {seeds[-1]} [{mode}], exit code {result.returncode}")
    print(result.stdout + result.stderr[:2000], end="")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many signatures (default: 1000)")
    parser.add_argument("--compiler", default="gcc", help="a C compiler for corerun's processor")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    arguments = parse_with_release(parser)
    end = arguments.first + arguments.count
    for first in range(arguments.first, end, BATCH_SIZE):
        seeds = range(first, min(first + BATCH_SIZE, end))
        build(seeds, arguments.compiler)
        if not all(passes(arguments.corerun, mode, seeds) for mode in ("tier0", "tier1")):
            return 1
    print(f"{arguments.count} signatures agree with {arguments.compiler}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
