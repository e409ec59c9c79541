#!/usr/bin/env python3
"""Installs Hunch, and follows the documents' commands for .NET's SDK and for single files, outside the checkout."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from assemblies import CSC, MEASURED_ENVIRONMENT, ROOT
from check_packaging import BUILD, CheckError, passes, require, run
from releases import SDK_RELEASE, installation

PROJECTS = ROOT / "tests/sdk"
DOCUMENTS = "".join((ROOT / "docs" / name).read_text() for name in ("hosting.md", "corerun.md", "packing.md"))
TIMEOUT_SECONDS = 600
NATIVE_INSIDE = "-p:IncludeNativeLibrariesForSelfExtract=true"
CANNOT_EXECUTE = 138  # dotnet's exit code if the runtime refuses the app.


@dataclass(frozen=True)
class User:
    """Someone who has installed Hunch, and has a folder to work in."""

    home: Path

    def shell(self, command: str, folder: Path, exit_code: int = 0, **variables: str) -> str:
        """Returns all that it prints. Each process of .NET leaves its name for `witnessed`."""
        environment = MEASURED_ENVIRONMENT | {
            "PATH": f"{self.home}/prefix/bin:{installation(SDK_RELEASE)}:{os.environ['PATH']}",
            "DOTNET_ROOT": str(installation(SDK_RELEASE)),
            "XDG_CACHE_HOME": str(self.home / "cache"),
            "HUNCH_CACHE": "",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "0",
            "DOTNET_BUNDLE_EXTRACT_BASE_DIR": str(self.home / "extracted"),
            "DOTNET_STARTUP_HOOKS": str(self.home / "witness.dll"),
            "WITNESS_FOLDER": str(self.home / "witnessed"),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_NOLOGO": "1",
            # No server outlives its command.
            "MSBUILDDISABLENODEREUSE": "1",
            "UseSharedCompilation": "false",
        }
        try:
            result = subprocess.run(
                ["sh", "-c", command],
                cwd=folder,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise CheckError(str(error)) from error
        complaint = [f"{command} exited with {result.returncode}", *result.stdout.splitlines()[-20:]]
        require(result.returncode == exit_code, "\n".join(complaint))
        return result.stdout

    def follow(self, command: str, folder: Path, more: str = "", exit_code: int = 0, **variables: str) -> str:
        """Runs a line of the documents, with `more` after it."""
        require(re.search(rf"^{re.escape(command)}( +#.*)?$", DOCUMENTS, re.MULTILINE), f"no document says {command}")
        return self.shell(f"{command} {more}", folder, exit_code, **variables)

    def project(self, name: str) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.home))
        shutil.copy(PROJECTS / "Directory.Build.props", folder)
        return Path(shutil.copytree(PROJECTS / name, folder / name))

    def witnessed(self) -> set[str]:
        """Each "RUNTIME PROGRAM" that has run since the last call."""
        files = list((self.home / "witnessed").iterdir())
        for file in files:
            file.unlink()
        return {file.name.rpartition(" ")[0] for file in files}

    def require_only_hunch(self, *programs: str) -> None:
        seen = self.witnessed()
        has_all = all(f"Hunch {program}" in seen for program in programs)
        require(has_all and all(each.startswith("Hunch ") for each in seen), f"these ran: {', '.join(sorted(seen))}")


def require_text(output: str, *patterns: str) -> None:
    for pattern in patterns:
        require(re.search(pattern, output), f"nothing matches {pattern!r} in:\n{output[-2000:]}")


def state_of_installation() -> list[tuple[Path, int]]:
    """Not the times of folders, which any run of the SDK on this machine may change."""
    paths = installation(SDK_RELEASE).rglob("*")
    return sorted((path, 0 if path.is_dir() else path.lstat().st_ctime_ns) for path in paths)


def check_run(user: User) -> None:
    before = state_of_installation()
    project = user.project("greeter")
    user.follow("hunch-exec dotnet build", project)
    user.require_only_hunch("dotnet", "csc")
    require_text(user.follow("hunch-exec dotnet run", project), "Hello, world!")
    user.require_only_hunch("dotnet", "greeter")

    report = user.shell("hunch-exec hunch-exec bin/Debug/net10.0/greeter", project, HUNCH_STATS="1")
    require_text(report, r"library: \d+ methods, of which [1-9]\d+ bound", r"cache: [1-9]\d* methods supplied")
    require_text(user.shell("corerun --show-cache", project), "csc", "greeter")
    user.follow('export DOTNET_ROOT="$(hunch-exec --root)"', project, "; bin/Debug/net10.0/greeter")
    user.require_only_hunch("greeter")
    require(len(list(user.home.glob("cache/hunch-exec/*"))) == 1, "there is more than one private installation")
    require(state_of_installation() == before, "the installation of .NET has changed")


def check_refusals(user: User) -> None:
    shared = Path(tempfile.mkdtemp(dir=user.home))
    shared.chmod(0o777)
    require_text(user.shell("hunch-exec true", shared, 125, XDG_CACHE_HOME=str(shared)), "others can write to")
    require_text(user.shell("hunch-exec", shared, 125), "name a command")
    require_text(user.shell("hunch-exec ./absent", shared, 127), "cannot run ./absent")
    require_text(user.shell("hunch-exec dotnet witness.dll", user.home, CANNOT_EXECUTE), "it has no entry point")


def check_update(user: User) -> None:
    """A new libhunch replaces the private installation's, and the path stays."""
    root = user.shell("hunch-exec --root 2>/dev/null", user.home)
    require(user.shell("hunch-exec --root", user.home) == root, "an installation that is up to date is made again")
    for library in user.home.glob("prefix/**/libhunch.so.1"):
        library.touch()
    require_text(user.shell("hunch-exec --root", user.home), "setting up", f"\n{re.escape(root)}")


def check_servers(user: User) -> None:
    """The compiler server and MSBuild's nodes are on Hunch too."""
    project = user.project("greeter")
    try:
        user.follow("hunch-exec dotnet build", project, MSBUILDNOINPROCNODE="1", UseSharedCompilation="true")
        user.require_only_hunch("dotnet", "MSBuild", "VBCSCompiler")
    finally:
        user.follow("hunch-exec dotnet build-server shutdown", project)


def check_tests(framework: str, user: User) -> None:
    output = user.follow("hunch-exec dotnet test", user.project(framework), exit_code=1)
    require_text(output, "on purpose", r"Failed: +1, Passed: +1,")
    user.require_only_hunch("dotnet", "csc", "vstest.console", "testhost")


def check_testing_platform(user: User) -> None:
    project = user.project("mstest")
    (project / "global.json").write_text('{"test": {"runner": "Microsoft.Testing.Platform"}}')
    output = user.follow("hunch-exec dotnet test", project, exit_code=2, EnableMSTestRunner="true")
    require_text(output, "on purpose", "failed: 1", "succeeded: 1")
    user.require_only_hunch("dotnet", "mstest_tests")


def check_tools(user: User) -> None:
    """A tool that was installed without Hunch."""
    project = user.project("greeter")
    user.shell("dotnet pack -o feed && dotnet tool install greeter --source feed --tool-path tools", project)
    user.witnessed()
    require_text(user.shell("hunch-exec tools/greeter", project), "Hello, world!")
    user.require_only_hunch("greeter")
    require_text(user.shell("hunch-exec dotnet tool list --tool-path tools", project), "greeter")


def check_benchmarks(user: User) -> None:
    project = user.project("benchmarks")
    command = """dotnet run -c Release -- --filter '*' --runtimes net10.0 --coreRun "$(hunch-exec --corerun)\""""
    user.follow(command, project, "--job dry --buildTimeout 500")
    table = next(project.glob("BenchmarkDotNet.Artifacts/results/*-github.md")).read_text()
    require_text(table, r"\| Sum .*CoreRun .*\d [mμn]s", r"\| Sum .*net10\.0 .*\d [mμn]s")
    children = {each.split()[0] for each in user.witnessed() if each.split()[1].startswith("benchmarks-")}
    require(children == {"Hunch", "CoreCLR"}, f"the benchmarks ran on {children}")


def check_harmony(user: User) -> None:
    project = user.project("harmony")
    require_text(user.shell("dotnet run", project), "3\n42\n")
    for command in ("corerun", "hunch-exec dotnet"):
        output = user.shell(f"{command} bin/Debug/net10.0/harmony.dll", project)
        require_text(output, "3\nHarmony and MonoMod cannot patch methods on Hunch.*\n21\n")


def check_bundle(options: str, user: User) -> None:
    """What the app sees of itself is the same as on its own runtime."""
    project = user.project("bundled")
    sources = ROOT / "tests/pack/fixtures"
    compiler = ["cc", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN"]
    run(*compiler, sources / "inner.c", "-o", "libinner.so", cwd=project)
    run(*compiler, sources / "outer.c", "-L.", "-linner", "-o", "libouter.so", cwd=project)
    user.follow("dotnet publish -p:PublishSingleFile=true -o out", project, options)
    (project / "out/bundled").rename(project / "out/app")
    unhooked = {"DOTNET_STARTUP_HOOKS": ""}
    # Hunch goes first, so that it finds nothing extracted.
    outputs = [user.follow("corerun out/app", project, "'a b'", 3, **unhooked) for _ in range(2)]
    if "--self-contained" not in options:
        user.witnessed()
        outputs.append(user.shell("hunch-exec out/app 'a b'", project, 3))
        user.require_only_hunch("bundled")
    expected = user.shell("out/app 'a b'", project, 3, **unhooked)
    require_text(expected, "satellite: Hallo", "native library: 42", "content: a note")
    for output in outputs:
        require(output.endswith(expected), f"it printed:\n{output}and on .NET:\n{expected}")

    if NATIVE_INSIDE in options:
        project.chmod(0o777)
        output = user.shell("corerun out/app", project, 1, DOTNET_BUNDLE_EXTRACT_BASE_DIR=".")
        require_text(output, "cannot extract its files: others can write to")
    os.truncate(project / "out/app", (project / "out/app").stat().st_size - 100)
    require_text(user.shell("corerun out/app", project, 1), "out/app: the single-file app is truncated")


def check_packed_file(user: User) -> None:
    folder = Path(tempfile.mkdtemp(dir=user.home))
    run(CSC, folder / "app.dll", ROOT / "examples/hello.cs")
    unhooked = {"DOTNET_STARTUP_HOOKS": ""}
    user.follow("corerun --save-profile=app.profile app.dll", folder, "", 0, **unhooked)
    user.follow("hunch-pack app.dll -o dist --trim --single-file --profile=app.profile", folder, "", 0, **unhooked)
    require(os.listdir(folder / "dist") == ["app"], "hunch-pack wrote more than one file")
    output = user.shell("env -i HUNCH_STATS=1 dist/app", folder)
    require_text(output, "Hello, world!", r"image: \d+ methods, of which [1-9]\d+ bound")


CHECKS: dict[str, Callable[[User], None]] = {
    "run": check_run,
    "refusals": check_refusals,
    "xunit": partial(check_tests, "xunit"),
    "bundle_dependent": partial(check_bundle, "--no-self-contained"),
    "bundle_compressed": partial(
        check_bundle, f"--self-contained -p:EnableCompressionInSingleFile=true {NATIVE_INSIDE}"
    ),
    "packed_file": check_packed_file,
    "nunit": partial(check_tests, "nunit"),
    "mstest": partial(check_tests, "mstest"),
    "testing_platform": check_testing_platform,
    "servers": check_servers,
    "tools": check_tools,
    "benchmarks": check_benchmarks,
    "harmony": check_harmony,
    "bundle_native": partial(check_bundle, f"--no-self-contained {NATIVE_INSIDE} -p:DebugType=embedded"),
    "bundle_trimmed": partial(check_bundle, "--self-contained -p:PublishTrimmed=true"),
    "bundle_extracted": partial(check_bundle, "--no-self-contained -p:IncludeAllContentForSelfExtract=true"),
    "bundle_extracted_whole": partial(check_bundle, "--self-contained -p:IncludeAllContentForSelfExtract=true"),
    "update": check_update,
}
QUICK_CHECKS = ["run", "refusals", "xunit", "bundle_dependent", "bundle_compressed", "packed_file"]


def install(home: Path) -> User:
    (home / "witnessed").mkdir(parents=True)
    run("cmake", "--install", BUILD, "--prefix", home / "prefix", "--strip")
    run(CSC, home / "witness.dll", PROJECTS / "witness.cs", "-target:library")
    return User(home)


def check_afresh(name: str, user: User) -> None:
    user.witnessed()
    CHECKS[name](user)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a check's name: {', '.join(CHECKS)}")
    parser.add_argument("--quick", action="store_true", help=f"only these: {', '.join(QUICK_CHECKS)}")
    arguments = parser.parse_args()
    names = QUICK_CHECKS if arguments.quick else list(CHECKS)
    names = [name for name in names if not arguments.filters or any(text in name for text in arguments.filters)]
    if not names:
        sys.exit(f"no check matches {' '.join(arguments.filters)}; the checks are {', '.join(CHECKS)}")
    with tempfile.TemporaryDirectory() as folder:
        try:
            user = install(Path(folder).resolve() / "chez Zoé")
        except CheckError as error:
            sys.exit(f"FAIL: {error}")
        passed = sum(passes(name, partial(check_afresh, name, user)) for name in names)
    print(f"sdk: {passed} of {len(names)} passed")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
