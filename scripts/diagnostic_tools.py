"""Points .NET's own diagnostic tools at tests/ecosystem/watched.cs, and says what they found."""

import csv
import json
import re
import socket
import struct
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from assemblies import PROGRAM_ENVIRONMENT, ROOT, compile_source
from projects import published_assembly, sdk_launcher

TIMEOUT_SECONDS = 300
RUNTIME = "Microsoft-Windows-DotNETRuntime"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"


class ToolError(Exception):
    """A tool failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Event:
    provider: str
    name: str
    fields: dict[str, str]
    stack: list[str]  # Newest first.


def require(condition: object, claim: str) -> None:
    if not condition:
        raise ToolError(f"it is not so that {claim}")


@contextmanager
def started(command: list[str | Path], folder: Path, variables: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    """Its socket is in `folder`, so a tool finds no process but this job's."""
    environment = PROGRAM_ENVIRONMENT | {"TMPDIR": str(folder)} | variables
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.kill()


def finish(process: subprocess.Popen[str], line: str | None = None) -> str:
    try:
        output = process.communicate(line, TIMEOUT_SECONDS)[0]
    except subprocess.TimeoutExpired as expired:
        raise ToolError(f"{process.args!r} timed out") from expired
    if process.returncode != 0:
        raise ToolError(f"{process.args!r} exited with {process.returncode}\n{output[-2000:]}")
    return output


def expect_line(process: subprocess.Popen[str], line: str) -> None:
    assert process.stdout
    if (actual := process.stdout.readline()) != line + "\n":
        raise ToolError(f"the program said {actual!r} in place of {line!r}")


@dataclass(frozen=True)
class Tools:
    """They run on the SDK's dotnet, whatever they look at."""

    folder: Path

    @contextmanager
    def start(self, tool: str, *arguments: str) -> Iterator[subprocess.Popen[str]]:
        reader = published_assembly("diagnostics")
        assembly = reader if tool == "reader" else reader.parent / tool / f"{tool}.dll"
        with started([sdk_launcher(), assembly, *arguments], self.folder, {"DOTNET_TieredPGO": "0"}) as process:
            yield process

    def run(self, tool: str, *arguments: str) -> str:
        with self.start(tool, *arguments) as process:
            return finish(process)

    def read_trace(self, name: str) -> tuple[list[Event], int]:
        """Returns how many events were lost too."""
        *lines, lost = self.run("reader", name).splitlines()
        return [Event(**json.loads(line)) for line in lines], int(lost)


def own_frames(stack: list[str]) -> list[str]:
    return [frame for frame in stack if frame.startswith("watched!Watched.")]


def describe_trace(events: list[Event]) -> Iterator[str]:
    for event in events:
        if event.provider == "Shop" and event.name != "ManifestData":
            yield f"{event.name} {event.fields} from {own_frames(event.stack)}"
        if event.name == "Exception/Start" and event.fields["ExceptionType"] == "System.FormatException":
            yield f"{event.fields['ExceptionMessage']} from {own_frames(event.stack)}"
    collections = [event.fields for event in events if event.name == "GC/Start"]
    yield f"collected on request: {[fields['Depth'] for fields in collections if fields['Reason'] == 'Induced']}"
    busy = [event.stack for event in events if event.provider == SAMPLER and event.fields["Type"] == "Managed"]
    hottest = Counter(frames[-2] for stack in busy if len(frames := own_frames(stack)) > 1).most_common(1)
    yield f"hottest: {[name for name, _ in hottest]}"


def check_what_only_hunch_tells(events: list[Event]) -> None:
    tops = Counter(event.stack[0] for event in events if event.provider == SAMPLER and event.stack)
    require(tops["watched!Watched.Stir"] > tops["watched!Watched.Burn"], f"samples name the inlined method: {tops}")
    ours = [
        event for event in events if event.provider == "Hunch" and event.fields.get("Method") == "Watched.CornersOf"
    ]
    guesses = [event.fields for event in ours if event.name == "GuessMade"]
    require(guesses and guesses[0]["Target"] == "Square.Corners", f"a guess from before the trace is told: {guesses}")
    require("virtual call to Shape.Corners" in guesses[0]["Explanation"], "a guess is explained")
    misses = {event.fields["Met"] for event in ours if event.name == "GuessMissed"}
    require(misses == {"Triangle"}, f"the misses name the class that they met: {misses}")


def use_tools(command: list[str], folder: Path, is_hunch: bool) -> str:
    tools = Tools(folder)
    # The guess must be made before the program says that it is ready.
    options = ["--stress=tiering"] if is_hunch else []
    with started([*command, *options, compile_source(ROOT / "tests/ecosystem/watched.cs")], folder, {}) as program:
        expect_line(program, "ready")
        target = ["--process-id", str(program.pid)]
        listed = re.findall(r"^ *(\d+) ", tools.run("dotnet-trace", "ps"), re.MULTILINE)
        facts = [f"listed: {str(program.pid) in listed}"]
        # On a busy machine, dotnet may take no sample in the tool's usual 10 ms.
        stacks = tools.run("dotnet-stack", "report", *target, *([] if is_hunch else ["--duration", "00:00:01"]))
        facts += sorted(re.findall(r"watched!Watched\.\w+", stacks))
        tools.run("dotnet-gcdump", "collect", *target, "--output", "heap.gcdump")
        heap = tools.run("dotnet-gcdump", "report", "heap.gcdump")
        facts += [" ".join(line.split()) for line in heap.splitlines() if re.search(r" Parcel +\[", line)]
        if is_hunch:
            require(b"[static var Watched.Warehouse]" in (folder / "heap.gcdump").read_bytes(), "a root has its name")

        providers = f'Shop:ffffffff:4:aisle="4;b",{RUNTIME}:8001:4,{SAMPLER},Hunch'
        sources = r"Shop.Stock,EventCounters\Till,EventCounters\System.Runtime[assembly-count]"
        counters = ["--counters", sources, "--output", "counters.csv"]
        with (
            tools.start("dotnet-trace", "collect", *target, "--providers", providers, "-o", "run.nettrace") as tracer,
            tools.start("dotnet-counters", "collect", *target, *counters) as counter,
        ):
            finish(program, "\n")
            finish(tracer)
            finish(counter)
    require(not list(folder.glob(f"dotnet-diagnostic-{program.pid}-*")), "the socket has gone")

    rows = list(csv.reader((folder / "counters.csv").read_text().splitlines()))
    facts += sorted({f"{row[2]}: {row[4]}" for row in rows if row[1] in ("Shop.Stock", "Till")})
    facts.append(f"counts assemblies: {any(row[1] == 'System.Runtime' and int(row[4]) > 5 for row in rows)}")
    events, lost = tools.read_trace("run.nettrace")
    if is_hunch:
        check_what_only_hunch_tells(events)
    return "\n".join([*facts, *describe_trace(events), f"lost: {lost}"])


def trace_request(provider: str, buffer_in_megabytes: int) -> bytes:
    """CollectTracing2, with no rundown."""
    name = (provider + "\0").encode("utf-16-le")
    payload = struct.pack("<II?IQII", buffer_in_megabytes, 1, False, 1, 2**64 - 1, 5, len(name) // 2) + name + bytes(4)
    return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 2, 3, 0) + payload


def flood_a_stalled_reader(command: list[str], folder: Path) -> str:
    """The same events also go to a file, by DOTNET_EnableEventPipe, whose buffer is ample."""
    variables = {"DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeConfig": "Shop:ffffffff:5"}
    variables["DOTNET_EventPipeOutputPath"] = "ample-{pid}.nettrace"
    watched = compile_source(ROOT / "tests/ecosystem/watched.cs")
    with started([*command, watched, "flood"], folder, variables) as program, socket.socket(socket.AF_UNIX) as reader:
        expect_line(program, "ready")
        reader.settimeout(TIMEOUT_SECONDS)
        address = str(wait_for_socket(folder, program.pid))
        reader.connect(address)
        reader.sendall(trace_request("Shop", 1))
        session = reader.recv(28, socket.MSG_WAITALL)[20:]
        assert program.stdin
        print(file=program.stdin, flush=True)
        expect_line(program, "flooded")
        with socket.socket(socket.AF_UNIX) as stopper, reader.makefile("rb") as stream:
            stopper.connect(address)
            stopper.sendall(b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 28, 2, 1, 0) + session)
            (folder / "stalled.nettrace").write_bytes(stream.read())
        finish(program, "\n")

    facts = []
    for kind, name in [("stalled", "stalled.nettrace"), ("ample", f"ample-{program.pid}.nettrace")]:
        events, lost = Tools(folder).read_trace(name)
        kept = sum(event.name == "Stocked" for event in events)
        facts.append(f"{kind}: {kept + lost} kept or counted, some lost: {lost > 0}")
    return "\n".join(facts)


def wait_for_socket(folder: Path, pid: int) -> Path:
    for _ in range(100 * TIMEOUT_SECONDS):
        if found := list(folder.glob(f"dotnet-diagnostic-{pid}-*-socket")):
            return found[0]
        time.sleep(0.01)
    raise ToolError("the program has no socket")
