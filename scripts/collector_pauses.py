"""Measures pauses as bench/collector/paced.cs feels them, and what the low-latency mode costs in throughput."""

import math
import time
from dataclasses import dataclass, replace

from assemblies import MEASURED_ENVIRONMENT
from bench import run_and_weigh
from collector_setting import Setting, print_row, program

PERCENTILES = (50, 99, 99.9)

# A virtual machine may hand the memory of the last run back to its host, and hold a processor for 20 ms as it does.
SETTLING_SECONDS = 3


@dataclass(frozen=True)
class Case:
    """The arguments of paced.cs."""

    shape: str
    megabytes: int
    kilobytes_a_step: int
    seconds: int
    flags: tuple[str, ...] = ()


COUNTED = Case("counted", 600, 100, 8)
CASES = {
    "idle": Case("idle", 0, 0, 5),
    "counted/600": COUNTED,
    "low-latency/600": replace(COUNTED, flags=("low-latency",)),
    # These replace twice as fast, or the largest would take too long to reach a major collection.
    **{
        f"{shape}/{megabytes}": Case(shape, megabytes, 200, 3)
        for megabytes in (1024, 4096)
        for shape in ("tree", "array", "dictionary", "handles", "threads")
    },
}
# Each takes about a minute, and adds the same load to tree/4096 as its smaller case does to tree/1024.
ONLY_BY_FILTER = ("handles/4096", "threads/4096")
THROUGHPUT_CASE = "throughput/600"


@dataclass(frozen=True)
class Run:
    majors: int
    seconds: float
    gaps_ms: list[float]  # In rising order.
    peak_mb: float

    def percentile(self, percent: float) -> float:
        return self.gaps_ms[math.ceil(len(self.gaps_ms) * percent / 100) - 1]


def run_case(setting: Setting, runtime: str, case: Case) -> Run:
    seconds = math.ceil(case.seconds * setting.scale)
    arguments = [case.shape, setting.megabytes(case.megabytes), str(case.kilobytes_a_step), str(seconds), *case.flags]
    time.sleep(SETTLING_SECONDS)
    output, peak_mb = run_and_weigh([*setting.runtimes[runtime], program("paced"), *arguments], MEASURED_ENVIRONMENT)
    majors, seconds_taken, *gaps = map(float, output.split())
    return Run(int(majors), seconds_taken, sorted(gaps), peak_mb)


def compare_pauses(setting: Setting, names: list[str]) -> dict[str, dict[str, list[float]]]:
    """Prints a row for each case and runtime, and returns their gaps."""
    percentiles = (f"{percent}%" for percent in PERCENTILES)
    print_row("gaps in ms", "", *percentiles, "longest", "majors", "seconds", "peak MB")
    gaps: dict[str, dict[str, list[float]]] = {}
    for name in names:
        for runtime in setting.runtimes:
            # Noise only adds to a gap, so the quietest round is kept.
            runs = [run_case(setting, runtime, CASES[name]) for _ in range(setting.rounds)]
            best = min(runs, key=lambda run: run.gaps_ms[-1])
            cells = (f"{best.percentile(percent):.2f}" for percent in (*PERCENTILES, 100))
            print_row(name, runtime, *cells, str(best.majors), f"{best.seconds:.1f}", f"{best.peak_mb:.0f}")
            gaps.setdefault(name, {})[runtime] = best.gaps_ms
    print()
    return gaps


def compare_throughput(setting: Setting) -> None:
    """The steps of counted/600 with no wait between them, in each mode."""

    def steps_a_second(runtime: str, *flags: str) -> float:
        case = replace(COUNTED, seconds=12, flags=("unpaced", *flags))
        runs = [run_case(setting, runtime, case) for _ in range(setting.rounds)]
        return max(len(run.gaps_ms) / run.seconds for run in runs)

    print_row("steps a second", "", "default", "low latency", "ratio")
    for runtime in setting.runtimes:
        default, low_latency = steps_a_second(runtime), steps_a_second(runtime, "low-latency")
        print_row(THROUGHPUT_CASE, runtime, f"{default:.0f}", f"{low_latency:.0f}", f"{low_latency / default:.2f}")
    print()
