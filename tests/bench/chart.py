"""The drains' rates as a bar chart in SVG."""

from collections.abc import Mapping
from html import escape

from bench.contestants import BASELINE, PEERS
from bench.drain import Drain

_WIDTH = 760
_BARS_FROM = 170
_LONGEST_BAR = 470
_LINE = 22


def draw(drains: Mapping[str, Mapping[str, Drain]]) -> str:
    """Takes each workload's results by contestant."""
    fastest = max(each.rows_per_s for results in drains.values() for each in results.values())
    shapes = []
    y = 0
    for workload, results in drains.items():
        y += _LINE * 3 // 2
        shapes.append(
            f'<text x="10" y="{y}" font-weight="bold">{escape(workload)}: rows per second</text>'
        )
        for name, result in results.items():
            y += _LINE
            length = round(_LONGEST_BAR * result.rows_per_s / fastest)
            label = f"{result.rows_per_s:,.0f}"
            if BASELINE in results and name != BASELINE:
                label += f" ({result.rows_per_s / results[BASELINE].rows_per_s:.1f}x)"
            colour = "#9aa0a6" if name in PEERS else "#336791"
            shapes += [
                f'<text x="{_BARS_FROM - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{_BARS_FROM}" y="{y - 13}" width="{length}" height="16" '
                f'fill="{colour}"/>',
                f'<text x="{_BARS_FROM + length + 6}" y="{y}">{label}</text>',
            ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + _LINE}" '
            'font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
