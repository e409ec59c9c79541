#!/usr/bin/env python3
"""Checks that each folder includes only those below it, and that jit/ sees vm/ only through its interface."""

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
    "vm/jit_interface",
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

INTERFACE = "vm/jit_interface"
# The optimiser knows classes only as addresses, so that its tests need no VM.
OPTIMIZER = ("jit/policy", "jit/ir", "jit/analysis", "jit/passes", "jit/regalloc")
OPTIMIZER_INTERFACE = [f"{INTERFACE}/{name}.h" for name in ("assumptions", "classes", "layouts", "links")]
# The interface's own headers may not pass these on, however indirectly. With them go the heap and all live state.
HIDDEN_FROM_JIT = (
    "gc/heap.h",
    "vm/loader/load_context.h",
    "vm/loader/module.h",
    "vm/loader/world.h",
    "vm/objects/object.h",
    "vm/threads/thread.h",
)
# Members of the records that only jit_interface/assumptions.h may be asked about.
LIVE_STATE = re.compile(r"(->|\.)(initialization_state|static_address)\b")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def folder_of(file: str) -> str:
    return str(PurePosixPath(file).parent)


def objection(file: str, header: str, is_quoted: bool = True) -> str | None:
    """Why `file` may not include `header`.

    >>> objection("vm/objects/boxing.cpp", "vm/types/type.h")
    >>> objection("vm/types/type.cpp", "vm/objects/boxing.h")
    'vm/types/ may not include vm/objects/, which is above it'
    >>> objection("jit/ir/fold.cpp", "jit/passes/pipeline.h")
    'jit/ir/ may not include jit/passes/, which is above it'
    >>> objection("runtime/corelib/gc.cpp", "runtime/runtime.h")
    'runtime/corelib/ may not include runtime/, which is above it'
    >>> objection("jit/import/import.cpp", "vm/types/type.h")
    'jit/ sees vm/ only through vm/jit_interface/'
    >>> objection("jit/passes/peel_loops.cpp", "vm/jit_interface/records.h")
    'jit/passes/ must work with no VM'
    """
    folder, target = folder_of(file), folder_of(header)
    if header.startswith("asmjit/") and not file.startswith(ISA_FOLDERS):
        return f"only {' and '.join(ISA_FOLDERS)} may include asmjit"
    if folder not in HEIGHTS:
        return f"{folder}/ needs a place in FLOORS"
    if target not in HEIGHTS:
        return "name a header by its path from the root" if is_quoted else None
    if HEIGHTS[target] > HEIGHTS[folder]:
        return f"{folder}/ may not include {target}/, which is above it"
    if file.startswith("jit/") and header.startswith("vm/") and not file.startswith(("jit/codegen/", *ISA_FOLDERS)):
        if target != INTERFACE:
            return f"jit/ sees vm/ only through {INTERFACE}/"
        if folder in OPTIMIZER and header not in OPTIMIZER_INTERFACE:
            return f"{folder}/ must work with no VM"
    return None


def headers_within(header: str, found: set[str]) -> set[str]:
    for quote, name in INCLUDE.findall((ROOT / header).read_text()):
        if quote == '"' and name not in found and (ROOT / name).exists():
            found.add(name)
            headers_within(name, found)
    return found


def violations() -> Iterator[str]:
    for path in sorted(path for layer in LAYERS for path in (ROOT / layer).rglob("*") if path.is_file()):
        file = str(path.relative_to(ROOT))
        for number, line in enumerate(path.read_text(errors="replace").splitlines(), start=1):
            include = INCLUDE.match(line)
            if include and (reason := objection(file, include[2], is_quoted=include[1] == '"')):
                yield f"{file}:{number}: {include[2]}: {reason}"
            if file.startswith("jit/") and LIVE_STATE.search(line):
                yield f"{file}:{number}: this may change, so ask {INTERFACE}/assumptions.h"
        if folder_of(file) == INTERFACE and path.suffix == ".h":
            for hidden in sorted(headers_within(file, set()).intersection(HIDDEN_FROM_JIT)):
                yield f"{file}: it shows {hidden} to jit/"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)
