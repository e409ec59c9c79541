#!/usr/bin/env python3
"""Runs real packages and the SDK's compilers on dotnet and then on corerun, and compares what they do."""

import argparse
import difflib
import functools
import hashlib
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from assemblies import PROGRAM_ENVIRONMENT, ROOT, compile_source, with_other_version_id
from diagnostic_tools import ToolError, flood_a_stalled_reader, use_tools
from microsoft_trimmer import trim
from projects import ARTIFACTS, publish, published_assembly, references, sdk_launcher
from releases import SDK_RELEASE, dotnet, frameworks, newest, parse_with_release, release
from run_programs import USED_CACHE, excerpt

SOURCES = ROOT / "tests/ecosystem"
TIMEOUT_SECONDS = 600

# A benchmark that is too short to mean anything, but goes through every stage.
BRIEF_BENCHMARK = ["--warmupCount", "1", "--iterationCount", "3", "--invocationCount", "256", "--outliers=DontRemove"]


class JobError(Exception):
    """What went wrong, in a few lines."""


@dataclass(frozen=True)
class Host:
    """A runtime, and an empty folder for one job to work in."""

    command: list[str]
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    reports: list[str] = field(default_factory=list)  # What each run wrote to stderr.

    def run(self, *arguments: str | Path, exit_code: int = 0, cwd: Path | None = None) -> str:
        """Returns the output."""
        command = [*self.command, *map(str, arguments)]
        try:
            result = subprocess.run(
                command,
                cwd=cwd or self.folder,
                env=PROGRAM_ENVIRONMENT | self.variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as expired:
            raise JobError(f"{command[0]} timed out") from expired
        if result.returncode != exit_code:
            lines = (result.stderr or result.stdout).splitlines()
            raise JobError("\n".join([f"{command[0]} exited with {result.returncode}", *lines[-20:]]))
        self.reports.append(result.stderr)
        return result.stdout

    def digest(self, name: str) -> str:
        return f"{name}: {hashlib.sha256((self.folder / name).read_bytes()).hexdigest()}\n"


@dataclass(frozen=True)
class PackingHost(Host):
    """Packs each assembly with `command`, and runs the folder in its place."""

    def run(self, *arguments: str | Path, exit_code: int = 0, cwd: Path | None = None) -> str:
        packed = self.folder / "packed"
        super().run(arguments[0], "--quiet", "--output", packed)
        launcher = Host([str(packed / Path(arguments[0]).stem)], self.folder)
        return launcher.run(*arguments[1:], exit_code=exit_code, cwd=cwd)


@dataclass(frozen=True)
class TrainingHost(Host):
    """Runs each assembly once in another folder, to save a profile, and then packs it with that."""

    def run(self, *arguments: str | Path, exit_code: int = 0, cwd: Path | None = None) -> str:
        with tempfile.TemporaryDirectory() as folder:
            profile = Path(folder) / "saved.profile"
            trainer = Host([str(ROOT / "build/corerun"), f"--save-profile={profile}"], Path(folder))
            trainer.run(*arguments, exit_code=exit_code, cwd=cwd)
            packer = PackingHost([*self.command, f"--profile={profile}"], self.folder)
            return packer.run(*arguments, exit_code=exit_code, cwd=cwd)


@dataclass(frozen=True)
class EditingHost(Host):
    """Runs another build of each assembly, in a folder of links to what lies beside it."""

    def run(self, *arguments: str | Path, exit_code: int = 0, cwd: Path | None = None) -> str:
        index = next(index for index, argument in enumerate(arguments) if str(argument).endswith(".dll"))
        assembly = self.folder / arguments[index]
        with tempfile.TemporaryDirectory() as folder:
            for path in assembly.parent.iterdir():
                if path != assembly:
                    Path(folder, path.name).symlink_to(path)
            edited = Path(folder, assembly.name)
            edited.write_bytes(with_other_version_id(assembly))
            # MSBuild would look for its SDK around the copy.
            host = Host(self.command, self.folder, self.variables | {"MSBUILD_EXE_PATH": str(assembly)})
            return host.run(*arguments[:index], edited, *arguments[index + 1 :], exit_code=exit_code, cwd=cwd)


def run_unit_tests(host: Host) -> str:
    host.run(published_assembly("unit_tests"), "-xml", "results.xml", exit_code=1)
    tests = ElementTree.parse(host.folder / "results.xml").iter("test")
    details = ("output", "reason", "failure/message")
    results = [[test.get("name"), test.get("result"), *(test.findtext(name) for name in details)] for test in tests]
    if not results:
        raise JobError("xunit found no test")
    return "\n".join(sorted(map(str, results)))


def run_benchmarks_in_process(host: Host) -> str:
    return host.run(published_assembly("benchmarks"), *BRIEF_BENCHMARK, "--inProcess")


def run_benchmarks_in_child(host: Host) -> str:
    """On dotnet there is no corerun to point at, so BenchmarkDotNet works in process there."""
    if host.command == [dotnet()]:
        return run_benchmarks_in_process(host)
    # BenchmarkDotNet copies the folder that corerun is in, and finds the project through the working directory.
    (host.folder / "runtime").mkdir()
    corerun = shutil.copy(host.command[0], host.folder / "runtime")
    options = ["--coreRun", corerun, "--cli", sdk_launcher(), "--artifacts", host.folder]
    return host.run(published_assembly("benchmarks"), *BRIEF_BENCHMARK, *options, "--buildTimeout", "500", cwd=SOURCES)


def sorted_lines(messages: str) -> str:
    """A compiler works on several threads, and prints its warnings in the order that they finish."""
    return "".join(sorted(messages.splitlines(keepends=True)))


def compile_csharp(host: Host, project: Path = SOURCES / "libraries") -> str:
    """By default compiles this suite's own use of four libraries, whose assemblies are among the references."""
    libraries = [f"-r:{path}" for path in sorted(published_assembly("libraries").parent.glob("[A-Z]*.dll"))]
    sources = [*sorted(project.glob("*.cs")), ROOT / "scripts/implicit_usings.cs"]
    options = ["-nologo", "-noconfig", "-optimize", "-deterministic", "-debug:portable", f"-pathmap:{host.folder}=/"]
    compiler = newest("sdk/10.*/Roslyn/bincore/csc.dll")
    messages = host.run(compiler, *options, *references(), *libraries, "-out:out.dll", *sources)
    return sorted_lines(messages) + host.digest("out.dll") + host.digest("out.pdb")


def compile_and_run_fsharp(host: Host, source: Path = SOURCES / "fsharp/program.fs") -> str:
    compiler = newest("sdk/10.*/FSharp/fsc.dll")
    core = shutil.copy(compiler.with_name("FSharp.Core.dll"), host.folder)
    shutil.copy(ROOT / "tests/ecosystem/fsharp/program.runtimeconfig.json", host.folder)
    options = ["--nologo", "--noframework", "--targetprofile:netcore", "--optimize+", "--tailcalls+"]
    options += ["--deterministic+", f"--pathmap:{host.folder}=/", f"-r:{core}", *references()]
    messages = host.run(compiler, *options, "--out:program.dll", source)
    return sorted_lines(messages) + host.digest("program.dll") + host.run("program.dll")


def call_instructions(host: Host) -> str:
    """The second run has corerun optimise every method."""
    assembly = compile_source(SOURCES / "instruction_sets.cs")
    if host.command != [dotnet()]:
        return host.run(assembly) + host.run("--tier=1", assembly)
    # Hunch stops at AVX2, so dotnet must choose among the same instructions.
    return 2 * replace(host, variables={"DOTNET_EnableAVX512": "0"}).run(assembly)


def build_project(host: Host, project: Path = SOURCES / "msbuild/greeter.csproj") -> str:
    """MSBuild restores and builds in its own process, but for the compiler. The project needs no package."""
    shutil.copytree(project.parent, host.folder, dirs_exist_ok=True)
    options = ["-restore", "-nologo", "-verbosity:minimal", "-nodeReuse:false", "-p:UseSharedCompilation=false"]
    options += [f"-p:RestoreSources={host.folder}", f"-p:PathMap={host.folder}=/", "-p:OutputPath=out"]
    builder = replace(host, variables={"DOTNET_HOST_PATH": sdk_launcher()})
    builder.run(newest("sdk/10.*/MSBuild.dll"), *options, project.name)
    products = sorted(path.name for path in (host.folder / "out").iterdir())
    return "".join(host.digest(f"out/{name}") for name in products) + host.run(f"out/{project.stem}.dll")


def run_powershell(host: Host, script: Path = SOURCES / "powershell.ps1") -> str:
    variables = {"HOME": str(host.folder), "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    shell = published_assembly("frameworks").parent / "powershell/pwsh.dll"
    return replace(host, variables=variables).run(shell, "-NoProfile", "-File", script)


def walk_reflection(stride: int) -> Callable[[Host], str]:
    """Takes every type, or one in `stride`, of the class library and ASP.NET Core."""

    def walk(host: Host) -> str:
        return host.run(compile_source(SOURCES / "reflection.cs"), str(stride), *frameworks())

    return walk


@functools.cache
def trimmed_app() -> Path:
    published = published_assembly("trimmed")
    if release() == SDK_RELEASE:
        return published
    folder = ARTIFACTS / f"trimmed{release()}"
    shutil.rmtree(folder, ignore_errors=True)
    return trim(SOURCES / "trimmed/program.cs", published, folder)


def app(project: str, *arguments: str, exit_code: int = 0) -> Callable[[Host], str]:
    return lambda host: host.run(published_assembly(project), *arguments, exit_code=exit_code)


# Each returns a text that must be the same on both runtimes.
JOBS: dict[str, Callable[[Host], str]] = {
    "newtonsoft": app("libraries", "newtonsoft"),
    "markdig": app("libraries", "markdig"),
    "jint": app("libraries", "jint"),
    "sqlite": app("libraries", "sqlite"),
    "xunit": run_unit_tests,
    "nunit": app("frameworks", "nunit"),
    "autofac": app("frameworks", "autofac"),
    "web": app("web"),
    "mvc": app("mvc"),
    "older": app("older"),
    "trimmed": lambda host: host.run(trimmed_app(), exit_code=3),
    "benchmarks_in_process": run_benchmarks_in_process,
    "benchmarks_in_child": run_benchmarks_in_child,
    "instruction_sets": call_instructions,
    "csharp": compile_csharp,
    "fsharp": compile_and_run_fsharp,
    "msbuild": build_project,
    "powershell": run_powershell,
    "diagnostic_tools": lambda host: use_tools(host.command, host.folder, host.command != [dotnet()]),
    "diagnostic_buffers": lambda host: flood_a_stalled_reader(host.command, host.folder),
    "diagnostic_events": lambda host: host.run(compile_source(SOURCES / "runtime_events.cs")),
    "diagnostic_metrics": app("mvc", "telemetry"),
    "reflection_sample": walk_reflection(10),
    "reflection_whole": walk_reflection(1),
}

# These take long, so they run only when a filter names them.
LONG_JOBS = {"reflection_whole"}

# BenchmarkDotNet builds the child for the release that it runs on, which takes that release's SDK.
SDK_JOBS = {"benchmarks_in_child"}

# What the first tests is a child, which BenchmarkDotNet starts with none of our options. Most of the others' time is
# that of .NET's tools.
UNCACHED_JOBS = {"benchmarks_in_child", *(name for name in JOBS if name.startswith("diagnostic_"))}

# The jobs of --packed, and hunch-pack's options for each. The roots are those that its warnings call for.
PACKED_JOBS: dict[str, list[str]] = {
    "newtonsoft": [
        "--trim",
        "--root=libraries",
        "--root=Newtonsoft.Json",
        "--complete-metadata",
        "-pNewtonsoft.Json.Linq.JToken.DynamicIsSupported=true",
    ],
    "markdig": ["--trim"],
    "sqlite": ["--trim"],
    "xunit": [],
    "web": ["--trim", "--root=web"],
    "trimmed": ["--trim"],
    "benchmarks_in_process": ["--trim", "--complete-metadata"],
    "csharp": ["--trim"],
}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_job(name: str, command: list[str], kind: type[Host] = Host, needs_cache: bool = False) -> tuple[str, str]:
    """Returns the job's text, and how long it took."""
    start, processor_start = time.monotonic(), processor_seconds()
    with tempfile.TemporaryDirectory() as folder:
        host = kind(command, Path(folder).resolve())
        text = JOBS[name](host)
    if needs_cache and not USED_CACHE.search(host.reports[0].encode()):
        raise JobError("no code was taken from the cache")
    return text, f"{time.monotonic() - start:.2f} s ({processor_seconds() - processor_start:.2f} of CPU)"


def run_with_cache(name: str, command: list[str], state: str) -> Iterator[tuple[str, str]]:
    """The runs that fill the cache count too, unless they are of another build."""
    with tempfile.TemporaryDirectory() as cache:
        # Checked mode does without the class library's image, which a user's cache is stacked on.
        command = ["env", "--unset=HUNCH_CHECKED", *command, f"--cache={cache}"]
        first = run_job(name, command, EditingHost if state == "edited" else Host)
        if not any(Path(cache).glob("*/*.code")):
            raise JobError("nothing was saved in the cache")
        if state != "edited":
            yield first
        if state != "cold":
            yield run_job(name, [*command, "--stats"], needs_cache=True)


def check(name: str, command: list[str], host: type[Host], cache_state: str | None = None) -> bool:
    our_times = []
    try:
        expected, their_time = run_job(name, [dotnet()])
        runs = run_with_cache(name, command, cache_state) if cache_state else [run_job(name, command, host)]
        for actual, our_time in runs:
            our_times.append(our_time)
            if actual != expected:
                differences = difflib.unified_diff(expected.splitlines(), actual.splitlines(), n=0, lineterm="")
                raise JobError("\n".join(["output differs (- dotnet, + corerun):", *excerpt(list(differences)[2:])]))
    except (JobError, ToolError) as error:
        print(f"FAIL {name}: {error}", flush=True)
        return False
    print(f"{name}: {', then '.join(our_times)}, and {their_time} on dotnet", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a job's name: {', '.join(JOBS)}")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--tier=1")
    parser.add_argument("--packed", action="store_true", help="run what hunch-pack makes of each program")
    parser.add_argument("--image", action="store_true", help="with --packed: save a profile first, and pack with it")
    parser.add_argument(
        "--cache",
        choices=["cold", "warm", "edited"],
        help="use a code cache: an empty one, then also the one that this leaves, or one that another build left",
    )
    arguments = parse_with_release(parser)
    if arguments.cache and arguments.packed:
        parser.error("--cache does not go with --packed")
    if arguments.image and not arguments.packed:
        parser.error("--image needs --packed")
    jobs = list(PACKED_JOBS) if arguments.packed else list(JOBS)
    if arguments.cache:
        jobs = [name for name in jobs if name not in UNCACHED_JOBS]
    if release() != SDK_RELEASE:
        jobs = [name for name in jobs if name not in SDK_JOBS]
    names = [name for name in jobs if any(text in name for text in arguments.filters)]
    if not arguments.filters:
        names = [name for name in jobs if name not in LONG_JOBS]
    if not names:
        sys.exit(f"no job matches {' '.join(arguments.filters)}; the jobs are {', '.join(jobs)}")

    publish(SOURCES / "ecosystem.slnx")
    if arguments.packed:
        host = TrainingHost if arguments.image else PackingHost
        passed = sum(check(name, [str(ROOT / "build/hunch-pack"), *PACKED_JOBS[name]], host) for name in names)
    else:
        command = [str(arguments.corerun.resolve()), *arguments.option]
        passed = sum(check(name, command, Host, arguments.cache) for name in names)
    print(f"ecosystem: {passed} of {len(names)} passed")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
