"""Times the collections of bench/collector/workers.cs with one worker and with two, and models more."""

import re
from dataclasses import dataclass

from assemblies import MEASURED_ENVIRONMENT
from bench import WorkloadError, run
from collector_setting import HUNCH, Setting, print_row, program

CASES = {"workers/full": 300, "workers/compacting": 300, "workers/minor": 16}  # Megabytes alive.
MODELLED_CORES = (16, 64)
WORK_LINE = re.compile(r"pauses: ([\d.]+) ms of work, ([\d.]+) ms on the critical path")


@dataclass(frozen=True)
class Run:
    checksum: str
    milliseconds: float
    model: list[str]


def run_case(setting: Setting, runtime: str, name: str, workers: int) -> Run:
    command = setting.runtimes[runtime]
    variables = {"DOTNET_GCHeapCount": str(workers)}
    if runtime == HUNCH:
        command = [*command, "--stats"]
    else:
        variables["DOTNET_gcServer"] = "1"  # .NET's other collector has one worker.
    variables["DOTNET_GCgen0size"] = "4000000"  # 64 MB, so that only the timed collections follow the set-up.
    arguments = [program("workers"), name.removeprefix("workers/"), setting.megabytes(CASES[name])]
    result = run([*command, *arguments], MEASURED_ENVIRONMENT | variables)
    checksum, milliseconds = result.stdout.split()
    if runtime != HUNCH or workers == 1:
        return Run(checksum, float(milliseconds), [])
    set_up = run([*command, *arguments, "set-up"], MEASURED_ENVIRONMENT | variables)
    return Run(checksum, float(milliseconds), modelled_speedups(result.stderr, set_up.stderr))


def fastest_run(setting: Setting, runtime: str, name: str, workers: int) -> Run:
    runs = [run_case(setting, runtime, name, workers) for _ in range(setting.rounds)]
    return min(runs, key=lambda each: each.milliseconds)


def work_and_critical_path(statistics: str) -> tuple[float, float]:
    match = WORK_LINE.search(statistics)
    if not match:
        raise WorkloadError("--stats did not give the work of the pauses")
    return float(match[1]), float(match[2])


def modelled_speedups(whole_run: str, set_up: str) -> list[str]:
    """If all the work off the critical path were shared evenly, and memory kept up."""
    work, critical = (a - b for a, b in zip(*map(work_and_critical_path, (whole_run, set_up)), strict=True))
    return [f"{work / ((work - critical) / cores + critical):.1f}" for cores in MODELLED_CORES]


def compare_workers(setting: Setting, names: list[str]) -> None:
    modelled = (f"model: {cores}" for cores in MODELLED_CORES)
    print_row("ms a collection", "", "1 worker", "2 workers", "speed-up", *modelled)
    for name in names:
        checksums = set()
        for runtime in setting.runtimes:
            one, two = (fastest_run(setting, runtime, name, workers) for workers in (1, 2))
            checksums |= {one.checksum, two.checksum}
            if len(checksums) > 1:
                raise WorkloadError(f"the checksums of {name} differ")
            figures = (one.milliseconds, two.milliseconds, one.milliseconds / two.milliseconds)
            print_row(name, runtime, *(f"{figure:.2f}" for figure in figures), *two.model)
    print("A model is no measurement: it is work / ((work - critical path) / cores + critical path).\n")
