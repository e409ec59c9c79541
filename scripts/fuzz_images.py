#!/usr/bin/env python3
"""Feeds damaged assemblies to the loader and the JIT under libFuzzer. A finding is kept, and the run goes on."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from assemblies import ROOT, compile_all

BUILD = ROOT / "build-fuzz"
# A seed takes milliseconds and a few megabytes, and an input is never much larger than a seed.
LIMITS = ["-timeout=20", "-rss_limit_mb=2048", "-max_len=16384"]
# With a compiler's wealth of paths, libFuzzer's usual bookkeeping would take most of the time.
SCHEDULE = ["-entropic=0", "-use_counters=0", "-mutate_depth=10"]
ENVIRONMENT = {
    **os.environ,
    "CORE_ROOT": str(ROOT / "build/framework"),
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:malloc_context_size=2:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def fuzz(seconds: int) -> int:
    corpus, findings = BUILD / "corpus", BUILD / "findings"
    corpus.mkdir(exist_ok=True)
    findings.mkdir(exist_ok=True)
    for seed in compile_all(sorted((ROOT / "tests/fuzz/images/seeds").glob("*.cs"))):
        shutil.copy(seed, corpus)
    command = [str(BUILD / "fuzz_images"), *LIMITS, f"-max_total_time={seconds}", f"-artifact_prefix={findings}/"]
    command += [*SCHEDULE, "-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", str(corpus)]
    result = subprocess.run(command, env=ENVIRONMENT, check=False)
    found = sorted(findings.iterdir())
    print(*found, f"{len(found)} findings. `./dev fuzz --images FILE` shows one.", sep="\n")
    return 1 if found else result.returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz --images", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="how long to run (default: %(default)s)")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="only try these findings again")
    options = parser.parse_args()
    if options.files:
        return subprocess.run([BUILD / "fuzz_images", *LIMITS, *options.files], env=ENVIRONMENT, check=False).returncode
    return fuzz(options.seconds)


if __name__ == "__main__":
    sys.exit(main())
