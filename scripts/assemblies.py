#!/usr/bin/env python3
"""Compiles each C# or IL file to an assembly under build/, unless it is up to date, and prints its path."""

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from releases import ROOT as ROOT
from releases import SDK_RELEASE, parse_with_release, release

CORES = len(os.sched_getaffinity(0))
CSC = ROOT / "scripts/csc"
ILASM = ROOT / "scripts/ilasm"

# No script touches the user's code cache. One that wants a cache names its own.
os.environ["HUNCH_CACHE"] = "off"
os.environ.pop("HUNCH_CACHE_LIMIT", None)

# The recorded outputs and the checksums hold for the invariant culture. A method that tier 1 gives up on ends the run.
MEASURED_ENVIRONMENT = {**os.environ, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "HUNCH_REQUIRE_TIER1": "1"}
PROGRAM_ENVIRONMENT = MEASURED_ENVIRONMENT | {"HUNCH_CHECKED": "1"}


class CompileError(Exception):
    """The compiler's messages about a file that it rejected."""


def is_ours(source: Path) -> bool:
    return any(source.is_relative_to(ROOT / folder) for folder in ("tests", "bench", "examples"))


def assembly_path(source: Path) -> Path:
    if is_ours(source):
        relative = source.relative_to(ROOT)
    else:
        relative = Path("other", hashlib.sha256(bytes(source.parent)).hexdigest()[:16], source.name)
    folder = "assemblies" if release() == SDK_RELEASE else f"assemblies{release()}"
    return (ROOT / "build" / folder / relative).with_suffix(".dll")


def compiler_inputs(source: Path) -> list[Path]:
    if source.is_relative_to(ROOT / "bench"):
        return [source, ROOT / "bench/harness.cs"]
    if source.parent == ROOT / "tests/programs/async" and source.suffix == ".cs":
        return [source, ROOT / "tests/programs/async_harness.cs"]
    return [source] if is_ours(source) or source.suffix == ".il" else [source, ROOT / "scripts/implicit_usings.cs"]


def compile_source(source: Path, edit: Path | None = None) -> Path:
    """`edit` is a C# file to put first, in another build of the same name."""
    if not source.is_file():
        raise CompileError(f"{source}: no such file")
    assembly = assembly_path(source)
    inputs = compiler_inputs(source)
    if edit:
        assembly, inputs = assembly.parent / edit.stem / assembly.name, [edit, *inputs]
    compiler = ILASM if source.suffix == ".il" else CSC
    fingerprint = hashlib.sha256(b"".join(path.read_bytes() for path in [*inputs, compiler])).hexdigest()
    stamp = assembly.with_suffix(".sha256")
    if assembly.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return assembly

    stamp.unlink(missing_ok=True)
    # The C# compiler splits a bare path at commas, even after the shell has kept it whole.
    command = [str(compiler), str(assembly), *(f'"{path}"' if compiler == CSC else str(path) for path in inputs)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise CompileError((result.stdout + result.stderr).strip())
    stamp.write_text(fingerprint)
    return assembly


def with_other_version_id(assembly: Path) -> bytes:
    """The assembly's contents with another MVID, which is the least that an edit changes."""
    contents = bytearray(assembly.read_bytes())
    metadata = contents.index(b"BSJB\x01\x00\x01\x00")
    header = contents.index(b"#GUID\0", metadata) - 8
    contents[metadata + int.from_bytes(contents[header : header + 4], "little")] ^= 1
    return bytes(contents)


def compile_all(sources: Sequence[Path]) -> list[Path]:
    """Returns the assemblies in the order of their sources. Exits with the compiler's messages if one fails."""
    try:
        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(compile_source, (source.resolve() for source in sources)))
    except CompileError as error:
        sys.exit(str(error))


def name_of(source: Path) -> str:
    """A program's or a workload's name, such as dispatch/null_receivers."""
    return f"{source.parent.name}/{source.stem}"


def matching(sources: Sequence[Path], filters: Sequence[str]) -> list[Path]:
    """The sources whose name contains one of the filters, or all of them if there is no filter."""
    return [source for source in sources if not filters or any(text in name_of(source) for text in filters)]


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    command_line.add_argument("files", nargs="*", type=Path, metavar="FILE")
    for compiled in compile_all(parse_with_release(command_line).files):
        print(compiled)
