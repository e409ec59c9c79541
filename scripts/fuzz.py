#!/usr/bin/env python3
"""Runs generated programs on corerun in every mode and on dotnet unoptimised, and requires the same results.

The first program that differs is shrunk, saved in build/fuzz, and traced to a method and to passes.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from assemblies import CORES, CSC, PROGRAM_ENVIRONMENT, ROOT
from fuzz_bodies import Statement
from fuzz_program import generate, generate_loops, source_of
from releases import dotnet, parse_with_release
from run_programs import IGNORED_FILE, MODES, options_for

BATCH_SIZE = 25
TIMEOUT_SECONDS = 600
# Optimised .NET drops some bounds checks that must throw.
UNOPTIMISED = {"DOTNET_TieredCompilation": "0", "DOTNET_JITMinOpts": "1"}

Generator = Callable[[int], Statement]


def build(programs: list[Statement], folder: str) -> Path:
    source, assembly = Path(folder, "programs.cs"), Path(folder, "programs.dll")
    source.write_text(source_of(programs))
    drivers = [str(ROOT / "tests/fuzz" / name) for name in ("driver.cs", "async_driver.cs", "loop_driver.cs")]
    command = [str(CSC), str(assembly), str(source), *drivers, "-warn:0"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"a generated program does not compile:\n{result.stdout[:2000]}")
    return assembly


def execute(command: list[str], settings: dict[str, str]) -> subprocess.CompletedProcess[str]:
    environment = PROGRAM_ENVIRONMENT | settings
    try:
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "timed out")


def expected_output(assembly: Path) -> str:
    result = execute([dotnet(), str(assembly)], UNOPTIMISED)
    if result.returncode != 0:
        sys.exit(f"dotnet failed on a generated program:\n{result.stderr[:2000]}")
    return result.stdout


@dataclass(frozen=True)
class Subject:
    """corerun in one mode."""

    corerun: Path
    mode: str

    def run(self, assembly: Path, **settings: str) -> subprocess.CompletedProcess[str]:
        with options_for(self.mode, self.corerun, assembly) as options:
            return execute([str(self.corerun), *options, "--stats", str(assembly)], settings)

    def agrees(self, assembly: Path, expected: str, **settings: str) -> bool:
        result = self.run(assembly, **settings)
        is_sound = "tier-1 failures: 0\n" in result.stderr and IGNORED_FILE not in result.stderr
        return result.returncode == 0 and result.stdout == expected and is_sound

    def fails_on(self, programs: list[Statement]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            assembly = build(programs, folder)
            return not self.agrees(assembly, expected_output(assembly))


def first_to_differ(write: Generator, seeds: range, subjects: list[Subject]) -> Subject | None:
    with tempfile.TemporaryDirectory() as folder:
        assembly = build([write(seed) for seed in seeds], folder)
        expected = expected_output(assembly)
        return next((subject for subject in subjects if not subject.agrees(assembly, expected)), None)


def blocks_in(statement: Statement) -> Iterator[list[Statement]]:
    """Outer blocks come first, and what the caller deletes from one is not visited."""
    for part in statement.parts:
        if isinstance(part, list):
            yield part
            for inner in part:
                yield from blocks_in(inner)


def delete_needless(block: list[Statement], programs: list[Statement], subject: Subject) -> None:
    """Deletes halves of the block, then quarters and so on, wherever the programs still fail without them."""
    size = len(block)
    while size > 0:
        for start in reversed(range(0, len(block), size)):
            deleted = block[start : start + size]
            del block[start : start + size]
            if not subject.fails_on(programs):
                block[start:start] = deleted
        size //= 2


def shrink(programs: list[Statement], subject: Subject) -> None:
    for block in blocks_in(Statement([programs])):
        delete_needless(block, programs, subject)


def blame_method(assembly: Path, expected: str, subject: Subject) -> str:
    """Halves the number of compilations that tier 1 may make."""
    good, bad = 0, 1 << 14
    if not subject.agrees(assembly, expected, HUNCH_TIER1_LIMIT="0"):
        return "none: it fails without tier 1"
    while bad - good > 1:
        middle = (good + bad) // 2
        agrees = subject.agrees(assembly, expected, HUNCH_TIER1_LIMIT=str(middle))
        good, bad = (middle, bad) if agrees else (good, middle)
    named = re.search("last in tier 1: (.*)", subject.run(assembly, HUNCH_TIER1_LIMIT=str(bad)).stderr)
    return named[1] if named else "unknown"


def blame_passes(assembly: Path, expected: str, subject: Subject) -> list[str]:
    names = re.findall(r"HUNCH_RUN_PASS\(runner, (\w+)\)", "".join(map(Path.read_text, ROOT.glob("jit/**/*.cpp"))))
    return [name for name in sorted(set(names)) if subject.agrees(assembly, expected, HUNCH_SKIP_PASSES=name)]


def investigate(write: Generator, seeds: range, subject: Subject) -> None:
    programs = [write(seed) for seed in seeds]
    shrink(programs, subject)
    folder = ROOT / "build/fuzz" / str(seeds.start)
    folder.mkdir(parents=True, exist_ok=True)
    assembly = build(programs, str(folder))
    expected = expected_output(assembly)
    print(f"  shrunk: {assembly.with_suffix('.cs')}", flush=True)
    print(f"  method: {blame_method(assembly, expected, subject)}", flush=True)
    print(f"  right without any one of: {', '.join(blame_passes(assembly, expected, subject)) or 'no pass'}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("-m", "--mode", action="append", choices=MODES, help="only this mode; may be repeated")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--loops", action="store_true", help="programs of nothing but loops for the vectoriser")
    arguments = parse_with_release(parser)
    write = generate_loops if arguments.loops else generate
    subjects = [Subject(arguments.corerun.resolve(), mode) for mode in arguments.mode or MODES]
    seeds = range(arguments.first, arguments.first + arguments.count)
    batches = [seeds[start : start + BATCH_SIZE] for start in range(0, len(seeds), BATCH_SIZE)]

    with ThreadPoolExecutor(CORES) as pool:
        for batch, subject in zip(
            batches, pool.map(lambda batch: first_to_differ(write, batch, subjects), batches), strict=True
        ):
            if subject:
                pool.shutdown(cancel_futures=True)
                print(f"FAIL seeds {batch.start} to {batch[-1]} [{subject.mode}]", flush=True)
                investigate(write, batch, subject)
                return 1
            if sys.stderr.isatty():
                print(f"{batch.stop - seeds.start} of {len(seeds)}", end="\r", file=sys.stderr)
    print(f"generated programs: {len(seeds)} agree with dotnet in {len(subjects)} modes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
