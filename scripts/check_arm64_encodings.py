#!/usr/bin/env python3
"""Checks the arm64 encodings that corerun emits against GNU binutils.

`--disasm` gives each instruction as the text that we asked asmjit for, beside the bytes that it made. GNU as assembles
that text, and objdump must read the same instruction from both encodings. The programs below, with and without LSE
atomics, must between them use every instruction that jit/arm64 asks asmjit for.

The back end encodes the instructions of mnemonics.h itself. objdump must read each of those rows, and each such
instruction that the programs use, as the mnemonic that it is meant to be.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from assemblies import PROGRAM_ENVIRONMENT, ROOT, compile_all

RUNS = [
    ("max", "--tier=0", "il_arithmetic"),
    ("max", "--tier=0", "il_rare_opcodes"),
    ("max", "--tier=1", "long_reaches"),
    ("max", "--stress=tiering", "vectors"),
    ("max", "--stress=tiering", "vector_loops"),
    ("max", "--stress=tiering", "native_calls"),
    ("cortex-a72", "--tier=0", "long_reaches"),
]
LISTED = re.compile(r"^  ([a-z].*?) +; ([0-9A-F.]{8})$", re.MULTILINE)
OWN = re.compile(r"^  \.inst (0x\w+) ; (\w+)$", re.MULTILINE)
ROW = re.compile(r"V\(([a-z0-9]+)\w*, (0x\w+), (\w+), \d\)")
# For each Sizing, the bits of a few sizes, of which an instruction has at least one.
SIZES = {"Fixed": [0], "Lanes": [0, 1 << 22, 2 << 22, 3 << 22], "Floats": [0], "Shift": [9 << 16], "Element": [1 << 16]}
CONDITIONS = ["al", "nv", "eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
BARRIERS = {"9": "ishld", "0xB": "ish"}
NOT_INSTRUCTIONS = {"align", "bind", "code", "embed", "emit", "logger", "offset"}
ONLY_IN_STUBS = {"mrs"}  # No listing shows those.


def in_gnu_syntax(text: str) -> str:
    mnemonic, _, operands = text.partition(" ")
    if mnemonic in ("cset", "csel"):
        registers, _, code = operands.rpartition(" ")
        return f"{mnemonic} {registers} {CONDITIONS[int(code, 0)]}"
    if mnemonic == "dmb":
        return f"dmb {BARRIERS[operands]}"
    if mnemonic == "tbl":
        return re.sub(r", (\S+),", r", {\1},", text)
    if mnemonic == "stlxr":
        return "stlxr w" + operands[1:]  # asmjit takes the status register as wide as the value.
    # asmjit lists a shift as a bare amount, so the back end shifts an operand only to the left.
    text = re.sub(r"^(mov[zkn] \w+, \w+|add \w+, \w+, \w+), (\w+)$", r"\1, lsl \2", text)
    text = re.sub(r"(x\d+) (lsl \d)\]", r"\1, \2]", text)
    return re.sub(r"\bL\d+$|\[L\d+\]$", ".", text)


def disassemble(lines: list[str], *options: str) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        binary = Path(directory) / "code.o"
        source = "\n".join(lines) + "\n"
        subprocess.run(["aarch64-linux-gnu-as", "-march=armv8.1-a", "-o", binary], input=source, text=True, check=True)
        command = ["aarch64-linux-gnu-objdump", "-dz", "--no-show-raw-insn", *options, str(binary)]
        dump = subprocess.check_output(command, text=True)
    # A branch's distance is filled in after it is listed, so targets are left out.
    return [re.sub(r"\w+ <.*|\s*//.*", "", text) for text in re.findall(r"^ *[0-9a-f]+:\t(.*)", dump, re.MULTILINE)]


def collect_listings(corerun: str) -> str:
    listings = ""
    assemblies = compile_all([ROOT / f"tests/programs/language/{name}.cs" for _, _, name in RUNS])
    for (cpu, option, _), assembly in zip(RUNS, assemblies, strict=True):
        command = [corerun, option, "--disasm=*", str(assembly)]
        result = subprocess.run(
            command, env={**PROGRAM_ENVIRONMENT, "QEMU_CPU": cpu}, capture_output=True, text=True, check=True
        )
        listings += result.stderr
    return listings


def check_own_encodings(listings: str) -> list[str]:
    """Each case is a mnemonic, and words of which one must be that."""
    cases = [(name, [int(word, 16)]) for word, name in set(OWN.findall(listings))]
    for name, word, sizing in ROW.findall((ROOT / "jit/arm64/mnemonics.h").read_text()):
        cases.append((name, [int(word, 16) | size | q for size in SIZES[sizing] for q in (0, 1 << 30)]))
    texts = iter(disassemble([f".inst {word}" for _, words in cases for word in words], "-Mno-aliases"))
    problems = []
    for name, words in cases:
        read = [next(texts).split()[0] for _ in words]
        # A suffix stands for the upper half, or for the size of what a checksum takes in.
        pattern = f"{name[:-1]}[bhwx]" if name.startswith("crc") else "hint" if name == "yield" else f"{name}2?"
        if not any(re.fullmatch(pattern, mnemonic) for mnemonic in read):
            problems.append(f"'{name}' is encoded as '{read[0]}' ({words[0]:#x})")
    return problems


def named_mnemonics() -> set[str]:
    source = "".join(path.read_text() for path in (ROOT / "jit/arm64").glob("*.cpp"))
    names = re.findall(r"\bas_?\.([a-z]+)(?:_[a-z]*)?\(", source) + re.findall(r"Inst::kId([A-Za-z]+)", source)
    return {name.lower() for name in names} - NOT_INSTRUCTIONS - ONLY_IN_STUBS


def main() -> int:
    listings = collect_listings(sys.argv[1])
    encodings = {in_gnu_syntax(text): code for text, code in LISTED.findall(listings)}
    meant = disassemble(list(encodings))
    made = disassemble([f".inst 0x{bytes.fromhex(code)[::-1].hex()}" for code in encodings.values()])
    problems = [
        f"'{text}' is encoded as '{actual}'"
        for text, wanted, actual in zip(encodings, meant, made, strict=True)
        if wanted != actual
    ]
    problems += check_own_encodings(listings)
    used = {re.split(r"[ .]", text)[0] for text in encodings}
    problems += [f"no program uses '{name}'" for name in sorted(named_mnemonics() - used)]
    print("\n".join(problems[:40]) or f"{len(encodings)} instructions of {len(used)} mnemonics are encoded rightly")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
