#!/usr/bin/env python3
"""Compares the collector with dotnet's: pauses as a paced program feels them, and two workers against one.

handles/4096 and threads/4096 run only when a filter matches them.
The unpaced cases run only when a filter starts with "turnover", as turnover/queue/100 does.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

import collector_pauses
import collector_turnover
import collector_workers
from assemblies import ROOT
from bench import WorkloadError
from collector_setting import HUNCH, Setting
from pause_chart import pause_chart
from releases import NEWEST_RELEASE, dotnet, parse_with_release, rival


def chosen(names: Iterable[str], filters: list[str]) -> list[str]:
    return [name for name in names if any(text in name for text in filters)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --collector", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="part of a case's name, such as tree/1024")
    parser.add_argument("-r", "--rounds", type=int, default=1, help="runs of each case on each runtime")
    parser.add_argument("-s", "--scale", type=float, default=1, help="multiplies each case's heap and least time")
    parser.add_argument("-c", "--corerun", default=str(ROOT / "build/corerun"), help="the executable to measure")
    parser.add_argument("--alone", action="store_true", help="leave dotnet out")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the paced cases' gaps as SVG")
    arguments = parse_with_release(parser, NEWEST_RELEASE)

    filters = arguments.filters or [""]
    paced = chosen(collector_pauses.CASES, filters)
    if not arguments.filters:
        paced = [name for name in paced if name not in collector_pauses.ONLY_BY_FILTER]
    throughput = chosen([collector_pauses.THROUGHPUT_CASE], filters)
    workers = chosen(collector_workers.CASES, filters)
    turnover = chosen(
        collector_turnover.CASES, [text for text in filters if text.startswith(collector_turnover.PREFIX)]
    )
    if not (paced or throughput or workers or turnover) or arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("there is nothing to run")
    if arguments.chart and not paced:
        parser.error("--chart needs a paced case")

    runtimes = {HUNCH: [arguments.corerun]} | ({} if arguments.alone else {rival(): [dotnet()]})
    setting = Setting(runtimes, arguments.rounds, arguments.scale)
    try:
        if paced:
            gaps = collector_pauses.compare_pauses(setting, paced)
            if arguments.chart:
                arguments.chart.write_text(pause_chart("Gaps in a paced loop: milliseconds, by percentile", gaps))
        if throughput:
            collector_pauses.compare_throughput(setting)
        if workers:
            collector_workers.compare_workers(setting, workers)
        if turnover:
            collector_turnover.compare_turnover(setting, turnover)
    except WorkloadError as error:
        sys.exit(f"FAILED: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
