#!/usr/bin/env python3
"""Checks that each folder includes only the folders below it, and that only the ISA folders include asmjit."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["base", "gc", "vm", "jit", "runtime", "pack"]  # Lowest first.
ISA_FOLDERS = ("jit/x64/", "jit/arm64/")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def objection(file: str, header: str, is_quoted: bool) -> str | None:
    layer, target = file.partition("/")[0], header.partition("/")[0]
    if target == "asmjit" and not file.startswith(ISA_FOLDERS):
        return f"only {' and '.join(ISA_FOLDERS)} may include asmjit"
    if target in LAYERS and LAYERS.index(target) > LAYERS.index(layer):
        return f"{layer}/ may not include {target}/, which is above it"
    if is_quoted and (target not in LAYERS or ".." in header):
        return "name a header by its path from the root, which starts with a layer"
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
