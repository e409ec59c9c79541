#!/usr/bin/env python3
"""Restores and publishes the projects of a solution, with their NuGet packages, under build/projects."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from releases import ROOT, SDK_RELEASE, installation, newest

# A solution's Directory.Build.props must name this as its ArtifactsPath.
ARTIFACTS = ROOT / "build/projects"


def sdk_launcher() -> str:
    return str(installation(SDK_RELEASE) / "dotnet")


def references() -> list[str]:
    return [f"-r:{path}" for path in sorted(newest("packs/Microsoft.NETCore.App.Ref/10.*").glob("ref/net10.0/*.dll"))]


def publish(solution: Path, *other_inputs: Path) -> None:
    """One run of MSBuild serves all the projects. There is none if their folder and other inputs are unchanged."""
    sources = [*sorted(path for path in solution.parent.rglob("*") if path.is_file()), *other_inputs]
    framework = bytes((ROOT / "build/framework").resolve())
    fingerprint = hashlib.sha256(b"".join([framework, *(path.read_bytes() for path in sources)])).hexdigest()
    stamp = ARTIFACTS / f"{solution.stem}.sha256"
    if stamp.exists() and stamp.read_text() == fingerprint:
        return

    stamp.unlink(missing_ok=True)
    print(f"dev: restoring and building {solution.relative_to(ROOT)}", file=sys.stderr)
    command = [sdk_launcher(), "publish", str(solution), "--configuration=Release", "-maxCpuCount:1"]
    command += ["-p:ArtifactsPivots=any"]
    environment = os.environ | {"DOTNET_ROOT": str(installation(SDK_RELEASE))}
    result = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit((result.stdout + result.stderr).strip())
    stamp.write_text(fingerprint)


def published_assembly(project: str) -> Path:
    return ARTIFACTS / "publish" / project / "any" / f"{project}.dll"


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        publish(Path(argument).resolve())
