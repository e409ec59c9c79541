"""Writes a C library and a C# program that call each other with random signatures, for check_abi.py.

Every scalar in every argument and result has a value chosen here, and whichever side receives it compares it with
that. So the C compiler is the oracle for the platform's convention.
"""

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scalar:
    c: str
    sharp: str
    size: int
    is_float: bool = False

    @property
    def alignment(self) -> int:
        return self.size


@dataclass(frozen=True)
class Leaf:
    """One scalar inside a value, as each language reaches it."""

    c: str
    sharp: str
    scalar: Scalar


@dataclass
class Struct:
    c: str
    sharp: str
    size: int
    alignment: int
    leaves: list[Leaf] = field(default_factory=list)
    is_blittable: bool = True


Type = Scalar | Struct

SMALL = [Scalar("int8_t", "sbyte", 1), Scalar("uint8_t", "byte", 1), Scalar("int16_t", "short", 2)]
SMALL += [Scalar("uint16_t", "ushort", 2)]
INT, LONG = Scalar("int32_t", "int", 4), Scalar("int64_t", "long", 8)
FLOAT, DOUBLE = Scalar("float", "float", 4, True), Scalar("double", "double", 8, True)
BOOL = Scalar("int32_t", "bool", 4)
MIXES = [[FLOAT], [DOUBLE], [FLOAT, DOUBLE], [FLOAT, INT], [LONG, DOUBLE], [*SMALL, INT, LONG, FLOAT, DOUBLE]]

# Too large for registers on either processor, and aligned beyond a word.
ALIGNED = Struct("Aligned", "Aligned", 32, 16, [Leaf(".a", ".a", LONG)])
NARROW_VECTOR = Struct("Narrow", "Narrow", 8, 8, [Leaf(".v[1]", ".High", FLOAT)])

C_PRELUDE = """\
#include <stdarg.h>
#include <stdint.h>
typedef struct { int64_t a; float __attribute__((vector_size(16))) v; } Aligned;
typedef struct { float __attribute__((vector_size(8))) v; } Narrow;
typedef struct { int64_t a, b, c, d, e; } Five;
typedef struct { int64_t a; float __attribute__((vector_size(32))) v; } Broad;
typedef struct { double a; float __attribute__((vector_size(8))) v; } Mixed;
double sum_vectors(Five five, Broad broad, Mixed mixed) { return five.e + broad.a + broad.v[1] + mixed.a + mixed.v[1]; }
static int faults;
int take_faults(void) { int taken = faults; faults = 0; return taken; }
static volatile int64_t general = 3;
static volatile double real = 5;
// Neither convention defines the bits above a small integer, except those of an argument up to 32 on x64.
#define DIRTY(value, bits) ((int64_t)(((uint64_t)(value) & ((1ULL << bits) - 1)) | 0xA5A5A5A5A5A5A5A5 << bits))
"""

SHARP_PRELUDE = """\
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
struct Aligned { public long a; public Vector128<float> v; }
record struct Five(long A, long B, long C, long D, long E);
record struct Broad(long A, Vector256<float> V);
record struct Mixed(double A, Vector64<float> V);
struct Wide { public Vector128<float> v; }
struct Narrow { Vector64<float> v; public float High { get => v[1]; set => v = v.WithElement(1, value); } }
static unsafe partial class Program {
  static int faults;
  static readonly nint library = NativeLibrary.Load(AppContext.BaseDirectory + "libabi.so");
  [DllImport("abi")] static extern int take_faults();
  [DllImport("abi", EntryPoint = "take_faults")] static extern int TakeVector(Wide wide);
  [DllImport("abi")] static extern double sum_vectors(Five five, Broad broad, Mixed mixed);
  static void CheckVectors() {
    double sum = sum_vectors(new(0, 0, 0, 0, 1), new(2, Vector256.Create(4f)), new(8, Vector64.Create(16f)));
    if (sum != 31) Console.WriteLine($"structs with vectors sum to {sum}");
    try { TakeVector(default); Console.WriteLine("a vector was passed"); } catch (MarshalDirectiveException) {}
  }
  static void Run(int seed, delegate*<void> test) {
    try { test(); } catch (Exception e) { Console.WriteLine($"{seed}: {e.Message}"); }
    int inC = take_faults();
    if (faults + inC != 0) Console.WriteLine($"{seed}: {inC} wrong in C, {faults} wrong in C#");
    faults = 0;
  }
}
"""


def align_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def leaves_of(of: Type, c: str, sharp: str) -> list[Leaf]:
    if isinstance(of, Scalar):
        return [Leaf(c, sharp, of)]
    return [Leaf(c + leaf.c, sharp + leaf.sharp, leaf.scalar) for leaf in of.leaves]


def is_blittable(of: Type) -> bool:
    return of.is_blittable if isinstance(of, Struct) else of != BOOL


@dataclass(frozen=True)
class Value:
    """A variable, and the statements that fill it and check it in each language."""

    of: Type
    name: str
    numbers: list[tuple[Leaf, str]]

    def make_in_c(self) -> str:
        return f"{self.of.c} {self.name} = {{0}}; " + "".join(f"{leaf.c} = {n}; " for leaf, n in self.numbers)

    def check_in_c(self) -> str:
        return "".join(f"faults += {leaf.c} != {n}; " for leaf, n in self.numbers)

    def in_sharp(self) -> list[tuple[str, str]]:
        return [
            (leaf.sharp, "true" if leaf.scalar == BOOL else f"({leaf.scalar.sharp})({n})") for leaf, n in self.numbers
        ]

    def make_in_sharp(self) -> str:
        return f"{self.of.sharp} {self.name} = default; " + "".join(f"{path} = {n}; " for path, n in self.in_sharp())

    def check_in_sharp(self) -> str:
        return "".join(f"if ({path} != {n}) faults++; " for path, n in self.in_sharp())


class Case:
    """One signature, called from C# to C and then from C to C#."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.c: list[str] = []
        self.sharp: list[str] = []
        self.is_variadic = self.random.random() < 0.1
        self.converts = self.random.random() < 0.25
        self.mix = self.random.choice(MIXES)
        self.arguments = [self.value(self.parameter_type(), f"a{i}") for i in range(self.random.randint(1, 14))]
        self.result = self.value(self.parameter_type(), "r")
        self.write_call()
        self.write_callback()

    def parameter_type(self) -> Type:
        chance = self.random.random()
        if chance < 0.05:
            return self.random.choice([ALIGNED, NARROW_VECTOR])
        if chance < 0.5:
            return self.struct(self.random.choice([self.mix, *MIXES]), 0, self.converts)
        return self.random.choice(
            [INT, LONG, DOUBLE] if self.is_variadic else self.random.choice([self.mix, MIXES[-1]])
        )

    def member_type(self, mix: list[Scalar], depth: int, converts: bool) -> Type:
        if depth < 2 and self.random.random() < 0.25:
            return self.struct(mix, depth + 1, converts)
        return BOOL if converts and self.random.random() < 0.3 else self.random.choice(mix)

    def struct(self, mix: list[Scalar], depth: int, converts: bool) -> Struct:
        kind = self.random.choice(["plain"] * 4 + ["packed", "union", "array", "reserved"])
        if kind == "array":
            return self.array(self.member_type(mix, depth + 1, False), converts)
        if kind == "reserved" and depth == 0:
            return self.reserved()
        members = [self.member_type(mix, depth, converts and kind != "union") for _ in range(self.random.randint(1, 4))]
        return self.record(members, self.random.choice([1, 2, 4]) if kind == "packed" else 8, kind == "union")

    def new_name(self) -> str:
        return f"S{self.seed}_{len(self.c)}"

    def record(self, members: list[Type], packing: int, is_union: bool) -> Struct:
        name = self.new_name()
        made = Struct(name, name, 0, 1, is_blittable=all(map(is_blittable, members)))
        for member in members:
            alignment = min(member.alignment, packing)
            made.size = max(made.size, member.size) if is_union else align_up(made.size, alignment) + member.size
            made.alignment = max(made.alignment, alignment)
        made.size = align_up(made.size, made.alignment)
        for i in [self.random.randrange(len(members))] if is_union else range(len(members)):
            made.leaves += leaves_of(members[i], f".f{i}", f".f{i}")
        fields = "".join(f"{member.c} f{i}; " for i, member in enumerate(members))
        self.c.append(f"#pragma pack({packing})\ntypedef {'union' if is_union else 'struct'} {{ {fields}}} {name};")
        self.c.append("#pragma pack()")
        fields = "".join(f"{'[FieldOffset(0)] ' * is_union}public {m.sharp} f{i}; " for i, m in enumerate(members))
        layout = f"LayoutKind.{'Explicit' if is_union else 'Sequential'}, Pack = {packing}"
        self.sharp.append(f"[StructLayout({layout})] struct {name} {{ {fields}}}")
        return made

    def array(self, element: Type, converts: bool) -> Struct:
        name, count = self.new_name(), self.random.randint(1, 4)
        is_fixed = isinstance(element, Scalar) and self.random.random() < 0.5
        made = Struct(name, name, element.size * count, element.alignment)
        for i in range(count):
            made.leaves += leaves_of(element, f".e[{i}]", f"{'.e' * is_fixed}[{i}]")
        self.c.append(f"typedef struct {{ {element.c} e[{count}]; }} {name};")
        if is_fixed:
            self.sharp.append(f"struct {name} {{ public fixed {element.sharp} e[{count}]; }}")
        else:
            self.sharp.append(f"[InlineArray({count})] struct {name} {{ {element.sharp} e; }}")
        return self.record([BOOL, made], 8, False) if converts else made

    def reserved(self) -> Struct:
        """Bytes that C declares and C# only leaves room for, before its two fields or after them."""
        name, first = self.new_name(), self.random.choice([INT, FLOAT])
        fields = f"{first.c} a; int32_t b;"
        offset = self.random.choice([0, 8])
        self.c.append(f"typedef struct {{ {f'char c[8]; {fields}' if offset else f'{fields} char c[8];'} }} {name};")
        fields = f"[FieldOffset({offset})] public {first.sharp} a; [FieldOffset({offset + 4})] public int b;"
        self.sharp.append(f"[StructLayout(LayoutKind.Explicit, Size = 16)] struct {name} {{ {fields} }}")
        return Struct(name, name, 16, 4, [Leaf(".a", ".a", first), Leaf(".b", ".b", INT)])

    def number(self, scalar: Scalar) -> str:
        if scalar.is_float:
            return str(self.random.randint(-9999, 9999) / 4)
        if scalar == BOOL:
            return "1"
        half = 1 << (8 * scalar.size - 1)
        return str(
            self.random.randrange(2 * half) if scalar.c.startswith("u") else self.random.randrange(1 - half, half)
        )

    def value(self, of: Type, name: str) -> Value:
        return Value(of, name, [(leaf, self.number(leaf.scalar)) for leaf in leaves_of(of, name, name)])

    def sharp_signature(self, name: str) -> str:
        return f"{self.result.of.sharp} {name}({', '.join(f'{a.of.sharp} {a.name}' for a in self.arguments)})"

    def pointer_type(self) -> str:
        return f"delegate* unmanaged<{', '.join(value.of.sharp for value in [*self.arguments, self.result])}>"

    def write_callee(self) -> None:
        named = self.arguments[:1] if self.is_variadic else self.arguments
        parameters = ", ".join(f"{'int32_t' if a.of in SMALL else a.of.c} {a.name}" for a in named)
        body = ""
        if self.is_variadic:
            parameters += ", ..."
            body = "va_list list; va_start(list, a0); "
            body += "".join(f"{a.of.c} {a.name} = va_arg(list, {a.of.c}); " for a in self.arguments[1:])
        body += "".join(a.check_in_c() for a in self.arguments) + self.result.make_in_c()
        is_dirty = self.result.of in [*SMALL, INT]
        body += f"return DIRTY(r, {8 * self.result.of.size});" if is_dirty else "return r;"
        # So aligned, an address left in al says that no float is passed.
        result = f"__attribute__((aligned(256))) {'int64_t' if is_dirty else self.result.of.c}"
        self.c.append(f"{result} call{self.seed}({parameters}) {{ {body} }}")

    def write_call(self) -> None:
        self.write_callee()
        name = f"call{self.seed}"
        address = f'NativeLibrary.GetExport(library, "{name}")'
        callee = self.random.choice(
            [
                name,
                name,
                f"(({self.pointer_type()}){address})",
                f"Marshal.GetDelegateForFunctionPointer<D{self.seed}>({address})",
            ]
        )
        options = self.random.choice([")", ", SetLastError = true)", "), SuppressGCTransition"])
        self.sharp.append(f'[DllImport("abi"{options}] static extern {self.sharp_signature(name)};')
        self.sharp.append(f"delegate {self.sharp_signature(f'D{self.seed}')};")
        body = "".join(a.make_in_sharp() for a in self.arguments)
        body += f"var r = {callee}({', '.join(a.name for a in self.arguments)}); {self.result.check_in_sharp()}"
        self.sharp.append(f"static void Test{self.seed}() {{ {body}CallBack{self.seed}(); }}")

    def write_callback(self) -> None:
        # These are live across the call, so they fill the registers that a callee must preserve.
        kept = [("int64_t", f"g{i}", "general") for i in range(10)] + [("double", f"d{i}", "real") for i in range(8)]
        types = ", ".join("int64_t" if a.of in SMALL else a.of.c for a in self.arguments)
        passed = ", ".join(f"DIRTY({a.name}, 32)" if a.of in SMALL else a.name for a in self.arguments)
        body = "".join(f"{of} {name} = {source}; " for of, name, source in kept)
        body += "".join(a.make_in_c() for a in self.arguments)
        body += f"{self.result.of.c} r = f({passed}); {self.result.check_in_c()}"
        body += "".join(f"faults += {name} != {source}; " for _, name, source in kept)
        self.c.append(f"void back{self.seed}({self.result.of.c} (*f)({types})) {{ {body}}}")

        name = f"Callback{self.seed}"
        is_direct = all(is_blittable(v.of) for v in [*self.arguments, self.result]) and self.random.random() < 0.6
        body = "".join(a.check_in_sharp() for a in self.arguments) + self.result.make_in_sharp()
        self.sharp.append(
            f"{'[UnmanagedCallersOnly] ' * is_direct}static {self.sharp_signature(name)} {{ {body}return r; }}"
        )
        parameter = self.pointer_type() if is_direct else f"D{self.seed}"
        self.sharp.append(f'[DllImport("abi")] static extern void back{self.seed}({parameter} f);')
        self.sharp.append(f"static void CallBack{self.seed}() => back{self.seed}({'&' * is_direct}{name});")


def sources(seeds: range) -> tuple[str, str]:
    """The C and the C#. The program prints a line for each seed that goes wrong, and then "done"."""
    cases = [Case(seed) for seed in seeds]
    runs = [f"Run({seed}, &Test{seed});" for seed in seeds]
    members = [line for case in cases for line in case.sharp]
    program = ["static unsafe partial class Program {", *members, "static void Main() { CheckVectors();", *runs]
    program += ['Console.WriteLine("done"); } }', ""]
    return C_PRELUDE + "".join(f"{line}\n" for case in cases for line in case.c), SHARP_PRELUDE + "\n".join(program)
