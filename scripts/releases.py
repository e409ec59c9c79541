"""The release of .NET that the scripts compile for, run on and compare with.

It is kept in HUNCH_DOTNET, so that it passes from ./dev to the scripts, and from them to the compilers.
"""

import argparse
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASES = (10, 11)
SDK_RELEASE = RELEASES[0]  # The others come from NuGet: see setup.sh.
NEWEST_RELEASE = RELEASES[-1]


def release() -> int:
    return int(os.environ.get("HUNCH_DOTNET", SDK_RELEASE))


def variables_for(major: int) -> dict[str, str]:
    """With these, what the SDK has built for its own release runs on the chosen one, under corerun and dotnet alike."""
    variables = {"HUNCH_DOTNET": str(major)}
    home = installation(major)
    if major != SDK_RELEASE and "HUNCH_TESTED_FRAMEWORK" not in os.environ:
        variables |= {"DOTNET_ROOT": str(home), "DOTNET_ROLL_FORWARD": "Major"}
    return variables


def parse_with_release(parser: argparse.ArgumentParser, default: int = SDK_RELEASE) -> argparse.Namespace:
    """Parses the command line, with a --dotnet option that chooses the release."""
    default = int(os.environ.get("HUNCH_DOTNET", default))
    parser.add_argument(
        "--dotnet", type=int, choices=RELEASES, default=default, help=f"the release of .NET (default: {default})"
    )
    arguments = parser.parse_intermixed_args()
    # Modules copy the environment as they are imported, so the script starts again if that must change.
    environment = os.environ | variables_for(arguments.dotnet)
    if arguments.dotnet != release() or (arguments.dotnet != SDK_RELEASE and environment != dict(os.environ)):
        os.execve(sys.executable, sys.orig_argv, environment)
    return arguments


@cache
def installation(major: int) -> Path:
    """The folder that holds a release's `dotnet`. Fetches it if need be."""
    link = ROOT / "build" / ("framework" if major == SDK_RELEASE else "installation")
    if not link.exists():
        subprocess.run([ROOT / "dev", "setup", "--dotnet", str(major)], check=True)
    return link.resolve().parents[2] if major == SDK_RELEASE else link.resolve()


def dotnet() -> str:
    return str(installation(release()) / "dotnet")


def rival() -> str:
    """What every ratio is against."""
    return f".NET {release()}"


def newest(pattern: str, major: int = SDK_RELEASE) -> Path:
    """The file or folder of a release's installation whose path has the highest version."""
    paths = installation(major).glob(pattern)
    return max(paths, key=lambda path: [int(part) for part in str(path).replace("/", ".").split(".") if part.isdigit()])


def frameworks() -> list[Path]:
    """The folders of the class library and of ASP.NET Core."""
    return [newest(f"shared/Microsoft.{name}.App/{release()}.*", release()) for name in ("NETCore", "AspNetCore")]
