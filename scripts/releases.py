"""The release of .NET that the scripts compile for, run on and compare with.

It is kept in HUNCH_DOTNET, so that it passes from ./dev to the scripts, and from them to the compilers.
"""

import argparse
import os
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASES = (10, 11)
SDK_RELEASE = RELEASES[0]  # The others come from NuGet: see setup.sh.


def release() -> int:
    return int(os.environ.get("HUNCH_DOTNET", SDK_RELEASE))


def parse_with_release(parser: argparse.ArgumentParser, default: int = SDK_RELEASE) -> argparse.Namespace:
    """Parses the command line, with a --dotnet option that chooses the release."""
    default = int(os.environ.get("HUNCH_DOTNET", default))
    parser.add_argument(
        "--dotnet", type=int, choices=RELEASES, default=default, help=f"the release of .NET (default: {default})"
    )
    arguments = parser.parse_intermixed_args()
    os.environ["HUNCH_DOTNET"] = str(arguments.dotnet)
    installation(arguments.dotnet)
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
