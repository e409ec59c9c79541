"""What the collector's benchmarks share: the runtimes to run, how often, and how large."""

from dataclasses import dataclass
from functools import cache

from assemblies import ROOT, compile_all

HUNCH = "Hunch"


@dataclass(frozen=True)
class Setting:
    runtimes: dict[str, list[str]]  # The start of each one's command line, by its name.
    rounds: int
    scale: float

    def megabytes(self, nominal: int) -> str:
        return str(max(1, round(nominal * self.scale)))


@cache
def program(name: str) -> str:
    return str(compile_all([ROOT / f"bench/collector/{name}.cs"])[0])


def print_row(case: str, runtime: str, *cells: str) -> None:
    print(f"{case:<24}{runtime:<8}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
