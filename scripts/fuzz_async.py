"""Writes the random statements of an async method: those of fuzz_bodies, with awaits among them and inside them."""

import re
from dataclasses import dataclass

from fuzz_bodies import BodyWriter

MORE_LEAVES = {
    "int": ["(await Wait.Of(i0))", "(await Wait.Value(x))", "Helpers.Flowing.Value"],
    "task": ["Wait.Of(i1)", "Wait.Value(i0).AsTask()", "n0.RunAsync(x)"],
    "value_task": ["Wait.Value(i2)", "Wait.Sourced(x)"],
    "async_func": ["h0"],
}

MORE_FORMS = {
    "int": [
        *["(await <task>)", "(await <task>)", "(await <value_task>)"] * 4,
        *["(await <task>.ConfigureAwait(<continues>))", "(await <value_task>.ConfigureAwait(<continues>))"] * 2,
        *["(await Task.WhenAll(<task>, <task>))[1]", "(<task>.IsCompleted ? 1 : 0)"],
    ],
    "long": ["(await Helpers.Echo(<long>))", "(await <node>.PickAsync(<long>, <long>, <int>))"],
    "double": ["(await Helpers.Echo(<double>))"],
    "node": ["(await Helpers.Echo(<node>))", "(await <node>.PickAsync(<node>, <node>, <int>))"],
    "pair": ["(await <node>.PickAsync(<pair>, <pair>, <int>))", "(await Helpers.Echo(g0)).Second"],
    "array": ["(await Wait.Sourced(<array>))"],
    "object": ["(await Wait.Of(<object>))"],
    "task": [
        *["<node>.RunAsync(<int>)", "<op>.RunAsync(<int>)", "<async_func>(<int>)", "<task_call>"] * 3,
        *["Wait.Of(<int>)", "p0.RunAsync(<int>)", "Helpers.DownAsync(<small>, <int>, <op>)", "<value_task>.AsTask()"],
        *["Helpers.Forward(<async_func>, <int>)", "Helpers.StoreAndForward(<op>, <int>)", "(<bool> ? <task> : <task>)"],
        "(<rare> ? Wait.Fails(<int>) : <task>)",
    ],
    "value_task": [
        *["Helpers.ThroughAsync(<pair>, <int>)", "Helpers.ThroughAsync(<node>, <int>)", "<op>.TwiceAsync(<int>)"],
        *["<node>.PickAsync(<int>, <int>, <int>)", "Wait.Sourced(<int>)", "new ValueTask<@int>(<task>)"],
        *["<value_task_call>"] * 3,
    ],
    "async_func": [
        *["new AsyncFunction(<node>.RunAsync)", "new AsyncFunction(<op>.RunAsync)", "new AsyncFunction(Wait.Of)"],
        *["new AsyncFunction(<node>.ClosedAsync)", "new AsyncFunction(Helpers.SizeAsync<@<type>>)"],
        *["new AsyncFunction(async t => c0 += await Wait.Of(t))", "(<rare> ? <async_func> : <async_func>)"],
    ],
}

MORE_STATEMENTS = [
    *["await Wait.Pause();", "await Wait.Done();", "await <task>;", "await <value_task>;", "h0 = <async_func>;"] * 2,
    *["Helpers.Flowing.Value = <int>;", "Trace.Mix(Helpers.Flowing.Value);", "await Helpers.Store(<int>);"] * 2,
    *["await <node>.VisitAsync(cell, <int>);", "t0 = <task>;", "i1 += await t0;", "g0 = await Helpers.Echo(g0);"],
    *["if (<rare>) await Wait.Fails(<int>);", "if (<rare>) throw new OperationCanceledException();"],
    "if (Program.HasContext && Program.Waits()) await Task.Yield();",
    "await <task>.ContinueWith(_ => { }, TaskContinuationOptions.ExecuteSynchronously);",
    "await ((Task)<task>).ConfigureAwait(Program.Quietly);",
]
MORE_BRANCHES = [["await using (new Cell { Value = <int> })"]]
MORE_LOOPS = ["await foreach (int item# in Helpers.StepsAsync(<small>, <async_func>)) if ((i1 += item#) != 77)"]

# C# lets nothing wait in a filter, or while a reference is on the stack.
CANNOT_WAIT = re.compile(r"when \(|ref |AsSpan")
WAITS = re.compile(r"\bawait\b")


@dataclass
class AsyncBodyWriter(BodyWriter):
    async_calls: dict[str, list[str]]  # The async methods of the level below, as "task" and "value_task".
    may_wait: bool = True

    def leaves(self, kind: str) -> list[str]:
        return MORE_LEAVES.get(kind, []) + super().leaves(kind)

    def forms(self, kind: str) -> list[str]:
        return MORE_FORMS.get(kind, []) + super().forms(kind)

    def statements(self) -> list[str]:
        return MORE_STATEMENTS + [form for form in super().statements() if "alias" not in form]

    def branches(self) -> list[list[str]]:
        return MORE_BRANCHES + super().branches()

    def loops(self) -> list[str]:
        return MORE_LOOPS + super().loops()

    def declarations(self) -> str:
        return super().declarations() + "AsyncFunction h0 = Program.SteadyAsync; Task<int> t0 = Task.FromResult(x);\n"

    def pick(self, forms: list[str]) -> str:
        return super().pick([form for form in forms if self.may_wait or not WAITS.search(form)])

    def fill(self, form: str, depth: int) -> str:
        outer = self.may_wait
        self.may_wait = outer and not CANNOT_WAIT.search(form)
        text = super().fill(form, depth)
        self.may_wait = outer
        return text

    def expand(self, kind: str, depth: int) -> str:
        if kind == "continues":
            return self.chance.choice(["true", "Program.HasContext"])  # Leaving a context would take another thread.
        if not kind.endswith("_call"):
            return super().expand(kind, depth)
        kind = kind.removesuffix("_call")
        if names := self.async_calls[kind]:
            return self.fill(f"{self.chance.choice(names)}(<int>, <node>, <func>)", depth)
        return super().expand(kind, 0)
