#!/usr/bin/env python3
"""Writes the C# program of a seed: a class hierarchy, static methods in levels, and rounds that call the top one.

The first rounds all go the same way, so that tier 1 bets on it. Later ones meet other classes and take other branches.
"""

import random
import re
import sys

from assemblies import ROOT
from fuzz_bodies import BodyWriter, Statement

ROUNDS = 48
# One seed in so many repeats each round, so that it reaches tier 1 without a stress mode, and in the background.
LONG_SHARE = 25
LONG_REPEATS = 2000
USINGS = """using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using Function = System.Func<int, int>;
"""

# Every form of one method would make each too large to inline, and let nothing stay in registers.
FEATURES = [
    "c0",
    "sequence",
    "box|object",
    "g0",
    "Opaque",
    "<func>|f0|f1",
    "ref ",
    "alias",
    "double|d0",
    "Pick",
    "<op>|o0",
]
DISPATCH = r"<func>|<op>|<sequence>|Apply|Visit|Helpers\.(Through|Invoke|Down)"

CHOOSER = """
public static readonly int[] Table = [5, -3, 8, int.MinValue, 1];
public static readonly Function Steady = t => t ^ 9;
public static readonly Node Fixed = new {first}();
static readonly Node[] Pool = [{pool}];
public static Node Choose(int k) => Pool[Trace.Round < {change} ? k % {early} : (k + Trace.Round) % Pool.Length];
public static void Run() {{
for (Trace.Round = 0; Trace.Round < {rounds}; Trace.Round++) {{
for (int repeat = 0; repeat < {repeats}; repeat++) {{
int x = Trace.Round % 11 == 10 ? int.MinValue + Trace.Round % 3 : Trace.Round * {stride};
try {{ Trace.Mix(M0_0(x, Choose(Trace.Round), Trace.Round < {change} + 5 ? Steady : Choose(1).Apply)); }}
catch (Exception error) {{ Trace.Caught(error); }}
Trace.Mix(Node.Shared + Table[0] + Table[1] + Pool[0].A + Pool[0].B + Pool[0].P.X);
}}
}}
}}
"""


def make_writer(chance: random.Random, classes: list[str], calls: list[str], *always_banned: str) -> BodyWriter:
    banned = [*always_banned, *(feature for feature in FEATURES if chance.random() < 0.5), "$never"]
    return BodyWriter(chance, classes, calls, re.compile("|".join(banned)))


def write_class(chance: random.Random, name: str, parent: str, classes: list[str]) -> Statement:
    members = []
    if chance.random() < 0.3:
        members.append(Statement([f"static {name.partition('<')[0]}() {{ Node.Shared += Trace.Mix(Trace.Round); }}\n"]))
    if chance.random() < 0.4:
        body = make_writer(chance, classes, [], DISPATCH).body(chance.randint(0, 3), 0)
        head = "public override int Apply(int x) { Node node = this; Function function = null;\n"
        members.append(Statement([head, *body.parts, "}\n"]))
    elif chance.random() < 0.7:
        members.append(short_override(chance))
    if chance.random() < 0.5:
        members.append(
            Statement(["public override U Pick<U>(U first, U second, int x) => x > A++ ? first : second;\n"])
        )
    if chance.random() < 0.6:
        visit = chance.choice(["Trace.Escaped = cell", "cell.Inner = new Cell { Value = x-- }", "x ^= cell.Value + A"])
        members.append(Statement([f"public override void Visit(Cell cell, ref int x) => {visit};\n"]))
    return Statement([f"class {name} : {parent} {{\n", members, "}\n"])


def short_override(chance: random.Random) -> Statement:
    result = chance.choice(["x * 3", "A += x", "base.Apply(x) + 1", "x % 7 == 3 ? throw new Boom(x) : x", "(int)B++"])
    return Statement([f"public override int Apply(int x) => {result};\n"])


def generate(seed: int) -> Statement:
    chance = random.Random(seed)
    declared = [f"K{index}" + ("<T>" if chance.random() < 0.3 else "") for index in range(chance.randint(2, 5))]
    classes = [name.replace("<T>", chance.choice(["<@int>", "<@string>", "<@Pair>"])) for name in declared]
    parts: list[str | list[Statement]] = [f"namespace P{seed} {{\n", (ROOT / "tests/fuzz/common.cs").read_text()]
    for index, name in enumerate(declared):
        parts += write_class(chance, name, chance.choice(["Node", *classes[:index]]), classes).parts

    pool = ", ".join(f"new {name} {{ A = {index} }}" for index, name in enumerate(classes))
    settings = {
        "change": chance.randint(8, 40),
        "early": chance.choice([1, 1, 2]),
        "repeats": LONG_REPEATS if seed % LONG_SHARE == 0 else 1,
        "stride": chance.randint(1, 1 << 24),
    }
    parts.append("static class Program {" + CHOOSER.format(first=classes[-1], pool=pool, rounds=ROUNDS, **settings))
    below: list[str] = []
    for level, size, loops in ((2, 5, 1), (1, 9, 1), (0, 16, 2)):
        names = [f"M{level}_{index}" for index in range(chance.randint(1, 3) if level else 1)]
        for name in names:
            parts.append(f"static int {name}(int x, Node node, Function function)\n")
            parts += make_writer(chance, classes, below).body(chance.randint(size // 2, size), loops).parts
        below = names
    return Statement([*parts, "}\n}\n"])


def source_of(programs: list[Statement]) -> str:
    # `@` keeps a type argument from looking like a hole.
    return USINGS + "".join(program.text() for program in programs).replace("<@", "<")


if __name__ == "__main__":
    print(source_of([generate(int(sys.argv[1]))]), end="")
