#!/usr/bin/env python3
"""Gets Hunch in each way that a user can, and runs a program and a host on it, outside the checkout."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from assemblies import CORES, CSC, PROGRAM_ENVIRONMENT, ROOT

BUILD = ROOT / "build"
EMBEDDING = ROOT / "examples/embedding"
TIMEOUT_SECONDS = 1200


class CheckError(Exception):
    """What went wrong, in a few lines."""


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """Returns the output."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words,
            cwd=cwd,
            env=PROGRAM_ENVIRONMENT | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CheckError(str(error)) from error
    if result.returncode != 0:
        lines = (result.stdout + result.stderr).splitlines()
        raise CheckError("\n".join([f"{shlex.join(words)} exited with {result.returncode}", *lines[-20:]]))
    return result.stdout


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise CheckError(complaint)


def require_output(executable: Path, assembly: Path, expected: str) -> None:
    output = run(executable, assembly, cwd=assembly.parent)
    require(output == expected, f"{executable} printed {output!r}, and not {expected!r}")


def run_program(corerun: Path, folder: Path) -> None:
    run(CSC, folder / "hello.dll", ROOT / "examples/hello.cs")
    require_output(corerun, folder / "hello.dll", "Hello, world!\n")


def run_host(host: Path, folder: Path) -> None:
    run(CSC, folder / "greeter.dll", EMBEDDING / "greeter.cs", "-target:library")
    require_output(host, folder / "greeter.dll", "Hello, C!!!\n")


def run_packed_program(prefix: Path, folder: Path) -> None:
    """Packs what run_program compiled."""
    run(prefix / "bin/hunch-pack", folder / "hello.dll", "--trim", "--output", folder / "packed")
    require(not list(folder.glob("packed/*-1[01].*")), "the folder has the installation's images or profiles")
    require_output(folder / "packed/hello", folder / "hello.dll", "Hello, world!\n")


def run_game(prefix: Path, folder: Path) -> None:
    """Follows the commands of docs/embedding.md, and requires what it shows them to print."""
    section = (ROOT / "docs/embedding.md").read_text().partition("## A game loop")[2]
    commands, expected = re.findall(r"```\w*\n(.*?)```", section, re.DOTALL)[:2]
    game = shutil.copytree(EMBEDDING, folder / "game")
    # A shell splits what pkg-config prints at any space.
    libraries = folder / "linked" / next(prefix.rglob("hunch.pc")).parents[1].relative_to(prefix)
    (folder / "linked").symlink_to(prefix)
    places = {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"), "LD_LIBRARY_PATH": str(libraries)}
    path = f"{os.environ['DOTNET_ROOT']}:{os.environ['PATH']}"
    output = run("bash", "-ec", f"exec 2>&1\n{commands}", cwd=game, PATH=path, MSBUILDDISABLENODEREUSE="1", **places)
    require(f"{expected}heap: " in output and "HUNCH_" not in output, f"the game printed {output}")
    require((game / "game.profile").exists(), "the game saved no profile")


def configure_host(project: str, folder: Path, *options: str) -> Path:
    """Configures a copy of a project of tests/packaging, and returns its build folder."""
    source = folder / project
    shutil.copytree(ROOT / "tests/packaging" / project, source)
    shutil.copy(EMBEDDING / "hello_host.c", source)
    run("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    return source / "build"


def build_and_run(build: Path, folder: Path) -> None:
    run("cmake", "--build", build, "--parallel", str(CORES))
    run_host(build / "host", folder)
    run_program(Path((build / "corerun_path").read_text()), folder)


def check_prefix(prefix: Path, folder: Path) -> None:
    build_and_run(configure_host("installed", folder, f"-DCMAKE_PREFIX_PATH={prefix}"), folder)
    run_packed_program(prefix, folder)

    description = next(prefix.rglob("hunch.pc"))
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "hunch", PKG_CONFIG_PATH=str(description.parent)))
    host = folder / "host"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    run("cc", *strict, EMBEDDING / "hello_host.c", *flags, f"-Wl,-rpath,{description.parents[1]}", "-o", host)
    run_host(host, folder)
    require("[libhunch.so.1]" in run("readelf", "--dynamic", host), "the host does not ask for a versioned soname")


def check_install(folder: Path) -> None:
    run("cmake", "--install", BUILD, "--prefix", folder / "first place")
    prefix = (folder / "first place").rename(folder / "moved prefix")
    check_prefix(prefix, folder)
    run_game(prefix, folder)
    require((prefix / "libexec/hunch/library-10.image").exists(), "installing did not precompile the class library")

    for command in ("corerun", "hunch-exec", "hunch-pack"):
        manual = (prefix / f"share/man/man1/{command}.1").read_text().replace("\\-", "-")
        names = re.findall(r"--[a-z-]+|\b(?:CORE|DOTNET|HUNCH)_\w+", run(prefix / "bin" / command, "--help"))
        missing = [name for name in names if name not in manual]
        require(names and not missing, f"{command}'s man page lacks {', '.join(missing)}")


def check_archive(folder: Path) -> None:
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", folder)
    run("tar", "--extract", "--file", next(folder.glob("*.tar.gz")), cwd=folder)
    check_prefix(next(folder.glob("hunch-*/bin")).parent, folder)


def check_deb(folder: Path) -> None:
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", folder)
    package = next(folder.glob("*.deb"))
    dependencies = run("dpkg-deb", "--field", package, "Depends")
    require("libc6" in dependencies and "libmimalloc" in dependencies, f"the .deb depends on {dependencies}")
    run("dpkg-deb", "--extract", package, folder / "root")
    check_prefix(folder / "root/usr", folder)
    require(not list(folder.glob("root/**/*.image")), "the .deb holds code for the processor that built it")
    require("--precompile-library" in run("dpkg-deb", "--info", package, "postinst"), "the .deb precompiles nothing")
    run(folder / "root/usr/bin/corerun", "--precompile-library")


def commit_working_files(repository: Path) -> None:
    """Makes a repository of the checkout as it is now, whether that is committed or not."""
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", "build-*", ".cache", ".git"))
    run("git", "init", "--initial-branch=main", cwd=repository)
    run("git", "add", "--all", cwd=repository)
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgSign=false"]
    run("git", *identity, "commit", "--message=Copy the checkout", cwd=repository)


def check_fetch(folder: Path) -> None:
    commit_working_files(folder / "hunch")
    # This builds all of Hunch again, which clang does quickest, without optimisation or debugging information.
    quick = ["-DCMAKE_CXX_COMPILER=clang++-19", "-DCMAKE_CXX_FLAGS_DEBUG=-O0", "-DCMAKE_BUILD_TYPE=Debug"]
    build = configure_host("fetched", folder, f"-DREPOSITORY=file://{folder}/hunch", *quick)

    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).name: entry["command"] for entry in entries}
    require(not any(name.endswith("_test.cpp") for name in commands), "a subproject has tests")
    require(not any("-Werror" in command for command in commands.values()), "a subproject stops at warnings")
    flags = [word for word in shlex.split(commands["hello_host.c"]) if word.startswith(("-D", "-I", "-W", "-f", "-O"))]
    require(flags == [f"-I{build}/_deps/hunch-src/runtime/include"], f"the parent compiles with {flags}")
    require(not (build / "CPackConfig.cmake").exists(), "a subproject configures CPack")

    build_and_run(build, folder)
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    require(not (folder / "prefix").exists(), "a subproject installs itself unasked")


CHECKS: dict[str, Callable[[Path], None]] = {
    "install": check_install,
    "archive": check_archive,
    "deb": check_deb,
    "fetch": check_fetch,
}


def passes(name: str, check: Callable[[], None]) -> bool:
    start = time.monotonic()
    try:
        check()
    except CheckError as error:
        print(f"FAIL {name}: {error}", flush=True)
        return False
    print(f"{name}: {time.monotonic() - start:.1f} s", flush=True)
    return True


def check_in_new_folder(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        CHECKS[name](Path(folder).resolve())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"part of a check's name: {', '.join(CHECKS)}")
    filters = parser.parse_args().filters
    names = [name for name in CHECKS if not filters or any(text in name for text in filters)]
    if not names:
        sys.exit(f"no check matches {' '.join(filters)}; the checks are {', '.join(CHECKS)}")
    passed = sum(passes(name, partial(check_in_new_folder, name)) for name in names)
    print(f"packaging: {passed} of {len(names)} passed")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
