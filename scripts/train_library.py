#!/usr/bin/env python3
"""Runs the training programs, and merges what they use of the shared frameworks into the class library's profile."""

import argparse
import os
import pty
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from assemblies import ROOT, compile_source
from profile_file import HAD_HOT_LOOP, HISTOGRAM_CAPACITY, WAS_HOT, WAS_WARM, Method, Name, Probe, decode, encode
from projects import publish, published_assembly
from releases import dotnet, frameworks, parse_with_release, release

LIBRARY = ROOT / "runtime/library"
TIMEOUT_SECONDS = 300

# A method that is optimised takes twenty times as long to compile, and four times the room.
MOST_OPTIMIZED = 3_000

# Each run's counts at a probe are scaled down to this, so that one long loop does not outvote the other programs.
LARGEST_VOTE = 1_000


@dataclass(frozen=True)
class Run:
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=lambda: {"LANG": "en_US.UTF-8"})
    has_terminal: bool = False


def hello_runs() -> list[Run]:
    """The console and the culture start in several ways."""
    hello = [str(compile_source(ROOT / "examples/hello.cs"))]
    invariant = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    return [Run(hello), Run(hello, {}), Run(hello, invariant), Run(hello, has_terminal=True)]


def training_runs() -> list[Run]:
    publish(LIBRARY / "training/training.slnx")
    tools, services = (str(published_assembly(project)) for project in ("tools", "services"))
    runs = [Run([tools, "console"], has_terminal=True), Run([tools, "cultures"], {})]
    for assembly in (tools, services):
        names = subprocess.run([dotnet(), assembly], capture_output=True, text=True, check=True).stdout.split()
        runs += [Run([assembly, name]) for name in names]
    return runs


def profile_of(run: Run, corerun: Path) -> list[Method]:
    """The program sees nothing of the user's environment but where .NET is, so no proxy and no home."""
    keyboard, terminal = pty.openpty()
    with tempfile.TemporaryDirectory() as folder, open(keyboard, "rb"), open(terminal, "rb"):
        inherited = {
            name: os.environ[name] for name in ("PATH", "DOTNET_ROOT", "DOTNET_ROLL_FORWARD") if name in os.environ
        }
        result = subprocess.run(
            [corerun, "--cache=off", "--save-profile=saved.profile", *run.arguments],
            cwd=folder,
            env=inherited | {"HOME": folder, "TMPDIR": folder, "TERM": "xterm"} | run.variables,
            stdin=terminal if run.has_terminal else subprocess.DEVNULL,
            stdout=terminal if run.has_terminal else subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if result.returncode != 0:
            sys.exit(f"{' '.join(run.arguments)} exited with {result.returncode}:\n{result.stderr.decode()}")
        return decode(Path(folder, "saved.profile").read_bytes())


def add_probe(total: Probe, probe: Probe, own: frozenset[str]) -> None:
    """A target outside the method's `own` assemblies counts as a miss: another program may never load it."""
    seen = sum(probe.edge_counts) + sum(probe.targets.values()) + probe.overflow_count

    def vote(count: int) -> int:
        return -(-count * LARGEST_VOTE // max(seen, LARGEST_VOTE))  # Rounds up, since 0 means never.

    total.edge_counts = [sum_ + vote(count) for sum_, count in zip(total.edge_counts, probe.edge_counts, strict=True)]
    total.overflow_count += vote(probe.overflow_count)
    for target, count in probe.targets.items():
        if target.assemblies <= own:
            total.targets[target] = total.targets.get(target, 0) + vote(count)
        else:
            total.overflow_count += vote(count)


def keep_commonest_targets(probe: Probe) -> None:
    kept = dict(Counter(probe.targets).most_common(HISTOGRAM_CAPACITY))
    probe.overflow_count += sum(probe.targets.values()) - sum(kept.values())
    probe.targets = kept


def merge(hellos: list[list[Method]], others: list[list[Method]], shared: frozenset[str]) -> list[Method]:
    """What hello world calls comes first, and then what most programs do. Ties are in the order of first calls."""
    merged: dict[Name, Method] = {}
    users: Counter[Name] = Counter()
    merit: Counter[Name] = Counter()
    for method in (method for run in hellos + others for method in run if method.name.assemblies <= shared):
        total = merged.setdefault(method.name, Method(method.name, method.body_hash, 0, {}))
        total.heat |= method.heat
        users[method.name] += 1
        merit[method.name] += 3 if method.heat & (WAS_HOT | HAD_HOT_LOOP) else 1 if method.heat & WAS_WARM else 0
        for place, probe in method.probes.items():
            empty = Probe([0] * len(probe.edge_counts), probe.holds_methods)
            add_probe(total.probes.setdefault(place, empty), probe, method.name.assemblies | {"System.Private.CoreLib"})

    first = dict.fromkeys(method.name for run in hellos for method in run if method.name in merged)
    rest = [name for name, _ in users.most_common() if name not in first]
    names = [*first, *rest]
    for name in sorted(names, key=lambda name: (merit[name], users[name]), reverse=True)[MOST_OPTIMIZED:]:
        merged[name].heat = 0
    for name in names:
        for probe in merged[name].probes.values():
            keep_commonest_targets(probe)
    return [merged[name] for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to run")
    parser.add_argument("-o", "--output", type=Path, help="the file to write, if not the release's own")
    arguments = parse_with_release(parser)
    corerun = arguments.corerun.resolve()
    shared = frozenset(path.stem for folder in frameworks() for path in folder.glob("*.dll"))

    hellos, others = ([profile_of(run, corerun) for run in runs] for runs in (hello_runs(), training_runs()))
    methods = merge(hellos, others, shared)
    output = arguments.output or LIBRARY / f"common-{release()}.profile"
    size = output.write_bytes(encode(methods))
    optimized = sum(method.heat != 0 for method in methods)
    print(f"{output}: {len(methods)} methods, of which {optimized} are to be optimised, in {size} bytes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
