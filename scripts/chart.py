"""Draws groups of ratios as an SVG bar chart on a logarithmic axis: wins go right from 1, and losses left."""

import math
import statistics
from html import escape

WIDTH = 760
PLOT_LEFT = 270
PLOT_RIGHT = 710
TOP = 56
ROW = 18
WIN_COLOR = "#2166ac"
LOSS_COLOR = "#d6604d"


def text(x: float, y: float, content: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(content)}</text>'


def document(title: str, height: int, parts: list[str]) -> str:
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    # The background keeps the text legible on a dark page.
    heading = ['<rect width="100%" height="100%" fill="white"/>', text(12, 20, title, weight="bold")]
    return "\n".join([opening, f"<title>{escape(title)}</title>", *heading, *parts, "</svg>\n"])


def bar_chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    ratios = [ratio for group in groups.values() for ratio in group.values()]
    lowest, highest = math.floor(math.log2(min(0.5, *ratios))), math.ceil(math.log2(max(2, *ratios)))
    bottom = TOP + ROW * (len(ratios) + 2 * len(groups) - 1)

    def x_of(ratio: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log2(ratio) - lowest) / (highest - lowest)

    parts = []
    for tick in (2.0**power for power in range(lowest, highest + 1)):
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), TOP - 8, f"{tick:g}", "middle"))

    y = TOP
    for group, members in groups.items():
        mean = statistics.geometric_mean(members.values())
        parts.append(text(12, y + 13, f"{group}: geometric mean {mean:.2f}", weight="bold"))
        for name, ratio in sorted(members.items(), key=lambda member: -member[1]):
            y += ROW
            left, right = sorted((x_of(1), x_of(ratio)))
            color = WIN_COLOR if ratio >= 1 else LOSS_COLOR
            parts.append(text(24, y + 13, name))
            parts.append(f'<rect x="{left:.1f}" y="{y + 2}" width="{right - left:.1f}" height="14" fill="{color}"/>')
            parts.append(text(right + 5, y + 13, f"{ratio:.2f}"))
        y += 2 * ROW

    return document(title, bottom + 12, parts)
