#!/usr/bin/env python3
"""Runs the C# and IL programs of tests/programs on corerun, and compares their output and exit code with .NET's."""

import argparse
import difflib
import itertools
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from assemblies import (
    CORES,
    MEASURED_ENVIRONMENT,
    PROGRAM_ENVIRONMENT,
    ROOT,
    compile_all,
    compile_source,
    matching,
    name_of,
    with_other_version_id,
)
from releases import SDK_RELEASE, dotnet, parse_with_release, release

PROGRAMS = ROOT / "tests/programs"
MODES: dict[str, list[str]] = {
    "default": [],
    "tier0": ["--tier=0"],
    "tier1": ["--tier=1"],
    "tiering": ["--stress=tiering"],
    "guards": ["--stress=guards"],
    "invalidation": ["--stress=invalidation"],
    "gc": ["--stress=gc"],
    "gc+tiering": ["--stress=gc,tiering"],
    "image": [],
}
# Each of these starts with an empty code cache, and checks every run: see `runs_with_cache`.
CACHE_MODES: dict[str, list[str]] = {
    "cold": [],
    "warm": [],
    "warm+tiering": MODES["tiering"],
    "edited": [],
    "edited+tiering": MODES["tiering"],
}
# Checked mode does without the class library's image, so these do without checked mode, as a user does.
UNCHECKED_MODES = ("cold", "warm")
EDIT = PROGRAMS / "edit.cs"
USED_CACHE = re.compile(rb"^cache: [1-9]\d* methods supplied", re.MULTILINE)
IGNORED_FILE = "hunch: ignoring the "
USED_IMAGE = re.compile(rb"^image: \d+ methods, of which [1-9]\d* bound", re.MULTILINE)
EXCERPT_LINES = 6
EXCERPT_COLUMNS = 240
SLOW_SECONDS = 10


@dataclass(frozen=True)
class Run:
    source: Path
    mode: str
    command: list[str]
    cache: Path | None = None
    is_cache_warm: bool = False


def directive(source: Path, name: str, default: int) -> int:
    """The number in a line such as `// exit: 134`."""
    line = re.search(rf"^// {name}: (\d+)", source.read_text(encoding="utf-8"), re.MULTILINE)
    return int(line[1]) if line else default


def first_release(source: Path) -> int:
    return directive(source, "dotnet", SDK_RELEASE)


def runs_in(mode: str, source: Path) -> bool:
    """A program that counts collections, or relies on where they come, says `// heap stress: 0`."""
    return not mode.startswith("gc") or directive(source, "heap stress", 1) != 0


def find_programs(filters: list[str]) -> list[Path]:
    sources = matching(sorted([*PROGRAMS.glob("*/*.cs"), *PROGRAMS.glob("*/*.il")]), filters)
    return [source for source in sources if first_release(source) <= release()]


def record_path(source: Path, major: int) -> Path:
    return source.with_suffix(".out" if major == first_release(source) else f".net{major}.out")


def expected_output(source: Path, major: int) -> bytes:
    """A later release has a record of its own only if it prints something else than the one before."""
    record = record_path(source, major)
    return (
        record.read_bytes() if record.exists() or major == first_release(source) else expected_output(source, major - 1)
    )


def run_quietly(*command: str | Path) -> None:
    subprocess.run(command, env=PROGRAM_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def save_profile(corerun: Path, assembly: Path, profile: Path, *options: str) -> bool:
    """Returns whether there is one. A program that aborts saves none."""
    run_quietly(corerun, *options, f"--save-profile={profile}", assembly)
    return profile.exists()


@contextmanager
def options_for(mode: str, corerun: Path, assembly: Path) -> Iterator[list[str]]:
    """For an image, tiny thresholds give nearly every method guesses and side exits, of which many are wrong."""
    if mode != "image":
        yield MODES[mode]
        return
    with tempfile.TemporaryDirectory() as folder:
        profile, image = Path(folder, "profile"), Path(folder, "image")
        if not save_profile(corerun, assembly, profile, *MODES["tiering"]):
            yield []
            return
        run_quietly(corerun, *MODES["tiering"], f"--profile={profile}", f"--save-image={image}", assembly)
        yield [f"--profile={profile}", f"--image={image}", "--stats"]


def edited_build(source: Path, assembly: Path, folder: Path) -> Path:
    if source.suffix == ".cs":
        return compile_source(source, EDIT)
    (folder / assembly.name).write_bytes(with_other_version_id(assembly))
    return folder / assembly.name


def runs_with_cache(mode: str, corerun: Path, source: Path, assembly: Path, folder: Path) -> Iterator[Run]:
    """The first run has no --stats, so that it exits as a user's does. The third has code from two runs."""
    cache = folder / "cache"
    command = [str(corerun), *CACHE_MODES[mode], f"--cache={cache}"]
    if mode.startswith("edited"):
        run_quietly(*command, edited_build(source, assembly, folder))
    else:
        yield Run(source, mode, [*command, str(assembly)], cache)
    for _ in range({"cold": 0, "warm": 2}.get(mode, 1)):
        yield Run(source, mode, [*command, "--stats", str(assembly)], cache, is_cache_warm=True)


def environment_for(run: Run) -> dict[str, str]:
    """The programs in limits/ use up memory, so the compiler may rightly give up on them."""
    environment = MEASURED_ENVIRONMENT if run.mode in UNCHECKED_MODES else PROGRAM_ENVIRONMENT
    left_out = "HUNCH_REQUIRE_TIER1" if run.source.parent.name == "limits" else None
    return {name: value for name, value in environment.items() if name != left_out}


def expected_exit_code(source: Path) -> int:
    return directive(source, "exit", 0)


def exit_code_of(result: subprocess.CompletedProcess[bytes]) -> int:
    """A shell reports death by a signal as 128 plus its number, and the records are written that way."""
    return result.returncode if result.returncode >= 0 else 128 - result.returncode


def record(source: Path, assembly: Path, timeout: float) -> bool:
    """Saves what dotnet prints."""
    command = [dotnet(), str(assembly)]
    result = subprocess.run(
        command, env=MEASURED_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=False
    )
    if exit_code_of(result) != expected_exit_code(source):
        title = f"FAIL {name_of(source)}: exit code {exit_code_of(result)} on dotnet"
        print("\n".join([title, *excerpt(lines_of(result.stderr))]))
        return False
    if release() > first_release(source) and result.stdout == expected_output(source, release() - 1):
        record_path(source, release()).unlink(missing_ok=True)
    else:
        record_path(source, release()).write_bytes(result.stdout)
    return True


def excerpt(lines: list[str]) -> list[str]:
    shown = [f"  {line[:EXCERPT_COLUMNS]}" for line in lines[:EXCERPT_LINES]]
    return shown + ["  ..."] * (len(lines) > EXCERPT_LINES)


def lines_of(output: bytes) -> list[str]:
    return output.decode(errors="replace").splitlines()


def find_problems(run: Run, timeout: float) -> list[str]:
    """Describes how the run differs from the record, in a few lines. There are none if it matches."""
    try:
        result = subprocess.run(
            run.command,
            env=environment_for(run),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        return [f"timed out after {timeout:g} s and {len(lines_of(expired.stdout or b''))} lines of output"]

    problems = []
    exit_code = exit_code_of(result)
    if exit_code != expected_exit_code(run.source):
        cause = f" ({signal.strsignal(-result.returncode)})" if result.returncode < 0 else ""
        problems.append(f"exit code {exit_code}{cause}, expected {expected_exit_code(run.source)}")
    expected = expected_output(run.source, release())
    if result.stdout != expected:
        differences = list(difflib.unified_diff(lines_of(expected), lines_of(result.stdout), n=0, lineterm=""))[2:]
        missing = [line for line in differences if line.startswith("-")]
        extra = [line for line in differences if line.startswith("+")]
        problems += ["output differs (- expected, + actual):", *excerpt(missing[:2] + extra[:3])]
    if IGNORED_FILE.encode() in result.stderr:
        problems.append("a profile or an image was ignored")
    # A program that aborts saves no profile, and so has no image.
    if run.mode == "image" and result.returncode >= 0 and not USED_IMAGE.search(result.stderr):
        problems.append("no code was taken from an image")
    if run.cache and result.returncode >= 0 and not any(run.cache.glob("*/*.code")):
        problems.append("nothing was saved in the cache")
    if run.is_cache_warm and result.returncode >= 0 and not USED_CACHE.search(result.stderr):
        problems.append("no code was taken from the cache")
    if problems and result.stderr:
        problems += ["stderr:", *excerpt(lines_of(result.stderr))]
    return problems


def check(run: Run, timeout: float) -> bool:
    start = time.monotonic()
    problems = find_problems(run, timeout)
    seconds = time.monotonic() - start
    title = f"{name_of(run.source)} [{run.mode}]"
    if problems:
        print("\n  ".join([f"FAIL {title}", *problems]) + "\n", end="", flush=True)
    elif seconds > SLOW_SECONDS:
        print(f"slow {title}: {seconds:.0f} s\n", end="", flush=True)
    return not problems


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a program's group/name")
    parser.add_argument(
        "-m",
        "--mode",
        action="append",
        choices=[*MODES, *CACHE_MODES],
        help="may repeat (default: all that save nothing)",
    )
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("-t", "--timeout", type=float, default=120, help="seconds for each run (default: 120)")
    parser.add_argument("-j", "--jobs", type=int, default=CORES, help="runs at a time (default: one for each core)")
    parser.add_argument("--record", action="store_true", help="run dotnet instead, and save what it prints")
    return parse_with_release(parser)


def main() -> int:
    arguments = parse_arguments()
    sources = find_programs(arguments.filters)
    if not sources:
        sys.exit(f"no program matches {' '.join(arguments.filters)}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Some programs abort on purpose.
    if arguments.record:
        recorded = list(map(record, sources, compile_all(sources), itertools.repeat(arguments.timeout)))
        return 0 if all(recorded) else 1
    corerun = arguments.corerun.resolve()
    if not corerun.is_file():
        sys.exit(f"{corerun} does not exist: run ./dev build")

    assemblies = dict(zip(sources, compile_all(sources), strict=True))

    def check_in_mode(mode: str, source: Path) -> bool:
        assembly = assemblies[source]
        if mode in CACHE_MODES:
            with tempfile.TemporaryDirectory() as folder:
                runs = runs_with_cache(mode, corerun, source, assembly, Path(folder))
                return all(check(run, arguments.timeout) for run in runs)
        with options_for(mode, corerun, assembly) as options:
            return check(Run(source, mode, [str(corerun), *options, str(assembly)]), arguments.timeout)

    all_passed = True
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for mode in arguments.mode or [mode for mode in MODES if mode != "image"]:
            start = time.monotonic()
            chosen = [source for source in sources if runs_in(mode, source)]
            passed = sum(pool.map(check_in_mode, itertools.repeat(mode), chosen))
            print(f"{mode}: {passed} of {len(chosen)} passed in {time.monotonic() - start:.1f} s", flush=True)
            all_passed &= passed == len(chosen)
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())
