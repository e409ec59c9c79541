#!/usr/bin/env python3
"""Checks that each folder includes only the folders below it, and that only the ISA folders include asmjit."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent

# Every folder of the product, lowest first. docs/architecture.md says what each is for. Two folders on one floor may
# include each other.
FLOORS = [
    "base",
    "gc",
    "vm",
    "vm/metadata",
    "vm/threads",
    "vm/loader vm/types",
    "vm/validation",
    "vm/objects",
    "vm/dispatch",
    "vm/code",
    "vm/frames",
    "vm/unloading",
    "vm/profile",
    "vm/execution",
    "vm/exceptions",
    "vm/managed_threads",
    "vm/services",
    "vm/interop",
    "vm/helpers",
    "jit/policy",
    "jit/ir",
    "jit/analysis",
    "jit/passes",
    "jit/regalloc",
    "jit/codegen",
    "jit/values",
    "jit/intrinsics",
    "jit/marshal",
    "jit/import",
    "jit/inline",
    "jit/exits",
    "jit/arm64",
    "jit/x64",
    "jit",
    "runtime/options",
    "runtime/hosting",
    "runtime/natives",
    "runtime/reflection",
    "runtime/program",
    "runtime/corelib",
    "runtime/names",
    "runtime/profiles",
    "runtime/image",
    "runtime/tiering",
    "runtime",
    "runtime/corerun",
    "runtime/include",
    "runtime/api",
    "pack/rewrite",
    "pack/trim",
    "pack",
    "pack/tool",
    "pack/launcher",
]
HEIGHTS = {folder: height for height, floor in enumerate(FLOORS) for folder in floor.split()}
LAYERS = [folder for folder in HEIGHTS if "/" not in folder]
ISA_FOLDERS = ("jit/x64/", "jit/arm64/")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def folder_of(file: str) -> str:
    return str(PurePosixPath(file).parent)


def objection(file: str, header: str, is_quoted: bool) -> str | None:
    folder, target = folder_of(file), folder_of(header)
    if header.startswith("asmjit/") and not file.startswith(ISA_FOLDERS):
        return f"only {' and '.join(ISA_FOLDERS)} may include asmjit"
    if folder not in HEIGHTS:
        return f"{folder}/ needs a place in FLOORS"
    if target not in HEIGHTS:
        return "name a header by its path from the root" if is_quoted else None
    if HEIGHTS[target] > HEIGHTS[folder]:
        return f"{folder}/ may not include {target}/, which is above it"
    return None


def violations() -> Iterator[str]:
    for path in sorted(path for layer in LAYERS for path in (ROOT / layer).rglob("*") if path.is_file()):
        file = str(path.relative_to(ROOT))
        for number, line in enumerate(path.read_text(errors="replace").splitlines(), start=1):
            include = INCLUDE.match(line)
            if include and (reason := objection(file, include[2], is_quoted=include[1] == '"')):
                yield f"{file}:{number}: {include[2]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)
