#!/usr/bin/env python3
"""Checks that each folder includes only those below it, and that jit/ sees vm/ only through its interface.

Also checks that only an architecture's own folders test for it, and that no two files define one type.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent

# Each has a folder in base/ and one in jit/. Only those may use the macros and built-ins that its compilers alone have.
ARCHITECTURES = {
    "x64": r"__x86_64|__amd64|__SSE|__AVX|__builtin_ia32_|__builtin_cpu_",
    "arm64": r"__aarch64__|__ARM_",
}

# Every folder of the product, lowest first. docs/architecture.md says what each is for. Two folders on one floor may
# include each other.
FLOORS = [
    "base",
    *(f"base/{name}" for name in ARCHITECTURES),
    "gc",
    "gc/work",
    "gc/spaces",
    "gc/phases",
    "gc/control",
    "vm",
    "vm/contract vm/contract/net10 vm/contract/net11",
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
    "jit/async",
    "jit/import",
    "jit/inline",
    "jit/exits",
    *(f"jit/{name}" for name in ARCHITECTURES),
    "jit",
    "runtime/options",
    "runtime/cache_folder",
    "runtime/hosting",
    "runtime/events",
    "runtime/natives",
    "runtime/reflection",
    "runtime/program",
    "runtime/corelib runtime/corelib/net10 runtime/corelib/net11",
    "runtime/diagnostics",
    "runtime/symbols",
    "runtime/inspection",
    "runtime/debugger",
    "runtime/names",
    "runtime/profiles",
    "runtime/image",
    "runtime/cache",
    "runtime/tiering",
    "runtime",
    "runtime/corerun",
    "runtime/include",
    "runtime/api",
    "runtime/exec",
    "pack/rewrite",
    "pack/trim",
    "pack",
    "pack/tool",
    "pack/launcher",
]
HEIGHTS = {folder: height for height, floor in enumerate(FLOORS) for folder in floor.split()}
LAYERS = [folder for folder in HEIGHTS if "/" not in folder]
BACK_ENDS = [f"jit/{name}" for name in ARCHITECTURES]
OTHER_SOURCES = ["bench", "examples", "tests"]

INTERFACE = "vm/jit_interface"
# The optimiser knows classes only as addresses, so that its tests need no VM.
OPTIMIZER = ("jit/policy", "jit/ir", "jit/analysis", "jit/passes", "jit/regalloc")
OPTIMIZER_INTERFACE = [
    f"{INTERFACE}/{name}.h" for name in ("assumptions", "classes", "layouts", "links", "static_bytes")
]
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
    >>> objection("jit/x64/selector.cpp", "vm/jit_interface/layouts.h")
    'jit/x64/ must know nothing of the VM'
    >>> objection("jit/compiler.cpp", "jit/x64/registers.h")
    'jit/x64/ is not built for every architecture'
    >>> objection("jit/codegen/stubs.cpp", "asmjit/x86.h", is_quoted=False)
    "only an architecture's folder may name asmjit's instructions"
    """
    folder, target = folder_of(file), folder_of(header)
    is_common_part = (folder, header) == ("jit/codegen", "asmjit/core.h")
    if header.startswith("asmjit/") and folder not in BACK_ENDS and not is_common_part:
        return "only an architecture's folder may name asmjit's instructions"
    if folder not in HEIGHTS:
        return f"{folder}/ needs a place in FLOORS"
    if target not in HEIGHTS:
        return "name a header by its path from the root" if is_quoted else None
    if HEIGHTS[target] > HEIGHTS[folder]:
        return f"{folder}/ may not include {target}/, which is above it"
    if target in BACK_ENDS and target != folder:
        return f"{target}/ is not built for every architecture"
    if folder in BACK_ENDS and header.startswith(("gc/", "vm/")):
        return f"{folder}/ must know nothing of the VM"
    if file.startswith("jit/") and header.startswith("vm/"):
        if target != INTERFACE:
            return f"jit/ sees vm/ only through {INTERFACE}/"
        if folder in OPTIMIZER and header not in OPTIMIZER_INTERFACE:
            return f"{folder}/ must work with no VM"
    return None


def foreign_architecture(file: str, line: str) -> str | None:
    """The architecture that `line` depends on, unless `file` is in one of its folders.

    >>> foreign_architecture("vm/types/field_layout.cpp", "#ifdef __aarch64__")
    'arm64'
    >>> foreign_architecture("base/arm64/architecture.cpp", "#if defined(__x86_64__)")
    'x64'
    >>> foreign_architecture("base/x64/architecture.cpp", "__builtin_ia32_pause();")
    """
    for name, pattern in ARCHITECTURES.items():
        if re.search(pattern, line) and folder_of(file) not in (f"base/{name}", f"jit/{name}"):
            return name
    return None


def misplaced_architectures() -> Iterator[str]:
    for path in sorted(path for top in LAYERS + OTHER_SOURCES for path in (ROOT / top).rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h"):
            continue
        file = str(path.relative_to(ROOT))
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if "__" in line and (name := foreign_architecture(file, line)):
                yield f"{file}:{number}: only base/{name}/ and jit/{name}/ may depend on {name}"


def types_defined(text: str) -> Iterator[str]:
    """The types in `text` that other files' code may name. The linker would mix up two of one name, and say nothing.

    >>> list(types_defined("namespace a {\\nstruct B;\\nnamespace {\\nclass C {\\n}  // namespace\\nclass D {"))
    ['a::D']
    """
    scopes: list[str] = []
    for line in text.splitlines():
        if opening := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            scopes.append(opening[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (definition := re.match(r"(?:struct|class|enum class|enum|union) (\w+) [^;]*\{", line)) and all(scopes):
            yield "::".join([*scopes, definition[1]])


def types_defined_twice() -> Iterator[str]:
    homes: dict[str, Path] = {}
    for path in sorted(path for layer in LAYERS for path in (ROOT / layer).rglob("*") if path.suffix in (".cpp", ".h")):
        for name in types_defined(path.read_text()):
            if homes.setdefault(name, path) != path:
                yield f"{path.relative_to(ROOT)}: {name} is also defined in {homes[name].relative_to(ROOT)}"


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
    sys.exit("\n".join([*violations(), *misplaced_architectures(), *types_defined_twice()]) or None)
