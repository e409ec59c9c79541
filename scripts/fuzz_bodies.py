"""Writes the random statements of one method.

Every variable is declared and set at the top, so any statement can be deleted. No expression is a constant, so the C#
compiler rejects none. Loops are short and calls go only down a level, so every program ends.
"""

import random
import re
from dataclasses import dataclass, field

# A form is text with holes such as <int>. A form that is listed more than once is that much likelier.
LEAVES = {
    "int": [
        *["i0", "i1", "i2", "x"] * 4,
        "c0",
        "(int)b0",
        "p0.X",
        "n0.A",
        "(int)n1.C",
        "(int)g0.S",
        "Node.Shared",
        "a0.Length",
    ],
    "long": ["l0", "l0", "l1", "p0.Y", "n0.B", "g0.Second.Y"],
    "double": ["d0", "g0.D"],
    "bool": ["<int> < <int>", "(<int> & 1) == 0", "<rare>"],
    "node": ["n0", "n0", "n1", "Program.Choose(<small>)"],
    "op": ["o0", "(IOp)n0"],
    "func": ["f0", "f1"],
    "pair": ["p0", "p1", "g0.First", "n0.P"],
    "array": ["a0", "a0", "a1"],
    "sequence": ["(IEnumerable<@int>)a0"],
    "object": ["box"],
}

FORMS = {
    "int": [
        *["(<int> <operator> <int>)", "(<int> <operator> <constant>)"] * 4,
        *["(<int> << <int>)", "(<int> >> <small>)", "(<int> >>> <int>)", "(-<int>)", "(~<int>)", "(int)<long>"],
        *["(<int> / <divisor>)", "(<int> % <divisor>)", "(int)((uint)<int> <division> <positive>u)"],
        *["(<int> <division> (<int> | 1))", "(int)(<small_type>)<int>", "(<bool> ? <int> : <int>)", "(int)<double>"],
        *["Math.Min(<int>, <int>)", "BitOperations.PopCount((uint)<int>)", "(<bool> ? 1 : 0)"],
        *["a0[<index>]", "<array>[<small> & 1]", "(i0 < a0.Length && i0 - 3 >= 0 ? a0[i0 - 3] : -1)"],
        *["<func>(<int>)", "<op>.Apply(<int>)", "<node>.Apply(<int>)"] * 2,
        *["<op>.Twice(<int>)", "<node>.Pick(<int>, <int>, <int>)", "<node>.Pick(<pair>, <pair>, <int>).X"],
        *["<node>.Weigh(<int>)", "n0.Weigh(<int>)", "((IScale)<node>).Scale(<int>)", "Program.Lend().Use(<int>)"],
        *["p0.Apply(<int>)", "<pair>.Peek(<int>)", "Helpers.Through(<pair>, <int>)", "Helpers.Through(<node>, <int>)"],
        *["Helpers.Invoke(<func>, <int>)", "Helpers.Down(<small>, <int>, <op>)", "Trace.Opaque(<int>)"],
        *["(<object> is int ? (int)box2 : <int>)", "((<object> as IOp)?.Apply(<int>) ?? 5)", "(<object> as int? ?? 3)"],
        *["<sequence>.Aggregate(<int>, (s, t) => s * 3 + t)", "<sequence>.Count()", "<sequence>.FirstOrDefault()"],
        *["<call>"] * 3,
    ],
    "long": [
        *["(<long> <operator> <long>)", "(<long> <operator> <constant>)", "(long)<int>", "(long)(uint)<int>"],
        *["(<long> <division> <divisor>)", "(long)((ulong)<long> <division> <positive>UL)", "(<long> << <int>)"],
        *["(<long> >> <int>)", "(long)<double>", "<node>.Pick(<long>, <long>, <int>)"],
    ],
    "double": ["(<double> * 0.5 + <int>)", "(<double> - <long>)", "Math.Floor(<double> / 3)", "Math.Pow(b0, 2)"],
    "bool": [
        *["<int> <comparison> <int>", "<int> <comparison> <constant>", "(uint)<int> <comparison> (uint)<int>"],
        *["<long> <comparison> <long>", "<double> <comparison> <double>", "<int> % <divisor> == 0", "!(<bool>)"],
        *["<long> % <divisor> != 0", "(<bool> && <bool>)", "(<bool> || <bool>)", "<node> is <class>", "<rare>"],
        *["<node> == <node>", "<object> is <class>", "<object> == Trace.Escaped"],
    ],
    "node": [
        *["(Node)new <class> { A = <int>, Next = n1 }"] * 3,
        *["(<node>.Next ?? n0)", "(<bool> ? <node> : <node>)", "<node>.Pick(<node>, <node>, <int>)", "(p0.N ?? n1)"],
        *["((Node)(<object> as <class>) ?? n0)", "Program.Fixed"],
    ],
    "op": [
        *["(IOp)<node>", "(IOp)<pair>", "(IOp)new Wrapper<@Node>(<node>)", "(IOp)new Wrapper<@Pair>(<pair>)"],
        "(<rare> ? <op> : <op>)",
    ],
    "func": [
        *["new Function(t => t <operator> c0)", "new Function(t => c0 += t)", "new Function(t => t * <constant>)"],
        *["new Function(<node>.Apply)", "new Function(<op>.Apply)", "new Function(<pair>.Peek)"],
        *["new Function(<node>.Closed)", "new Function(Helpers.Size<@<type>>)", "new Function(Generic<@<type>>.Count)"],
        *["(new Function(Trace.Opaque) + Program.Steady)", "(<rare> ? <func> : <func>)", "Program.Steady"],
    ],
    "pair": ["new Pair { X = <int>, Y = <long>, N = <node> }", "(<pair> with { X = <int> })", "Big.Swapped(g0).First"],
    "array": ["new int[] { <int>, <int> }", "(new int[(<int> & 7) + 2])", "Program.Table"],
    "sequence": [
        *["Helpers.Steps(<small>, <func>)", "<sequence>.Select(<func>)", "<sequence>.Where(t => t > c0)"],
        *["(IEnumerable<@int>)new List<@int> { <int>, <int> }", "(<rare> ? <sequence> : <sequence>)"],
    ],
    "object": ["(object)<int>", "(object)<node>", "(object)<pair>", "(object)<long>", "(<rare> ? null : <object>)"],
}

WORDS = {
    "operator": ["+", "+", "-", "*", "&", "|", "^"],
    "comparison": ["<", "<=", ">", ">=", "==", "!="],
    "division": ["/", "%"],
    "constant": ["0", "1", "(-1)", "2", "3", "7", "255", "1000", "65536", "int.MaxValue", "int.MinValue"],
    "divisor": ["2", "3", "4", "6", "7", "10", "16", "(-2)", "(-5)", "641", "int.MaxValue", "int.MinValue"],
    "positive": ["2", "3", "7", "8", "12", "1000", "2147483649"],
    "small": ["(i0 & 3)", "(x & 3)", "(Trace.Round & 3)", "(Trace.Round / 24)"],
    "escapee": ["cell", "cell.Inner", "n0", "f0", "o0", "a0", "box"],
    "variable": ["i0", "i2", "p0.X", "p1.X", "n0.A"],
    "small_type": ["byte", "sbyte", "short", "ushort"],
    "type": ["int", "string", "Pair", "Node"],
    "index": ["(int)((uint)<int> % a0.Length)", "<int> & 1", "(<rare> ? <int> : 0)"],
    # These are false until the method has been optimised.
    "rare": ["Trace.Round == 20", "Trace.Round > 30", "Trace.Round % 13 == 12", "Trace.Round is > 14 and < 18"],
    "place": [
        "i0",
        "i1",
        "i2",
        "c0",
        "p0.X",
        "g0.Second.X",
        "n0.A",
        "n1.P.X",
        "Node.Shared",
        "a0[<index>]",
        "cell.Value",
    ],
}

STATEMENTS = [
    *["<place> = <int>;", "<place> <operator>= <int>;", "Trace.Mix(<int>);"] * 4,
    *["l0 = <long>;", "l1 += <long>;", "d0 = <double>;", "b0 = (byte)<int>;", "n0.C += (byte)<int>;", "n1.B = <long>;"],
    *["n0 = <node>;", "n1 = <node>;", "n0.Next = <node>;", "o0 = <op>;", "f0 = <func>;", "f1 = <func>;"],
    *["p0 = <pair>;", "p1 = <pair>;", "n1.P = <pair>;", "g0.First = <pair>;", "g0 = Big.Swapped(g0);"],
    *["a0 = <array>;", "a1 = <array>;", "box = <object>;", "(i0, i1) = (i1, i0);", "(p0, p1) = (p1, p0);"],
    *["Helpers.Larger(ref <place>, ref <place>)++;", "<node>.Visit(cell, ref <place>);", "n0.Visit(cell, ref i1);"],
    *[
        "alias = ref <variable>;",
        "alias += <int>;",
        "Trace.Mix(alias);",
        "alias = ref Helpers.Larger(ref i1, ref p1.X);",
    ],
    *["cell = new Cell { Value = <int> };", "cell = new Cell { Inner = new Cell { Value = <int> } };"],
    *[
        "if (<rare>) Trace.Escaped = <escapee>;",
        "(Trace.Escaped as Cell)?.Dispose();",
        "Trace.Mix(cell.Inner?.Value ?? 0);",
    ],
    *["if (<rare>) throw new Boom(<int>);", "if (<rare>) i0 = checked(<int> <operator> <int>);"],
    *["if (<rare>) i1 = (int)box + n0.Next.A;", "a0.AsSpan(<small> & 1)[0] += <int>;"],
]

# Each part of a compound statement is followed by a block. `#` is a number that makes a name unique.
BRANCHES = [
    *[["if (<bool>)"], ["if (<bool>)", "else"], ["if (<rare>)"]] * 2,
    ["try", "catch (Exception error#) when (Trace.Filter(<int>))"],
    ["try", "catch (Boom)", "finally"],
    ["try", "catch (SystemException)"],
    ["try", "finally"],
    ["using (new Cell { Value = <int> })"],
]
LOOPS = [
    "for (int k# = 0; k# < (<int> & 7) && k# < 5; i0 += k#++)",
    "for (int k# = 0, end# = <small> + 2; k# < end#; i1 ^= a0[k#++ & 1])",
    "for (int k# = 0; k# < a1.Length && k# < 5; i2 += a1[k#++])",
    "for (int k# = Math.Min(a0.Length, 4) - 1; k# >= 0; i2 -= a0[k#--])",
    "for (int k# = int.MaxValue - 2; k# != int.MinValue + 1; i0 = k#++)",
    "foreach (int item# in <sequence>) if ((i1 += item#) != 77)",
]

DECLARATIONS = (
    "int i0 = x, i1 = 3, i2 = Trace.Round, c0 = x >> 1; long l0 = x, l1 = -9; byte b0 = 200; double d0 = x;\n"
    "Node n0 = node, n1 = Program.Choose(0); IOp o0 = n1; Function f0 = function, f1 = Program.Steady;\n"
    "Pair p0 = new() { X = x }, p1 = default; Big g0 = default; int[] a0 = Program.Table, a1 = a0;\n"
    "object box = x, box2 = 4; Cell cell = new(); scoped ref int alias = ref Node.Shared;\n"
)
RESULT = "return i0 + i1 * 3 + i2 * 5 + (int)l0 + (int)(l1 >> 9) + b0 + p0.X + p1.X + g0.First.X + cell.Value;\n"
HOLE = re.compile(r"<([a-z_]+)>")


@dataclass
class Statement:
    """Text, and the blocks that are written inside it, in order. A shrinker deletes statements from the blocks."""

    parts: "list[str | list[Statement]]"

    def text(self) -> str:
        return "".join(
            part if isinstance(part, str) else "".join(inner.text() for inner in part) for part in self.parts
        )


@dataclass
class BodyWriter:
    chance: random.Random
    classes: list[str]
    calls: list[str]  # The static methods of the level below.
    banned: re.Pattern[str]  # Forms that this method goes without, so that methods differ in kind.
    names_used: int = field(default=0, init=False)

    def leaves(self, kind: str) -> list[str]:
        return LEAVES.get(kind, [])

    def forms(self, kind: str) -> list[str]:
        return FORMS.get(kind, [])

    def statements(self) -> list[str]:
        return STATEMENTS

    def branches(self) -> list[list[str]]:
        return BRANCHES

    def loops(self) -> list[str]:
        return LOOPS

    def declarations(self) -> str:
        return DECLARATIONS

    def pick(self, forms: list[str]) -> str:
        return self.chance.choice([form for form in forms if not self.banned.search(form)] or forms)

    def fill(self, form: str, depth: int) -> str:
        return HOLE.sub(lambda hole: self.expand(hole[1], depth), form)

    def expand(self, kind: str, depth: int) -> str:
        if kind == "class":
            return self.chance.choice(self.classes)
        if kind == "call":
            return self.fill(f"{self.chance.choice(self.calls)}(<int>, <node>, <func>)" if self.calls else "x", depth)
        if kind in WORDS:
            return self.fill(self.pick(WORDS[kind]), depth)
        is_leaf = depth <= 0 or self.chance.random() < 0.25
        text = self.fill(self.pick(self.leaves(kind) if is_leaf else self.forms(kind)), depth - 1)
        return f"({text})" if text.startswith(("(", "new")) or kind == "bool" else text

    def block(self, size: int, loops: int, may_leave: bool) -> list[Statement]:
        statements = []
        while size > 0:
            share = self.chance.randint(1, size) if self.chance.random() < 0.3 else 1
            statements.append(self.compound(share - 1, loops, may_leave) if share > 1 else self.simple(may_leave))
            size -= share
        return statements

    def simple(self, may_leave: bool) -> Statement:
        form = (
            "if (<rare>) return <int>;" if may_leave and self.chance.random() < 0.04 else self.pick(self.statements())
        )
        return Statement([self.fill(form, 3) + "\n"])

    def compound(self, size: int, loops: int, may_leave: bool) -> Statement:
        self.names_used += 1
        number = str(self.names_used)
        is_loop = loops > 0 and self.chance.random() < 0.45
        heads = [self.pick(self.loops())] if is_loop else self.chance.choice(self.branches())
        parts: list[str | list[Statement]] = []
        for head in heads:
            body = self.block(max(size // len(heads), 1), loops - is_loop, may_leave and head != "finally")
            parts += [self.fill(head, 2).replace("#", number) + " {\n", body, "}\n"]
        return Statement(parts)

    def body(self, size: int, loops: int) -> Statement:
        """For a method with the variables `x`, `node` and `function`."""
        return Statement(["{\n" + self.declarations(), self.block(size, loops, may_leave=True), RESULT + "}\n"])
