"""Draws distributions of pauses as SVG: a panel for each case, with a line for each runtime from its median to its
longest. Both axes are logarithmic, so that the rare long pauses get most of the room."""

import math

from chart import LOSS_COLOR, WIDTH, WIN_COLOR, document, text

COLUMNS = 3
PANEL_WIDTH = WIDTH // COLUMNS
PANEL_HEIGHT = 170
PLOT_WIDTH = PANEL_WIDTH - 70
PLOT_HEIGHT = 116
TOP = 52
COLORS = (WIN_COLOR, LOSS_COLOR)
LEAST_MS = 0.1
# The horizontal axis counts nines: at 3, one step in a thousand took longer. The last tick is the longest of all.
TICKS = {1: "90%", 2: "99%", 3: "99.9%", 4: "longest"}
FIRST_NINES = math.log10(2)
LAST_NINES = max(TICKS)


def curve(pauses_ms: list[float]) -> list[tuple[float, float]]:
    """Nines and milliseconds, from pauses in rising order."""
    nines = (FIRST_NINES + (LAST_NINES - FIRST_NINES) * step / 60 for step in range(60))
    points = [(each, pauses_ms[math.ceil(len(pauses_ms) * (1 - 10**-each)) - 1]) for each in nines]
    return [*points, (LAST_NINES, pauses_ms[-1])]


def panel(name: str, runtimes: dict[str, list[float]], left: int, top: int, decades: int) -> list[str]:
    right, bottom = left + PLOT_WIDTH, top + PLOT_HEIGHT

    def x_of(nines: float) -> float:
        return left + PLOT_WIDTH * (nines - FIRST_NINES) / (LAST_NINES - FIRST_NINES)

    def y_of(milliseconds: float) -> float:
        return bottom - PLOT_HEIGHT * math.log10(max(milliseconds / LEAST_MS, 1)) / decades

    longest = " / ".join(f"{pauses[-1]:.1f}" for pauses in runtimes.values())
    parts = [text(left - 34, top - 12, f"{name}: {longest} ms", weight="bold")]
    for tick in (LEAST_MS * 10**power for power in range(decades + 1)):
        parts.append(f'<path d="M{left} {y_of(tick):.0f}H{right}" stroke="#ddd"/>')
        parts.append(text(left - 5, y_of(tick) + 4, f"{tick:g}", "end"))
    for nines, label in TICKS.items():
        parts.append(f'<path d="M{x_of(nines):.0f} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x_of(nines), bottom + 15, label, "middle"))
    for color, pauses in zip(COLORS, runtimes.values(), strict=False):
        points = " ".join(f"{x_of(nines):.0f},{y_of(pause):.1f}" for nines, pause in curve(pauses))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>')
    return parts


def pause_chart(title: str, cases: dict[str, dict[str, list[float]]]) -> str:
    """`cases` holds each runtime's pauses in milliseconds, in rising order. All panels have one scale."""
    longest = max(pauses[-1] for runtimes in cases.values() for pauses in runtimes.values())
    decades = max(1, math.ceil(math.log10(longest / LEAST_MS)))
    parts = []
    for index, (color, runtime) in enumerate(zip(COLORS, next(iter(cases.values())), strict=False)):
        x = WIDTH - 180 + 84 * index
        parts += [f'<rect x="{x}" y="14" width="18" height="3" fill="{color}"/>', text(x + 23, 20, runtime)]
    for index, (name, runtimes) in enumerate(cases.items()):
        row, column = divmod(index, COLUMNS)
        parts += panel(name, runtimes, column * PANEL_WIDTH + 46, TOP + row * PANEL_HEIGHT + 8, decades)
    return document(title, TOP + math.ceil(len(cases) / COLUMNS) * PANEL_HEIGHT - 18, parts)
