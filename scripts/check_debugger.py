#!/usr/bin/env python3
"""Installs Hunch outside the checkout, and debugs programs on it with Visual Studio's protocol client."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from assemblies import CSC, PROGRAM_ENVIRONMENT, ROOT
from check_packaging import CheckError, run
from debug_adapter import BUILDS
from projects import publish, published_assembly, sdk_launcher
from releases import parse_with_release

TESTS = ROOT / "tests/debugger"


def compile_programs(folder: Path) -> None:
    sources = Path(shutil.copytree(TESTS / "programs", folder / "src"))
    others = [f'"{path}"' for path in sorted(sources.glob("*.cs")) if path.name != "plugin.cs"]
    for build, options in BUILDS.items():
        run(CSC, folder / build / "program.dll", *others, ROOT / "scripts/implicit_usings.cs", *options)
        run(CSC, folder / build / "plugin.dll", f'"{sources / "plugin.cs"}"', "-target:library", *options)
    symbols = Path(shutil.copytree(folder / "debug", folder / "damaged")) / "program.pdb"
    symbols.write_bytes(symbols.read_bytes()[:1000])


def install(folder: Path) -> Path:
    prefix = folder / "prefix"
    run("cmake", "--install", ROOT / "build", "--prefix", prefix)
    libraries = next(prefix.rglob("libhunch.so")).parent
    link = [f"-L{libraries}", "-lhunch", f"-Wl,-rpath,{libraries}"]
    run("cc", "-Wall", "-Werror", folder / "src/host.c", f"-I{prefix / 'include'}", *link, "-o", folder / "host")
    return prefix


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a test's name, such as Stepping.")
    parser.add_argument("--emulated", type=Path, metavar="CORERUN", help="test this one, and install nothing")
    arguments = parse_with_release(parser)
    publish(TESTS / "client/debugger_client.csproj")
    with tempfile.TemporaryDirectory(prefix="débogage et ") as name:
        folder = Path(name).resolve()
        environment = dict(PROGRAM_ENVIRONMENT)
        manifest = ROOT / "packaging/vscode/package.json"
        try:
            compile_programs(folder)
            if not arguments.emulated:
                prefix = install(folder)
                manifest = prefix / "share/hunch/vscode/package.json"
                environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        except CheckError as error:
            sys.exit(str(error))
        client = [sdk_launcher(), published_assembly("debugger_client"), folder, manifest, arguments.emulated or ""]
        return subprocess.run(
            [*map(str, client), *arguments.filters], cwd=folder, env=environment, check=False
        ).returncode


if __name__ == "__main__":
    sys.exit(main())
