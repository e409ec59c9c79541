#!/usr/bin/env python3
"""Writes the C# program of a seed: a class hierarchy, static methods in levels, and rounds that call the top one.

The first rounds all go the same way, so that tier 1 bets on it. Later ones meet other classes and take other branches.
Some classes load only then, in the middle of a method, and override what had one implementation.
For a release with runtime async, the upper levels are async methods, and the later rounds may be the first to wait.
"""

import argparse
import random
import re

from assemblies import ROOT
from fuzz_async import AsyncBodyWriter
from fuzz_bodies import BodyWriter, Statement
from fuzz_loops import write_loop
from releases import SDK_RELEASE, parse_with_release, release

ROUNDS = 48
LOOPS = 2  # For the vectoriser, after the rounds.
LOOPS_ALONE = 20
# One seed in so many repeats each round, so that it reaches tier 1 without a stress mode, and in the background.
LONG_SHARE = 25
LONG_REPEATS = 2000
# From the bottom: each level, the most statements of its methods, and how deeply their loops nest.
LEVELS = ((2, 5, 1), (1, 9, 1), (0, 16, 2))
USINGS = """using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;
using AsyncFunction = System.Func<int, System.Threading.Tasks.Task<int>>;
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
static Tool tool = new();
static int requests;
public static Tool Lend() {{ Arrive(); return tool; }}
public static Node Choose(int k) {{
Arrive();
return Pool[Trace.Round < {change} ? k % {early} : (k + Trace.Round) % Pool.Length];
}}
public static void Run() {{
for (Trace.Round = 0; Trace.Round < {rounds}; Trace.Round++) {{
for (int repeat = 0; repeat < {repeats}; repeat++) {{
int x = Trace.Round % 11 == 10 ? int.MinValue + Trace.Round % 3 : Trace.Round * {stride};
try {{ Trace.Mix({top}(x, Choose(Trace.Round), Trace.Round < {change} + 5 ? Steady : Choose(1).Apply)); }}
catch (Exception error) {{ Trace.Caught(error); }}
Trace.Mix(Node.Shared + Table[0] + Table[1] + Pool[0].A + Pool[0].B + Pool[0].P.X);
}}
}}
RunLoops();
}}
"""

LATE_MEMBERS = [
    "public override int Weigh(int x) => base.Weigh(x) ^ 77;",
    "public override int Weigh(int x) => x % 5 == 2 ? throw new Boom(x) : A += 2;",
    "int IScale.Scale(int x) => x + (int)B++;",
    "public override int Apply(int x) => x * 11;",
    "public override U Pick<U>(U first, U second, int x) => second;",
]
LATE_TOOL_MEMBERS = ["", "public override int Use(int x) => x * 9 - Wear--;"]

ASYNC_FEATURES = ["Flowing|Store", "async_func|h0", "Pause|Done|Wait.Of", "WhenAll|ContinueWith|t0", "ConfigureAwait"]
ASYNC_DISPATCH = DISPATCH + r"|RunAsync|TwiceAsync|async_func"
STATE_MACHINE = "[System.Runtime.CompilerServices.RuntimeAsyncMethodGeneration(false)] "
NO_CALLS: dict[str, list[str]] = {"task": [], "value_task": []}
SHORT_ASYNC_RESULTS = ["x * 3", "await base.RunAsync(x) + 1", "x % 7 == 3 ? throw new Boom(x) : await Wait.Sourced(x)"]
PLAIN_RESULTS = ["base.RunAsync(x + 1)", "x % 7 == 3 ? throw new Boom(x) : Wait.Of(A += x)"]
OTHER_OVERRIDES = [
    [
        "async ValueTask<U> PickAsync<U>(U first, U second, int x) => await Wait.Of(x) > A++ ? first : second;",
        "ValueTask<U> PickAsync<U>(U first, U second, int x) => base.PickAsync(second, first, x);",
    ],
    [
        "async ValueTask VisitAsync(Cell cell, int x) { await Wait.Pause(); Trace.Escaped = cell; }",
        "async ValueTask VisitAsync(Cell cell, int x) => Helpers.Flowing.Value = cell.Value ^= x;",
        "ValueTask VisitAsync(Cell cell, int x) => new(Helpers.Store(cell.Value));",
    ],
]
SCHEDULES = ["true", "++asked % 2 == 0", "++asked % 23 == 0", *["Trace.Round > {late} && ++asked % 3 != 0"] * 3]
SCHEDULER = """
public const bool HasContext = {has_context};
public const ConfigureAwaitOptions Quietly = ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.{option};
public static readonly AsyncFunction SteadyAsync = async t => await Wait.Value(t) ^ 9;
static int asked;
public static bool Waits() => {schedule};
static int Drive(int x, Node node, Function function) {{
try {{ return Loop.Run(HasContext, () => A0_0(x, node, function)); }}
finally {{ Trace.Mix(Helpers.Flowing.Value); }}
}}
"""


def has_async() -> bool:
    return release() > SDK_RELEASE


def ban(chance: random.Random, features: list[str], *always_banned: str) -> re.Pattern[str]:
    return re.compile("|".join([*always_banned, *(each for each in features if chance.random() < 0.5), "$never"]))


def make_writer(chance: random.Random, classes: list[str], calls: list[str], *always_banned: str) -> BodyWriter:
    return BodyWriter(chance, classes, calls, ban(chance, FEATURES, *always_banned))


def async_overrides(chance: random.Random, classes: list[str]) -> list[Statement]:
    attribute = STATE_MACHINE if chance.random() < 0.15 else ""
    head = f"{attribute}public override async Task<int> RunAsync(int x)"
    writer = AsyncBodyWriter(chance, classes, [], ban(chance, FEATURES + ASYNC_FEATURES, ASYNC_DISPATCH), NO_CALLS)
    body = writer.body(chance.randint(0, 3), 0)
    runs = [
        *[Statement([head, "{ Node node = this; Function function = Program.Steady;\n", *body.parts, "}\n"])] * 2,
        *(Statement([f"{head} => {result};\n"]) for result in SHORT_ASYNC_RESULTS),
        *(Statement([f"public override Task<int> RunAsync(int x) => {task};\n"]) for task in PLAIN_RESULTS),
    ]
    others = [Statement([f"public override {chance.choice(members)}\n"]) for members in OTHER_OVERRIDES]
    return [member for member in (chance.choice(runs), *others) if chance.random() < 0.7]


def write_async_levels(chance: random.Random, classes: list[str], calls: list[str]) -> Statement:
    has_context = chance.random() < 0.35
    scheduler = SCHEDULER.format(
        has_context=str(has_context).lower(),
        option="ContinueOnCapturedContext" if has_context else "None",
        schedule=chance.choice(SCHEDULES).format(late=chance.randint(8, 44)),
    )
    parts: list[str | list[Statement]] = [scheduler]
    below = NO_CALLS
    for level, size, loops in LEVELS:
        names: dict[str, list[str]] = {"task": [], "value_task": []}
        for index in range(chance.randint(1, 3) if level else 1):
            kind, result = chance.choice([("task", "Task"), ("value_task", "ValueTask")][: 2 if level else 1])
            names[kind].append(f"A{level}_{index}")
            attribute = STATE_MACHINE if level and chance.random() < 0.1 else ""
            parts.append(
                f"{attribute}static async {result}<int> {names[kind][-1]}(int x, Node node, Function function)\n"
            )
            writer = AsyncBodyWriter(chance, classes, calls, ban(chance, FEATURES + ASYNC_FEATURES), below)
            parts += writer.body(chance.randint(size // 2, size), loops).parts
        below = names
    return Statement(parts)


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
    if has_async():
        members += async_overrides(chance, classes)
    return Statement([f"class {name} : {parent} {{\n", members, "}\n"])


def short_override(chance: random.Random) -> Statement:
    result = chance.choice(["x * 3", "A += x", "base.Apply(x) + 1", "x % 7 == 3 ? throw new Boom(x) : x", "(int)B++"])
    return Statement([f"public override int Apply(int x) => {result};\n"])


def write_late_classes(chance: random.Random, seed: int, classes: list[str]) -> tuple[str, str]:
    """Returns their declarations, and the method of `Program` that brings an object of each in its turn."""
    declarations = cases = ""
    for index, turn in enumerate(sorted(chance.sample(range(40), chance.randint(1, 4)))):
        if chance.random() < 0.35:
            parent, members, kind, place = "Tool", chance.choice(LATE_TOOL_MEMBERS), "Tool", "tool"
        else:
            parent, members = f"{chance.choice(['Node', *classes])}, IScale", chance.choice(["", *LATE_MEMBERS])
            kind, place = "Node", f"Pool[{chance.randrange(len(classes))}]"
        declarations += f"class Late{index} : {parent} {{ {members} }}\n"
        load = f'Trace.Load<{kind}>("P{seed}.Late{index}", {chance.choice(["true", "false"])})'
        cases += f"case {turn}: {place} = {load}; break;\n"
    start = chance.randint(7, 20)
    return declarations, f"static void Arrive() {{ if (Trace.Round > {start}) switch (requests++) {{\n{cases}}} }}\n"


def generate(seed: int) -> Statement:
    chance = random.Random(seed)
    declared = [f"K{index}" + ("<T>" if chance.random() < 0.3 else "") for index in range(chance.randint(2, 5))]
    classes = [name.replace("<T>", chance.choice(["<@int>", "<@string>", "<@Pair>"])) for name in declared]
    parts: list[str | list[Statement]] = [f"namespace P{seed} {{\n", (ROOT / "tests/fuzz/common.cs").read_text()]
    if has_async():
        parts.append((ROOT / "tests/fuzz/async_common.cs").read_text())
    for index, name in enumerate(declared):
        parts += write_class(chance, name, chance.choice(["Node", *classes[:index]]), classes).parts

    late_classes, arrive = write_late_classes(chance, seed, classes)
    parts.append(late_classes)

    pool = ", ".join(f"new {name} {{ A = {index} }}" for index, name in enumerate(classes))
    settings = {
        "change": chance.randint(8, 40),
        "early": chance.choice([1, 1, 2]),
        "repeats": LONG_REPEATS if seed % LONG_SHARE == 0 else 1,
        "stride": chance.randint(1, 1 << 24),
        "top": "Drive" if has_async() else "M0_0",
    }
    parts.append("static class Program {" + CHOOSER.format(first=classes[-1], pool=pool, rounds=ROUNDS, **settings))
    parts.append(arrive)
    below: list[str] = []
    for level, size, loops in LEVELS[:1] if has_async() else LEVELS:
        names = [f"M{level}_{index}" for index in range(chance.randint(1, 3) if level else 1)]
        for name in names:
            parts.append(f"static int {name}(int x, Node node, Function function)\n")
            parts += make_writer(chance, classes, below).body(chance.randint(size // 2, size), loops).parts
        below = names
    if has_async():
        parts += write_async_levels(chance, classes, below).parts
    loops_to_run = [write_loop(chance) for _ in range(LOOPS)]
    return Statement([*parts, "static void RunLoops() {\n", loops_to_run, "}\n}\n}\n"])


def generate_loops(seed: int) -> Statement:
    chance = random.Random(seed)
    loops = [write_loop(chance) for _ in range(LOOPS_ALONE)]
    return Statement([f"namespace P{seed} {{ static class Program {{ public static void Run() {{\n", loops, "} } }\n"])


def source_of(programs: list[Statement]) -> str:
    # `@` keeps a type argument from looking like a hole.
    return USINGS + "".join(program.text() for program in programs).replace("<@", "<")


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    command_line.add_argument("seed", type=int)
    print(source_of([generate(parse_with_release(command_line).seed)]), end="")
