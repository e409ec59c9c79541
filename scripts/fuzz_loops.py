"""Writes loops that the vectoriser should take, or nearly should: maps, reductions, searches and conditional stores.

tests/fuzz/loop_driver.cs gives them their data.
"""

import random
from dataclasses import dataclass, field

from fuzz_bodies import Statement

SMALL = ["byte", "byte", "sbyte", "short", "ushort", "char"]
FLOATS = ["float", "double"]
FAMILIES = [SMALL, ["byte"], ["int"], ["int", "uint"], ["int", "long"], ["float"], ["double"], [*FLOATS, "int", "byte"]]
CONSTANTS = ["0", "1", "2", "3", "7", "50", "100", "127", "128", "255", "256", "65535", "(-1)", "(-129)", "0x7FFFFFFF"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]

# A hole names the type that fills it. `any` is a value of any type, which a cast follows.
FORMS = {
    "int": [
        *["({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} & {int})", "({int} | {int})"] * 2,
        *["({int} ^ {int})", "(-{int})", "(~{int})", "({int} << {count})", "({int} >> {count})", "({int} >>> {count})"],
        *["Math.Min({int}, {int})", "Math.Max({int}, {int})", "Math.Min({int} + {int}, 255)"],
        *["Math.Max({int} - {int}, 0)", "Math.Clamp({int}, 0, 255)", "(int)Math.Min((uint){int}, (uint){int})"],
        *["({bool} ? {int} : {int})", "({bool} ? 1 : 0)", "(int)(byte){int}", "(int)(sbyte){int}", "(int)(short){int}"],
        *["(int)(ushort){int}", "({int} / 4)", "step({int})"],
    ],
    "long": [
        *["({long} + {long})", "({long} - {long})", "({long} ^ {long})", "({long} & {long})", "({long} << {count})"],
        *["({long} >> {count})", "({long} >>> {count})", "Math.Max({long}, {long})", "({bool} ? {long} : {long})"],
        *["(long){int}", "(long)(uint){int}", "((long){int} * {int})"],
    ],
    **{
        name: [
            form.replace("T", name)
            for form in [
                *["({T} + {T})", "({T} - {T})", "({T} * {T})", "({T} / {T})", "(-{T})", "T.Abs({T})", "T.Sqrt({T})"],
                *["T.Floor({T})", "T.Round({T})", "({bool} ? {T} : {T})", "(T){int}"],
            ]
        ]
        for name in FLOATS
    },
}
REDUCTIONS = [
    *["sum += {int};", "sum -= {int};", "total += {int};", "total += {long};", "bits ^= {int};", "bits |= {int};"],
    *["mask &= {int};", "count++;", "if ({bool}) count++;", "count += {bool} ? 1 : 0;", "tally.Count++;"],
    *["tally.Total += {int};", "least = Math.Min(least, {int});", "most = Math.Max(most, {long});"],
    *["{{ int v = {int}; if (v < least) least = v; }}", "top = Math.Max(top, (uint){int});", "check += (byte){int};"],
    *["check ^= (byte){int};", "found |= {bool};"],
]
CYCLE = (
    "{{ int w = {int}; if ((w & 1) != 0) goto B; A: w += 30; if ((w & 6) == 2) goto C; "
    "B: w += 7; if (w < -35 && w > -99) goto A; C: sum += w; }}"
)
OBSTACLES = [
    CYCLE,
    "sum = sum * 3 + {int};",
    "count = {int};",
    "if ({rare}) Trace.Opaque(i);",
    "if (u > 50) sum += {int};",
]
EXITS = ["if ({rare}) break;", "if ({rare}) return i + sum;", "if ({rare}) continue;", "if ({rare}) throw new Boom(i);"]
HEADS = [
    *["for (i = start; i < end; i++)"] * 4,
    *["for (i = start; i < {length} - 1; i++)", "for (i = start; i <= end - 1; i++)"],
    *["for (i = end - 1; i >= start; i--)", "for (i = end; --i > 0;)", "for (i = 1; i != end + 1; i++)"],
    "for (i = 1; i < end; i += 2)",
]
START = """Rig.Check({seed}, static rig => {{
int i = 0, start = rig.Start, end = rig.End, u = rig.Value<int>(), sum = u, bits = 0, mask = -1, count = 0, least = u;
long total = u, most = -5, wide = rig.Value<long>(); uint top = 1; byte check = 3, b = rig.Value<byte>();
bool found = false; float f = rig.Value<float>(); Tally tally = rig.Tally;
int offset = u & 1; Func<int, int> step = x => x * 5 + offset;
"""
END = (
    "return i + sum * 3L + total + bits * 5L + mask * 7L + count + least + most + top + check + (found ? 9 : 0); });\n"
)


@dataclass(frozen=True)
class Container:
    name: str
    kind: str  # Array, Span, List or Text.
    element: str

    def declaration(self) -> str:
        return f"var {self.name} = rig.{self.kind}{'' if self.kind == 'Text' else f'<@{self.element}>'}();\n"

    def length(self) -> str:
        return f"{self.name}.{'Count' if self.kind == 'List' else 'Length'}"


def arithmetic_type(element: str) -> str:
    return element if element in (*FLOATS, "long") else "int"


@dataclass
class LoopWriter:
    chance: random.Random
    containers: list[Container]
    item: Container | None = None  # What a foreach goes through.
    holes: list[str] = field(default_factory=list)

    def __getitem__(self, hole: str) -> str:
        """Fills a hole of a form."""
        self.holes.append(hole)
        text = self.write(hole)
        self.holes.pop()
        return text

    def fill(self, form: str) -> str:
        return form.format_map(self)

    def element(self, container: Container) -> str:
        if container == self.item:
            return "item"
        return f"{container.name}[{self.chance.choice([*['i'] * 12, 'i + 1', 'i - 1', 'i + offset', '1'])}]"

    def write(self, hole: str) -> str:
        pick = self.chance.choice
        if hole == "length":
            return pick(self.containers).length()
        if hole == "count":
            return pick(["1", "3", "7", "8", "17", "33", "u", "offset"])
        compared = arithmetic_type(pick(self.containers).element)
        if hole == "rare":
            return self.fill(f"({{{compared}}} == {pick(['77', '(b | 64)', '3'])})")
        if hole == "bool":
            test = f"({{{compared}}} {pick(COMPARISONS)} {{{compared}}})"
            others = [
                "({bool} && {bool})",
                "({bool} || {bool})",
                "({bool} & {bool})",
                f"!{test}",
                "((uint){int} < (uint){int})",
            ]
            return self.fill(pick([test] * 8 + others) if len(self.holes) < 3 else test)
        if self.chance.random() < 0.6 / len(self.holes) ** 1.5:
            return self.fill(pick(FORMS[hole]))
        # No expression is a constant, which the C# compiler could reject.
        if self.chance.random() < 0.3:
            return f"(({hole}){pick([f'(zero + {pick(CONSTANTS)})'] * 5 + ['u', 'b', 'b', 'i', 'wide', 'f'])})"
        return f"(({hole}){self.element(pick(self.containers))})"

    def store(self) -> str:
        targets = [each for each in self.containers if each.kind != "Text" and each != self.item]
        if not targets:
            return self.fill(self.chance.choice(REDUCTIONS))
        target = self.chance.choice(targets)
        assignment = f"{self.element(target)} = ({target.element}){{{arithmetic_type(target.element)}}};"
        return self.fill(self.chance.choice([*[assignment] * 3, f"if ({{bool}}) {assignment} else {assignment}"]))

    def statement(self) -> Statement:
        forms = self.chance.choices([None, REDUCTIONS, EXITS, OBSTACLES], [10, 8, 3, 1])[0]
        text = self.fill(self.chance.choice(forms)) if forms else self.store()
        if self.chance.random() < 0.15:
            text = f"if ({self['bool']}) {{ {text} }}"
        return Statement([text + "\n"])


def write_loop(chance: random.Random) -> Statement:
    """A statement that runs one loop many times."""
    family = chance.choice(FAMILIES)
    containers = []
    for name in "pqr"[: chance.randint(1, 3)]:
        element = chance.choice(family)
        kind = chance.choice(["Array", "Array", "Span", "Span", "List", *(["Text"] * 3 if element == "char" else [])])
        containers.append(Container(name, kind, element))
    writer = LoopWriter(chance, containers, containers[0] if chance.random() < 0.2 else None)
    head = "foreach (var item in p) { i++;\n" if writer.item else writer.fill(chance.choice(HEADS)) + " {\n"
    body = [writer.statement() for _ in range(chance.choice([1, 1, 1, 2, 2, 3]))]
    start = START.format(seed=chance.randrange(1 << 30)) + "int zero = 0;\n"
    return Statement([start, *(each.declaration() for each in containers), head, body, "}\n", END])
