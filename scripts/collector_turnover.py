"""Measures stalls and throughput while bench/collector/live_heap.cs replaces a large live heap as fast as it can."""

from assemblies import MEASURED_ENVIRONMENT
from bench import WorkloadError, run_and_weigh
from collector_setting import Setting, print_row, program

PREFIX = "turnover"
CASES = [
    f"{PREFIX}/{shape}/{megabytes}"
    for megabytes in (100, 1024)
    for shape in ("steady", "cache", "queue", "trees", "graph")
]
FIGURES = ("longest ms", "paused ms", "time ms", "peak MB")


def run_case(setting: Setting, runtime: str, name: str) -> tuple[str, list[float]]:
    """Returns the checksum and the figures."""
    _, shape, megabytes = name.split("/")
    command = [*setting.runtimes[runtime], program("live_heap"), shape, setting.megabytes(int(megabytes))]
    output, peak_mb = run_and_weigh(command, MEASURED_ENVIRONMENT)
    checksum, seconds, *rest = output.split()
    stalls = [float(stall) for stall in rest]
    return checksum, [max(stalls, default=0.5), sum(stalls), float(seconds) * 1000, peak_mb]


def compare_turnover(setting: Setting, names: list[str]) -> None:
    print_row("unpaced", "", *FIGURES)
    for name in names:
        checksums = set()
        for runtime in setting.runtimes:
            runs = [run_case(setting, runtime, name) for _ in range(setting.rounds)]
            checksums |= {checksum for checksum, _ in runs}
            if len(checksums) > 1:
                raise WorkloadError(f"the checksums of {name} differ")
            # Noise only adds to a figure, so each is the least of its rounds.
            least = map(min, zip(*(figures for _, figures in runs), strict=True))
            print_row(name, runtime, *(f"{figure:.0f}" for figure in least))
    print()
