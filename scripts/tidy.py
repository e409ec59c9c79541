#!/usr/bin/env python3
"""Runs clang-tidy over the given C++ files, many to a translation unit.

Alone, a file takes seconds, nearly all of them in the standard headers; in a batch it shares that cost. Two files
whose private names clash do not compile together, so a file with compile errors is checked again in a smaller batch.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from assemblies import CORES, ROOT

BATCH_SIZE = 24
DIAGNOSTIC_START = re.compile(r"^(?=\S.*: (?:error|warning): )", re.MULTILINE)


@dataclass(frozen=True)
class Batch:
    flags: tuple[str, ...]
    files: list[str]


def make_batches(files: set[str]) -> list[Batch]:
    groups = defaultdict(list)
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        if entry["file"] in files:
            flags = tuple(word for word in shlex.split(entry["command"]) if word.startswith(("-D", "-I", "-std=")))
            groups[flags].append(entry["file"])
    if unbuilt := files.difference(*groups.values()):
        sys.exit(f"no target builds {', '.join(sorted(unbuilt))}")
    batches = [
        Batch(flags, sorted(group)[start : start + BATCH_SIZE])
        for flags, group in groups.items()
        for start in range(0, len(group), BATCH_SIZE)
    ]
    return sorted(batches, key=lambda batch: -len(batch.files))


def run_clang_tidy(batch: Batch) -> list[str]:
    """Returns each diagnostic, with its notes."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"\n' for file in batch.files)
        unit.flush()
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit.name]
        command += ["--", *batch.flags, "-ferror-limit=0", "-w"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    diagnostics = [text for text in DIAGNOSTIC_START.split(result.stdout) if text.strip()]
    return diagnostics if diagnostics or result.returncode == 0 else [result.stderr]


def file_of(diagnostic: str) -> str:
    return diagnostic.partition(":")[0]


def check(batch: Batch) -> list[str]:
    diagnostics = run_clang_tidy(batch)
    broken = {file_of(text) for text in diagnostics if "[clang-diagnostic-" in text}
    if not broken or len(batch.files) == 1:
        return diagnostics
    if broken < set(batch.files):
        sound = [text for text in diagnostics if file_of(text) not in broken]
        return sound + check(Batch(batch.flags, sorted(broken)))
    half = len(batch.files) // 2
    return check(Batch(batch.flags, batch.files[:half])) + check(Batch(batch.flags, batch.files[half:]))


def main() -> int:
    batches = make_batches({str(Path(argument).resolve()) for argument in sys.argv[1:]})
    with ThreadPoolExecutor(CORES) as pool:
        # A header's findings come once from every batch that includes it.
        findings = sorted({finding for findings in pool.map(check, batches) for finding in findings})
    print("".join(findings), end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
