"""Makes what `PublishTrimmed` makes of one C# file, for a release that has no SDK here."""

import json
import shutil
import subprocess
from pathlib import Path

from assemblies import CSC, ROOT
from releases import dotnet, frameworks, installation, release


def trim(source: Path, model: Path, folder: Path) -> Path:
    """Returns the self-contained app in `folder`. Its feature switches are those of `model`, which the SDK trimmed."""
    assembly, framework = folder / "untrimmed" / model.name, frameworks()[0]
    subprocess.run([CSC, assembly, source, ROOT / "scripts/implicit_usings.cs", "-warn:0"], check=True)
    switches = json.loads(model.with_suffix(".runtimeconfig.json").read_text())["runtimeOptions"]["configProperties"]
    command = [dotnet(), str(installation(release()) / "trimmer/tools/net/illink.dll"), "-out", str(folder)]
    command += ["-a", assembly.stem, "EntryPoint", "-reference", str(assembly), "-d", str(framework)]
    command += ["--trim-mode", "link", "--action", "link", "--notrimwarn", "--skip-unresolved", "true"]
    command += ["--typemap-entry-assembly", assembly.stem, "--ignore-link-attributes", "false"]
    for name, value in switches.items():
        command += ["--feature", name, json.dumps(value)]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)

    for library in framework.glob("*.so"):
        shutil.copy(library, folder)
    included = [{"name": framework.parent.name, "version": framework.name}]
    config = {"runtimeOptions": {"includedFrameworks": included, "configProperties": switches}}
    (folder / assembly.name).with_suffix(".runtimeconfig.json").write_text(json.dumps(config))
    return folder / assembly.name
