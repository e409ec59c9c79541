#!/usr/bin/env python3
"""Runs clang-tidy over the given C++ files, many to a translation unit.

Alone, a file takes seconds, nearly all of them in the standard headers; in a batch it shares that cost. Two files
whose private names clash do not compile together, so a file with compile errors is checked again in a smaller batch.
"""

import json
import math
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from assemblies import CORES, ROOT

BATCH_SIZE = 48
SMALLEST_BATCH_SIZE = 12
DIAGNOSTIC_START = re.compile(r"^(?=\S.*: (?:error|warning): )", re.MULTILINE)


@dataclass(frozen=True)
class Batch:
    flags: tuple[str, ...]
    files: list[str]


def make_batches(files: set[str]) -> list[Batch]:
    """The targets' flags do not conflict, so all of them together serve every file."""
    entries = json.loads((ROOT / "build/compile_commands.json").read_text())
    unbuilt = files.difference(entry["file"] for entry in entries)
    # Another architecture's part of base/ needs that architecture's system headers.
    foreign = {file for file in unbuilt if Path(file).parent.parent == ROOT / "base"}
    if unbuilt != foreign:
        sys.exit(f"no target builds {', '.join(sorted(unbuilt - foreign))}")
    files = files - foreign
    if not files:
        return []
    words = {word for entry in entries for word in shlex.split(entry["command"])}
    flags = tuple(sorted(word for word in words if word.startswith(("-D", "-I", "-std="))))
    # Neighbours share the most headers. The batches are equal, and as many as keep every core busy.
    count = math.ceil(len(files) / BATCH_SIZE / CORES) * CORES
    size = max(math.ceil(len(files) / count), SMALLEST_BATCH_SIZE)
    ordered = sorted(files)
    return [Batch(flags, ordered[start : start + size]) for start in range(0, len(ordered), size)]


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
    # A clash in a template's arguments shows in a standard header too.
    again = sorted(broken.intersection(batch.files))
    if 0 < len(again) < len(batch.files):
        sound = [text for text in diagnostics if file_of(text) not in broken]
        return sound + check(Batch(batch.flags, again))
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
